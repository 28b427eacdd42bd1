/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Load balancing. Ranks draw task numbers from a counter on rank 0 with fetch-and-add, and add up
 * their results there. Rank 0 works like the others, and never serves a request by hand.
 */
#include <oriel.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(truth) ((truth) ? (void)0 : fail(#truth))
#define TRY(call) ((call) == ORIEL_OK ? (void)0 : fail(oriel_last_error()))

static void fail(const char *why)
{
    (void)fprintf(stderr, "work_counter failed: %s\n", why);
    exit(EXIT_FAILURE);
}

enum { TASKS = 2000 };
enum { NEXT_TASK, TOTAL, WORDS };

int main(void)
{
    TRY(oriel_init(NULL));
    oriel_team_t world = oriel_team_world();
    const int rank = oriel_team_rank(world);
    const int ranks = oriel_team_size(world);

    int64_t words[WORDS] = {0};
    oriel_win_t win;
    TRY(oriel_win_create(words, rank == 0 ? sizeof words : 0, sizeof *words, NULL, world, &win));

    const int64_t one = 1;
    int64_t sum = 0;
    TRY(oriel_win_lock_all(0, win));
    for (;;) {
        int64_t task;
        TRY(oriel_fetch_and_op(&one, &task, ORIEL_INT64, 0, NEXT_TASK, ORIEL_SUM, win));
        TRY(oriel_win_flush(0, win));
        if (task >= TASKS)
            break;
        sum += task * task;
    }
    TRY(oriel_accumulate(&sum, 1, ORIEL_INT64, 0, TOTAL, 1, ORIEL_INT64, ORIEL_SUM, win));
    TRY(oriel_win_unlock_all(win));

    /* Freeing is collective, so every rank's sum has arrived when it returns. */
    TRY(oriel_win_free(&win));
    if (rank == 0) {
        EXPECT(words[NEXT_TASK] == TASKS + ranks);
        EXPECT(words[TOTAL] == (TASKS - 1LL) * TASKS * (2 * TASKS - 1) / 6);
    }
    TRY(oriel_finalize());
    if (rank == 0)
        printf("work_counter: ok on %d ranks\n", ranks);
    return 0;
}
