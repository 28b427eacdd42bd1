/* SPDX-License-Identifier: BSD-3-Clause */
/* Ranks that say nothing for a while: behind a cut link, or stopped. */
#include "fault.h"
#include "support/board.h"
#include "support/core.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { LINK_TIMEOUT_SECONDS = 2 };

/* The launcher needs the link again. The others get time to notice the cut by themselves. */
static void mend_link_and_survive(void)
{
    if (rank == 0) {
        pause_ms((int)(promised_seconds() * 1000 / 5));
        CHECK_EQ(system("ip link set fabric0 up"), 0);
    }
    survive();
}

/* Two ranks on two test hosts, with ORIEL_LINK_TIMEOUT=2s. */
CASE(silence, cut_link, .min_ranks = 2, .each_flavor = true)
{
    require_test_host();
    CHECK(!one_host);
    window_t w = window_open_locked(1 << 20, NULL);
    const double start = now();
    oriel_status_t status = ORIEL_OK;
    int64_t turn = 0, flushed = 0;
    barrier();
    while (status == ORIEL_OK) {
        if (++turn == 100 && rank == 0)
            CHECK_EQ(system("ip link set fabric0 down"), 0);
        status = oriel_put(&turn, 1, ORIEL_INT64, right, w.starts[right], 1, ORIEL_INT64, w.win);
        status = completed(status, &w);
        flushed = status ? flushed : turn;
    }
    REFUSED(status, ORIEL_ERR_PEER_FAILED, "rank [01] has failed");
    CHECK(now() - start < LINK_TIMEOUT_SECONDS + promised_seconds());
    CHECK(rank != 0 || flushed == 99);
    REFUSED(oriel_win_flush(right, w.win), ORIEL_ERR_PEER_FAILED, "rank [01]");
    status = oriel_win_unlock_all(w.win);
    CHECK(status == ORIEL_OK || status == ORIEL_ERR_PEER_FAILED);
    window_abandon(&w);
    mend_link_and_survive();
}

/* Ranks 2 and 3 sleep while they wait for their leaders, and must still watch the link. */
CASE(silence, cut_link_on_a_shared_core, .min_ranks = 4)
{
    require_test_host();
    CHECK(!one_host);
    int core = sched_getcpu(), cores[ranks];
    OK(oriel_team_allgather(&core, cores, sizeof core, world));
    CHECK(keep_to_core(cores[0]));
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = window_open(sizeof(int64_t), NULL);
    board_reset();
    OK(oriel_win_fence(0, w.win));
    const double start = now();
    if (rank == 0)
        CHECK_EQ(system("ip link set fabric0 down"), 0);
    oriel_status_t status = ORIEL_OK;
    while (status == ORIEL_OK)
        status = oriel_win_fence(0, w.win);
    REFUSED(status, ORIEL_ERR_PEER_FAILED, "rank [0-3] has failed");
    CHECK(now() - start < LINK_TIMEOUT_SECONDS + promised_seconds());
    board_announce(1);
    for (int other = 0; other < ranks; other++) /* or the next call would tell them */
        board_await(other, 1);
    window_abandon(&w);
    mend_link_and_survive();
}

/* The others wait for the stopped rank in each way: for its lock, a flush and a barrier. */
CASE(silence, stopped_rank, .min_ranks = 4)
{
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = window_open(2 * sizeof(int64_t), NULL);
    if (rank == 1) {
        OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, 2, 0, w.win));
        write_word(&w, 7, 2, 0);
    }
    const pid_t sleeper = pid_of(1);
    const double start = now();
    if (rank == 1) {
        char command[80];
        (void)snprintf(command, sizeof command, "kill -STOP %d; sleep 30; kill -CONT %d", sleeper,
                       sleeper);
        CHECK_EQ(system(command), 0);
        write_word(&w, 8, 2, 0);
        OK(oriel_win_unlock(2, w.win));
    } else if (rank == 2) {
        OK(oriel_win_lock(ORIEL_LOCK_SHARED, 2, 0, w.win));
        CHECK_EQ(read_word(&w, 2, 0), 8);
        OK(oriel_win_unlock(2, w.win));
    } else if (rank == 0) {
        OK(oriel_win_lock(ORIEL_LOCK_SHARED, 1, 0, w.win));
        for (int64_t count = 0; now() - start < 30; count++, pause_ms(100))
            CHECK_EQ(fetch_word(&w, 1, 1, 1, ORIEL_SUM), count);
        OK(oriel_win_unlock(1, w.win));
    }
    window_close(&w);
}
