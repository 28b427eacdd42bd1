/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The assertion that a program uses predefined types only. Any other type is then an error, which
 * moves nothing and leaves the window usable.
 */
#include <oriel.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(truth) ((truth) ? (void)0 : fail(#truth))
#define TRY(call) ((call) == ORIEL_OK ? (void)0 : fail(oriel_last_error()))

static void fail(const char *why)
{
    (void)fprintf(stderr, "contiguous_only failed: %s\n", why);
    exit(EXIT_FAILURE);
}

int main(void)
{
    const oriel_init_params_t params = {.struct_size = sizeof params,
                                        .flags = ORIEL_INIT_CONTIGUOUS_ONLY};
    TRY(oriel_init(&params));
    oriel_team_t world = oriel_team_world();
    const int rank = oriel_team_rank(world);
    const int ranks = oriel_team_size(world);
    const int next = (rank + 1) % ranks;

    int32_t received[4] = {0};
    const int32_t sent[2] = {1, 2};
    oriel_win_t win;
    oriel_type_t every_other;
    TRY(oriel_win_create(received, sizeof received, sizeof *received, NULL, world, &win));
    TRY(oriel_type_vector(2, 1, 2 * sizeof *received, ORIEL_INT32, &every_other));

    TRY(oriel_win_fence(0, win));
    EXPECT(oriel_put(sent, 2, ORIEL_INT32, next, 0, 1, every_other, win) == ORIEL_ERR_TYPE);
    if (rank == 0)
        printf("a layout is refused: %s\n", oriel_last_error());
    TRY(oriel_win_fence(0, win));
    EXPECT(received[0] == 0 && received[2] == 0);

    TRY(oriel_win_fence(0, win));
    TRY(oriel_put(sent, 2, ORIEL_INT32, next, 0, 2, ORIEL_INT32, win));
    TRY(oriel_win_fence(0, win));
    EXPECT(received[0] == 1 && received[1] == 2);

    TRY(oriel_type_free(&every_other));
    TRY(oriel_win_free(&win));
    TRY(oriel_finalize());
    if (rank == 0)
        printf("contiguous_only: ok on %d ranks\n", ranks);
    return 0;
}
