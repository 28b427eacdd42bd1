/* SPDX-License-Identifier: BSD-3-Clause */
/* Ranks that compute, and make no call: only the progress thread can work for them. */
#include "clock.h"
#include "fabric.h"
#include "support/board.h"
#include "support/window.h"

#include <stdlib.h>

enum { BULK = 40000 };

CASE(busy, a_computing_target_serves_a_whole_epoch, .each_flavor = true, .min_ranks = 2)
{
    window_t w = window_open(BULK * sizeof(int64_t), NULL);
    int64_t *sent = new_pattern(w.size, 1);
    int64_t *fetched = allocate(w.size);
    board_reset();
    for (int target = 1; rank == 0 && target < ranks; target++) {
        const ptrdiff_t at = word_at(&w, target, 0);
        OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, target, 0, w.win));
        CHECK_EQ(fetch_word(&w, 1, target, 0, ORIEL_SUM), 0);
        OK(oriel_put(sent, BULK, ORIEL_INT64, target, at, BULK, ORIEL_INT64, w.win));
        OK(oriel_win_flush(target, w.win));
        OK(oriel_get(fetched, BULK, ORIEL_INT64, target, at, BULK, ORIEL_INT64, w.win));
        OK(oriel_win_unlock(target, w.win));
        CHECK_BYTES(fetched, sent, w.size);
    }
    board_announce(1);
    board_await(0, 1);
    window_close(&w);
    free(sent);
    free(fetched);
}

CASE(busy, a_peer_mark_gets_one_unflushed_put_of_a_computing_peer, .each_flavor = true,
     .min_ranks = 2)
{
    window_t w = window_open(8, NULL);
    board_reset();
    for (int round = 1; round <= 2; round++) {
        const int64_t sent = round;
        oriel_request_t request;
        if (rank == 0) {
            OK(oriel_win_lock(ORIEL_LOCK_SHARED, 1, round == 1 ? 0 : ORIEL_MODE_NOCHECK, w.win));
            put_word(&w, &sent, 1, 0);
            board_announce(round);
            board_await(1, round);
            OK(oriel_win_unlock(1, w.win));
        } else if (rank == 1) {
            board_await(0, round);
            OK(oriel_win_mark(ORIEL_MARK_PEER, 0, w.win, &request));
            OK(oriel_request_wait(&request));
            OK(oriel_win_in(w.win));
            CHECK_EQ(w.words[0], sent);
            board_announce(round);
        }
        barrier(); /* TSan cannot see the order that the board gives. */
    }
    window_close(&w);
}

enum { CALLS = 160 };

/* Ends once a run of calls has polled now and then, but not each time. */
static void progress_until_lull(void)
{
    for (long polls = 0; polls != CALLS / 16;) {
        const long before = fabric_own_polls();
        for (int call = 0; call < CALLS; call++)
            oriel_progress();
        polls = fabric_own_polls() - before;
    }
}

/* A nap would hold up the next request. Under load, one may still be left from the polls. */
CASE(busy, polls_before_a_computation_earn_its_first_request_no_nap, .min_ranks = 2)
{
    enum { ROUNDS = 10 };
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = window_open_locked(8, NULL);
    int naps = 0;
    board_reset();
    for (int round = 1; round <= ROUNDS; round++) {
        if (rank == 1) {
            progress_until_lull();
            pause_ms(3);
            const long before = clock_alarms();
            board_announce(round);
            board_await(0, round);
            pause_ms(1);
            naps += clock_alarms() > before;
        } else if (rank == 0) {
            board_await(1, round);
            CHECK_EQ(fetch_word(&w, 1, 1, 0, ORIEL_SUM), round - 1);
            board_announce(round);
        }
    }
    CHECK(naps < ROUNDS / 2);
    window_close_locked(&w);
}

CASE(busy, calls_in_a_lull_seldom_poll_and_all_is_still_served, .min_ranks = 2)
{
    window_t w = window_open_locked(8, NULL);
    board_reset();
    for (int round = 1; round <= 3; round++) {
        progress_until_lull();
        board_announce(round);
        board_await(right, round);
        CHECK_EQ(fetch_word(&w, 1, right, 0, ORIEL_SUM), round - 1);
    }
    window_close_locked(&w);
}

enum ending { NOTICE, SIGNAL, COMPLETE, ENDINGS };

