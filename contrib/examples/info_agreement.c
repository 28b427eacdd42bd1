/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Info keys. Ranks that disagree on a key all get an error that says who said what. Spelling, and
 * keys that are local, may differ. Needs 2 ranks or more.
 */
#include <oriel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(truth) ((truth) ? (void)0 : fail(#truth))
#define TRY(call) ((call) == ORIEL_OK ? (void)0 : fail(oriel_last_error()))

static void fail(const char *why)
{
    (void)fprintf(stderr, "info_agreement failed: %s\n", why);
    exit(EXIT_FAILURE);
}

static int in_force(oriel_win_t win, const char *key, const char *value)
{
    const oriel_info_t *info;
    TRY(oriel_win_get_info(win, &info));
    while (info->key && strcmp(info->key, key) != 0)
        info++;
    return info->key && strcmp(info->value, value) == 0;
}

int main(void)
{
    TRY(oriel_init(NULL));
    oriel_team_t world = oriel_team_world();
    const int rank = oriel_team_rank(world);
    const int ranks = oriel_team_size(world);
    void *memory;
    oriel_win_t win;

    const oriel_info_t clash[] = {{"accumulate_ordering", rank == 1 ? "none" : "raw,waw"},
                                  {NULL, NULL}};
    EXPECT(oriel_win_allocate(8, 1, clash, world, &memory, &win) == ORIEL_ERR_INFO);
    EXPECT(strstr(oriel_last_error(), "accumulate_ordering") != NULL);
    if (rank == 0)
        printf("every rank was told: %s\n", oriel_last_error());

    const char *no_locks = rank == 0 ? "true" : "false";
    const oriel_info_t agreed[] = {{"accumulate_ordering", rank == 1 ? "WAW, raw" : "raw,waw"},
                                   {"same_size", "true"},
                                   {"no_locks", no_locks},
                                   {NULL, NULL}};
    TRY(oriel_win_allocate(8, 1, agreed, world, &memory, &win));
    EXPECT(in_force(win, "accumulate_ordering", "raw,waw"));
    EXPECT(in_force(win, "no_locks", no_locks));

    const oriel_info_t unordered[] = {{"accumulate_ordering", "none"}, {NULL, NULL}};
    TRY(oriel_win_set_info(win, unordered));
    EXPECT(in_force(win, "accumulate_ordering", "none"));
    EXPECT(in_force(win, "same_size", "true"));

    TRY(oriel_win_free(&win));
    TRY(oriel_finalize());
    if (rank == 0)
        printf("info_agreement: ok on %d ranks\n", ranks);
    return 0;
}
