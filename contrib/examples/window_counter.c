/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Window counters. A token goes round the ring. Each hop is one put that also bumps a counter of
 * its target, which waits on that counter: no flush and no flag.
 */
#include <oriel.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(truth) ((truth) ? (void)0 : fail(#truth))
#define TRY(call) ((call) == ORIEL_OK ? (void)0 : fail(oriel_last_error()))

static void fail(const char *why)
{
    (void)fprintf(stderr, "window_counter failed: %s\n", why);
    exit(EXIT_FAILURE);
}

enum { LAPS = 100, ARRIVALS = 0 };

int main(void)
{
    TRY(oriel_init(NULL));
    oriel_team_t world = oriel_team_world();
    const int rank = oriel_team_rank(world);
    const int ranks = oriel_team_size(world);

    const oriel_info_t info[] = {{"oriel_counters", "1"}, {NULL, NULL}};
    int64_t *token;
    oriel_win_t win;
    TRY(oriel_win_allocate(sizeof *token, sizeof *token, info, world, &token, &win));
    TRY(oriel_win_lock_all(0, win));

    int64_t hops = 0;
    for (int64_t lap = 0; lap < LAPS; lap++) {
        /* Rank 0 starts the token, so it receives one lap later than the others. */
        const uint64_t due = (uint64_t)lap + (rank != 0);
        TRY(oriel_counter_wait(ARRIVALS, due, win));
        TRY(oriel_win_in(win));
        TRY(oriel_win_flush_local_all(win)); /* frees `hops` */
        hops = due ? *token + 1 : 1;
        EXPECT(hops == lap * ranks + rank + 1);
        TRY(oriel_put_notify(&hops, 1, ORIEL_INT64, (rank + 1) % ranks, 0, 1, ORIEL_INT64, ARRIVALS,
                             win));
    }

    uint64_t arrivals;
    TRY(oriel_counter_wait(ARRIVALS, LAPS, win));
    TRY(oriel_counter_reset(ARRIVALS, &arrivals, win));
    EXPECT(arrivals == LAPS);
    TRY(oriel_counter_read(ARRIVALS, &arrivals, win));
    EXPECT(arrivals == 0);

    TRY(oriel_win_unlock_all(win));
    TRY(oriel_win_free(&win));
    TRY(oriel_finalize());
    if (rank == 0)
        printf("window_counter: ok on %d ranks\n", ranks);
    return 0;
}