static void send_then_compute(const window_t *w, const int64_t *data, size_t words, int step)
{
    const enum ending ending = step % ENDINGS;
    const ptrdiff_t at = word_at(w, 1, 1);
    uint64_t local = 0;
    const oriel_signal_t signal = {sizeof signal, ORIEL_SIGNAL_LOCAL | ORIEL_SIGNAL_REMOTE, step,
                                   &local, word_at(w, 1, 0)};
    OK(ending == COMPLETE ? oriel_win_start(&right, 1, 0, w->win)
                          : oriel_win_lock(ORIEL_LOCK_SHARED, 1, 0, w->win));
    OK(ending == NOTICE
           ? oriel_put_notify(data, words, ORIEL_INT64, 1, at, words, ORIEL_INT64, 0, w->win)
           : oriel_put(data, words, ORIEL_INT64, 1, at, words, ORIEL_INT64, w->win));
    OK(ending == SIGNAL ? oriel_win_signal(ORIEL_MARK_SELF, 1, &signal, w->win) : ORIEL_OK);
    OK(ending == COMPLETE ? oriel_win_complete(w->win) : ORIEL_OK);
    while (ending == SIGNAL && !__atomic_load_n(&local, __ATOMIC_ACQUIRE))
        pause_ms(1);
    board_await(1, step);
    OK(ending == COMPLETE ? ORIEL_OK : oriel_win_unlock(1, w->win));
}

static void receive(const window_t *w, size_t words, int step)
{
    if (step % ENDINGS == NOTICE) {
        OK(oriel_counter_wait(0, step / ENDINGS, w->win));
        OK(oriel_win_in(w->win));
    } else if (step % ENDINGS == SIGNAL) {
        await_word(w, 0, step);
    } else {
        OK(oriel_win_post(&left, 1, 0, w->win));
        OK(oriel_win_wait(w->win));
    }
    CHECK_EQ(w->words[words], step);
    board_announce(step);
}

CASE(busy, notices_signals_and_completes_leave_a_computing_origin, .each_flavor = true,
     .min_ranks = 2)
{
    window_t w = window_open((1 + BULK) * sizeof(int64_t), INFO({"oriel_counters", "1"}));
    int64_t *data = allocate(w.size);
    board_reset();
    for (int step = 1; step <= 2 * ENDINGS; step++) {
        const size_t words = step <= ENDINGS ? 1 : BULK;
        check_note("step %d", step);
        data[words - 1] = step;
        if (rank == 0)
            send_then_compute(&w, data, words, step);
        else if (rank == 1)
            receive(&w, words, step);
        barrier();
    }
    window_close(&w);
    free(data);
}

CASE(busy, detach_takes_its_key_back_from_a_computing_origin, .min_ranks = 2)
{
    flavor = ORIEL_FLAVOR_DYNAMIC;
    window_t w = window_open_locked(8, NULL);
    write_word(&w, 1, right, 0);
    write_word(&w, 2, right, 0);
    board_reset();
    if (rank == 1) {
        OK(oriel_win_detach(w.win, w.bytes));
        CHECK_EQ(w.words[0], 2);
        board_announce(1);
    }
    board_await(1, 1);
    window_close_locked(&w);
}

/* After traffic, the thread's alarm has been put off again and again; after none, it is not set. */
CASE(busy, a_target_that_has_polled_for_long_is_served_once_it_computes, .min_ranks = 2)
{
    enum { ROUNDS = 6, FETCHES = 2000, QUIET_MS = 40 };
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = window_open_locked(8, NULL);
    int64_t count = 0;
    board_reset();
    for (int round = 1; round <= ROUNDS; round++) {
        if (rank == 0) {
            for (int i = 0; i < FETCHES; i++)
                CHECK_EQ(fetch_word(&w, 1, 1, 0, ORIEL_SUM), count++);
            pause_ms(round % 2 * QUIET_MS);
            board_announce(2 * round - 1);
            board_await(1, round);
            CHECK_EQ(fetch_word(&w, 1, 1, 0, ORIEL_SUM), count++);
            board_announce(2 * round);
        } else if (rank == 1) {
            while (board_step(0) < 2 * round - 1)
                oriel_progress();
            board_announce(round);
            board_await(0, 2 * round);
        }
    }
    window_close_locked(&w);
}

/* By message, only threads can tell that their ranks have come to the fence. */
CASE(busy, a_lock_after_a_fence_holds_up_no_rank_before_it, .each_flavor = true, .min_ranks = 2)
{
    window_t w = window_open(sizeof(int64_t), NULL);
    for (int64_t round = 1; round <= 2; round++) {
        barrier();
        if (rank == 1) {
            pause_ms(20);
            OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, 0, 0, w.win));
            write_word(&w, round, 0, 0);
            OK(oriel_win_unlock(0, w.win));
        }
        OK(oriel_win_fence(ORIEL_MODE_NOPRECEDE | ORIEL_MODE_NOSUCCEED, w.win));
        if (rank == 0 && round == 1) {
            OK(oriel_win_lock_all(0, w.win));
            OK(oriel_win_unlock_all(w.win));
        }
        for (int target = 0; rank == 0 && round == 2 && target < 2; target++)
            OK(oriel_win_lock(ORIEL_LOCK_SHARED, target, 0, w.win));
        for (int target = 0; rank == 0 && round == 2 && target < 2; target++) {
            CHECK_EQ(read_word(&w, target, 0), target ? 0 : round);
            OK(oriel_win_unlock(target, w.win));
        }
    }
    window_close(&w);
}
