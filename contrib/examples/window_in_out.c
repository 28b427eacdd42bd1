/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Window-out and window-in. In the separate memory model, loads and stores use a private copy and
 * operations a public one, so a program that leaves out either call sees stale values every time.
 */
#include <oriel.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(truth) ((truth) ? (void)0 : fail(#truth))
#define TRY(call) ((call) == ORIEL_OK ? (void)0 : fail(oriel_last_error()))

static void fail(const char *why)
{
    (void)fprintf(stderr, "window_in_out failed: %s\n", why);
    exit(EXIT_FAILURE);
}

enum { STORED, PUT, WORDS };

static int64_t read_stored(int target, oriel_win_t win)
{
    int64_t value;
    TRY(oriel_get(&value, 1, ORIEL_INT64, target, STORED, 1, ORIEL_INT64, win));
    TRY(oriel_win_flush(target, win));
    return value;
}

int main(void)
{
    TRY(oriel_init(NULL));
    oriel_team_t world = oriel_team_world();
    const int rank = oriel_team_rank(world);
    const int ranks = oriel_team_size(world);
    const int next = (rank + 1) % ranks;

    const oriel_info_t info[] = {{"oriel_memory_model", "separate"}, {NULL, NULL}};
    int64_t words[WORDS] = {0};
    oriel_win_t win;
    oriel_win_attr_t attr = {.struct_size = sizeof attr};
    TRY(oriel_win_create(words, sizeof words, sizeof *words, info, world, &win));
    TRY(oriel_win_query(win, &attr));
    EXPECT(attr.model == ORIEL_MODEL_SEPARATE);
    TRY(oriel_win_lock_all(0, win));

    /* Store, window-out, any synchronisation, get. */
    words[STORED] = 7;
    TRY(oriel_team_barrier(world));
    EXPECT(read_stored(next, win) == 0); /* stale */
    TRY(oriel_team_barrier(world));
    TRY(oriel_win_out(win));
    TRY(oriel_team_barrier(world));
    EXPECT(read_stored(next, win) == 7);

    /* Put, flush, any synchronisation, window-in, load. */
    const int64_t nine = 9;
    TRY(oriel_put(&nine, 1, ORIEL_INT64, next, PUT, 1, ORIEL_INT64, win));
    TRY(oriel_win_flush(next, win));
    TRY(oriel_team_barrier(world));
    EXPECT(words[PUT] == 0); /* stale */
    TRY(oriel_win_in(win));
    EXPECT(words[PUT] == 9);

    TRY(oriel_win_unlock_all(win));
    TRY(oriel_win_free(&win));
    TRY(oriel_finalize());
    if (rank == 0)
        printf("window_in_out: ok on %d ranks\n", ranks);
    return 0;
}
