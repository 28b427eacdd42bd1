/* SPDX-License-Identifier: BSD-3-Clause */
/* The locks of a lock-all, which a rank keeps after its epoch until somebody needs them. */
#include "fabric.h"
#include "support/board.h"
#include "support/window.h"

enum { HOLD_MS = 15, EPOCHS = 1000, EPOCHS_TO_LEASE = 16 };

static void empty_epoch(const window_t *w)
{
    OK(oriel_win_lock_all(0, w->win));
    OK(oriel_win_unlock_all(w->win));
}

static window_t open_with_leases(void)
{
    window_t w = window_open(8, NULL);
    empty_epoch(&w);
    barrier();
    return w;
}

static void write_alone(const window_t *w, int64_t value, int target)
{
    OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, target, 0, w->win));
    write_word(w, value, target, 0);
    OK(oriel_win_unlock(target, w->win));
}

static void check_that_epochs_send_nothing(const window_t *w)
{
    board_reset();
    if (rank == 0) {
        for (int i = 0; i < EPOCHS_TO_LEASE; i++)
            empty_epoch(w);
        const long before = fabric_counts().messages;
        for (int i = 0; i < EPOCHS; i++)
            empty_epoch(w);
        /* The few that are allowed are answers to ranks that ask whether this one is alive. */
        CHECK(fabric_counts().messages - before < EPOCHS / 10);
        board_announce(1);
    }
    board_await(0, 1);
    barrier();
}

CASE(leases, epochs_send_nothing_before_and_after_a_recall, .each_flavor = true)
{
    window_t w = window_open(8, NULL);
    check_that_epochs_send_nothing(&w);
    if (rank == ranks - 1)
        write_alone(&w, 1, rank);
    barrier();
    check_that_epochs_send_nothing(&w);
    window_close(&w);
}

/* Each writer must recall anew, also one that has waited while another had the gate. */
CASE(leases, lock_alls_and_writers_take_turns, .each_flavor = true)
{
    enum { ROUNDS = 12, USES = 20 };
    window_t w = window_open(8, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < (round % 3 ? USES : 1); i++)
            empty_epoch(&w);
        if ((round + rank) % 2) {
            OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, 0, 0, w.win));
            write_word(&w, read_word(&w, 0, 0) + 1, 0, 0);
            OK(oriel_win_unlock(0, w.win));
        }
    }
    window_settle(&w);
    CHECK_EQ(w.words[0], rank == 0 ? ROUNDS / 2 * ranks : 0);
    window_close(&w);
}

CASE(leases, a_peer_mark_awaits_a_put_that_only_a_lease_holds_back, .each_flavor = true,
     .min_ranks = 2)
{
    const int64_t sent = 7;
    oriel_request_t request;
    window_t w = open_with_leases();
    board_reset();
    if (rank == 1) {
        OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, 0, 0, w.win));
        put_word(&w, &sent, 0, 0);
        board_announce(1);
        board_await(0, 1);
        OK(oriel_win_unlock(0, w.win));
    } else if (rank == 0) {
        board_await(1, 1);
        OK(oriel_win_mark(ORIEL_MARK_PEER, 1, w.win, &request));
        OK(oriel_request_wait(&request));
        OK(oriel_win_in(w.win));
        CHECK_EQ(w.words[0], sent);
        board_announce(1);
    }
    window_close(&w);
}

CASE(leases, ranks_that_compute_give_theirs_to_a_writer, .each_flavor = true)
{
    window_t w = open_with_leases();
    board_reset();
    for (int target = ranks - 1; rank == 0 && target >= 0; target--)
        write_alone(&w, 5, target);
    board_announce(1);
    board_await(0, 1);
    window_settle(&w);
    CHECK_EQ(w.words[0], 5);
    window_close(&w);
}

static void check_that_a_lock_all_excludes(const window_t *w, int64_t old)
{
    const int target = ranks - 1;
    OK(rank == 0 ? oriel_win_lock_all(0, w->win) : ORIEL_OK);
    barrier();
    if (rank == 0) {
        pause_ms(HOLD_MS);
        CHECK_EQ(read_word(w, target, 0), old);
        OK(oriel_win_unlock_all(w->win));
    } else if (rank == 1) {
        write_alone(w, old + 1, target);
    }
    barrier();
}

CASE(leases, writers_wait_for_one_in_use_and_after_its_recall, .each_flavor = true, .min_ranks = 2)
{
    window_t w = open_with_leases();
    check_that_a_lock_all_excludes(&w, 0);
    check_that_a_lock_all_excludes(&w, 1);
    window_close(&w);
}

/* Were the release sent after the put, it would wait for the post, and the post for the lock. */
CASE(leases, a_start_does_not_hold_a_release_back, .each_flavor = true, .min_ranks = 2)
{
    const int64_t two = 2;
    window_t w = open_with_leases();
    if (rank == 0) {
        OK(oriel_win_start(&right, 1, 0, w.win));
        put_word(&w, &two, 1, 0);
        OK(oriel_win_complete(w.win));
    } else if (rank == 1) {
        pause_ms(HOLD_MS);
        write_alone(&w, 1, 1);
        OK(oriel_win_post(&left, 1, 0, w.win));
        OK(oriel_win_wait(w.win));
        CHECK_EQ(w.words[0], two);
    }
    window_close(&w);
}

CASE(leases, a_single_lock_leaves_none_half_held, .each_flavor = true, .min_ranks = 2)
{
    window_t w = open_with_leases();
    OK(oriel_win_lock(ORIEL_LOCK_SHARED, ranks - 1, 0, w.win));
    OK(oriel_win_unlock(ranks - 1, w.win));
    check_that_a_lock_all_excludes(&w, 0);
    window_close(&w);
}

/* The ranks that hold the leases are in oriel_win_free by the time that the writer asks. */
CASE(leases, ranks_that_free_the_window_give_theirs_to_a_writer, .each_flavor = true,
     .min_ranks = 2)
{
    window_t w = open_with_leases();
    if (rank == 0) {
        pause_ms(HOLD_MS);
        write_alone(&w, 5, 1);
        OK(oriel_win_lock(ORIEL_LOCK_SHARED, 1, 0, w.win));
        CHECK_EQ(read_word(&w, 1, 0), 5);
        OK(oriel_win_unlock(1, w.win));
    }
    window_close(&w);
}
