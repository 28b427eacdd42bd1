/* SPDX-License-Identifier: BSD-3-Clause */
/* Long bursts within a host. No rank has a progress thread. */
#include "clock.h"
#include "copies.h"
#include "fabric.h"
#include "support/board.h"

#include <stdlib.h>
#include <string.h>

enum { SPACE = 1 << 20, ORIGIN = 0, TARGET = 1 };

/* Accumulate calls, since the kernel may copy puts and gets. Either buffer may be NULL. */
static void start_burst(const window_t *w, size_t block, const char *sent, char *fetched)
{
    for (size_t at = 0; at < SPACE; at += block) {
        const size_t bytes = block < SPACE - at ? block : SPACE - at;
        if (fetched)
            OK(oriel_get_accumulate(sent ? sent + at : NULL, sent ? bytes : 0, ORIEL_BYTE,
                                    fetched + at, bytes, ORIEL_BYTE, TARGET, (ptrdiff_t)at, bytes,
                                    ORIEL_BYTE, sent ? ORIEL_REPLACE : ORIEL_NO_OP, w->win));
        else
            OK(oriel_accumulate(sent + at, bytes, ORIEL_BYTE, TARGET, (ptrdiff_t)at, bytes,
                                ORIEL_BYTE, ORIEL_REPLACE, w->win));
    }
}

/* Collective. Gives how many messages UCX has carried for one burst. */
static long run_burst(size_t block, bool sends, bool fetches, bool is_target_late)
{
    char *old = new_pattern(SPACE, block), *sent = new_pattern(SPACE, ~block),
         *fetched = allocate(SPACE);
    window_t w = open_with_rings(SPACE);
    memcpy(w.bytes, old, SPACE);
    window_settle(&w);
    long by_ucx = -fabric_counts().messages;
    barrier();
    if (rank == ORIGIN) {
        if (is_target_late)
            board_await(TARGET, 1);
        else
            clock_stop();
        start_burst(&w, block, sends ? sent : NULL, fetches ? fetched : NULL);
        clock_resume();
        board_announce(1);
        OK(oriel_win_flush(TARGET, w.win));
    } else if (rank == TARGET && is_target_late) {
        board_announce(1);
        board_await(ORIGIN, 1);
    }
    window_settle(&w);
    by_ucx += fabric_counts().messages;
    if (rank == ORIGIN && fetches)
        CHECK_BYTES(fetched, old, SPACE);
    if (rank == TARGET)
        CHECK_BYTES(w.bytes, sends ? sent : old, SPACE);
    window_close_locked(&w);
    free(old), free(sent), free(fetched);
    return sum_over_ranks(by_ucx);
}

CASE(steps, a_long_burst_stays_in_the_outboxes, .min_ranks = 2)
{
    static const size_t blocks[] = {2000, 4096, 9000, 18000, 100000, SPACE};
    for (size_t i = 0; i < COUNT(blocks); i++) {
        check_note("blocks of %zu bytes", blocks[i]);
        CHECK_EQ(run_burst(blocks[i], true, false, false), 0);
        CHECK_EQ(run_burst(blocks[i], false, true, false), 0);
        CHECK_EQ(run_burst(blocks[i], true, true, false), 0);
    }
}

/* The target does not poll before the burst has been issued. */
CASE(steps, an_origin_goes_ahead_of_a_target_that_lags, .min_ranks = 2)
{
    CHECK(run_burst(100000, true, false, true) > 0);
    (void)run_burst(100000, false, true, true);
}

CASE(steps, an_origin_that_copies_by_itself_serves_others_meanwhile, .min_ranks = 2)
{
    enum { FLAG = 1234567 };
    char *data = allocate(MEDIUM);
    window_t w = open_in_reach(ORIEL_FLAVOR_CREATE, data);
    const bool copies = system_allows_copies();
    board_reset();
    if (rank == ORIGIN) {
        long count = 0;
        medium_copies = 0;
        board_announce(1);
        for (; __atomic_load_n(w.words, __ATOMIC_ACQUIRE) != FLAG && copies; count++)
            start(&w, false, data);
        CHECK_EQ(medium_copies, count);
    } else if (rank == TARGET) {
        board_await(ORIGIN, 1);
        write_word(&w, FLAG, ORIGIN, 0);
    }
    window_close_locked(&w);
    free(data);
}

/* Only a race waits for the end of a long stream, and a target without a thread runs none. */
CASE(steps, a_put_after_a_long_stream_does_not_wait_for_a_target_that_computes, .min_ranks = 2)
{
    window_t w = open_with_rings(SPACE);
    char *sent = new_pattern(SPACE, 2);
    if (rank == ORIGIN) {
        clock_stop();
        for (int i = 0; i < 4; i++)
            start(&w, true, sent);
        OK(oriel_put(sent, MEDIUM, ORIEL_BYTE, TARGET, 0, MEDIUM, ORIEL_BYTE, w.win));
        clock_resume();
        board_announce(1);
        board_await(TARGET, 1);
        OK(oriel_put(sent, MEDIUM, ORIEL_BYTE, TARGET, 0, MEDIUM, ORIEL_BYTE, w.win));
        board_announce(2);
        OK(oriel_win_flush(TARGET, w.win));
    } else if (rank == TARGET) {
        while (!board_step(ORIGIN))
            (void)oriel_progress();
        board_announce(1);
        board_await(ORIGIN, 2);
    }
    window_settle(&w);
    if (rank == TARGET)
        CHECK_BYTES(w.bytes, sent, SPACE);
    window_close_locked(&w);
    free(sent);
}
