/* SPDX-License-Identifier: BSD-3-Clause */
/* Passive target: locks and flushes. */
#include "support/board.h"
#include "support/window.h"

#include <stdlib.h>

enum { HOLD_MS = 15 };

static void increment_unsafely(const window_t *w, int target)
{
    write_word(w, read_word(w, target, 0) + 1, target, 0);
}

CASE(passive, an_exclusive_lock_excludes_origins_and_the_owner, .each_flavor = true)
{
    enum { ROUNDS = 40 };
    window_t w = window_open(8, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, 0, 0, w.win));
        if (rank == 0 && round % 2)
            w.words[0]++;
        else
            increment_unsafely(&w, 0);
        OK(oriel_win_unlock(0, w.win));
    }
    window_settle(&w);
    CHECK_EQ(w.words[0], rank == 0 ? ROUNDS * ranks : 0);
    window_close(&w);
}

/* No flush inside the epochs, so a lock that rides on the first message stays that way. */
CASE(passive, readers_never_see_half_a_write, .each_flavor = true)
{
    enum { WORDS = 3000 };
    window_t w = window_open(WORDS * sizeof(int64_t), NULL);
    int64_t *data = allocate(w.size);
    const ptrdiff_t rest = word_at(&w, 0, 1);
    for (int round = 0; round < 45; round++) {
        const int role = (round + rank) % 3;
        if (role == 0) {
            data[0] = data[WORDS - 1] = round * ranks + rank;
            OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, 0, 0, w.win));
            put_word(&w, data, 0, 0);
            OK(oriel_put(data + 1, WORDS - 1, ORIEL_INT64, 0, rest, WORDS - 1, ORIEL_INT64, w.win));
            OK(oriel_win_unlock(0, w.win));
            continue;
        }
        OK(role == 1 ? oriel_win_lock(ORIEL_LOCK_SHARED, 0, 0, w.win)
                     : oriel_win_lock_all(0, w.win));
        get_word(&w, data, 0, 0);
        OK(oriel_get(data + 1, WORDS - 1, ORIEL_INT64, 0, rest, WORDS - 1, ORIEL_INT64, w.win));
        OK(role == 1 ? oriel_win_unlock(0, w.win) : oriel_win_unlock_all(w.win));
        CHECK_EQ(data[0], data[WORDS - 1]);
    }
    window_close(&w);
    free(data);
}

CASE(passive, shared_locks_are_held_together, .each_flavor = true)
{
    window_t w = window_open(8, NULL);
    OK(oriel_win_lock(ORIEL_LOCK_SHARED, 0, 0, w.win));
    fetch_word(&w, 1, 0, 0, ORIEL_SUM);
    barrier();
    CHECK_EQ(fetch_word(&w, 0, 0, 0, ORIEL_NO_OP), ranks);
    OK(oriel_win_unlock(0, w.win));
    window_close(&w);
}

CASE(passive, an_empty_flush_takes_the_lock, .each_flavor = true, .min_ranks = 2)
{
    window_t w = window_open(8, NULL);
    const int target = ranks - 1;
    if (rank == 0) {
        OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, target, 0, w.win));
        OK(oriel_win_flush(target, w.win));
        barrier();
        pause_ms(HOLD_MS);
        write_word(&w, 7, target, 0);
    } else {
        barrier();
        OK(oriel_win_lock(ORIEL_LOCK_SHARED, target, 0, w.win));
        CHECK_EQ(read_word(&w, target, 0), 7);
    }
    OK(oriel_win_unlock(target, w.win));
    window_close(&w);
}

CASE(passive, nocheck_really_skips_the_lock, .each_flavor = true)
{
    window_t w = window_open(8, NULL);
    OK(rank == 0 ? oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, 0, 0, w.win) : ORIEL_OK);
    barrier();
    if (rank != 0)
        OK(rank % 2 ? oriel_win_lock_all(ORIEL_MODE_NOCHECK, w.win)
                    : oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, 0, ORIEL_MODE_NOCHECK, w.win));
    fetch_word(&w, 1, 0, 0, ORIEL_SUM);
    barrier();
    OK(rank % 2 ? oriel_win_unlock_all(w.win) : oriel_win_unlock(0, w.win));
    window_settle(&w);
    CHECK_EQ(w.words[0], rank == 0 ? ranks : 0);
    window_close(&w);
}

/* Later epochs on a direct target take a short cut. */
CASE(passive, repeated_nocheck_epochs_leave_the_lock_with_its_holder, .each_flavor = true,
     .min_ranks = 2)
{
    enum { ROUNDS = 4 };
    window_t w = window_open(16, NULL);
    OK(rank == 0 ? oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, 0, 0, w.win) : ORIEL_OK);
    barrier();
    for (int round = 0; rank != 0 && round < ROUNDS; round++) {
        OK(oriel_win_lock(round % 2 ? ORIEL_LOCK_EXCLUSIVE : ORIEL_LOCK_SHARED, 0,
                          ORIEL_MODE_NOCHECK, w.win));
        fetch_word(&w, 1, 0, 0, ORIEL_SUM);
        OK(oriel_win_unlock(0, w.win));
        REFUSED(oriel_win_lock(ORIEL_LOCK_SHARED, 0, ORIEL_MODE_NOCHECK | ORIEL_MODE_NOPUT, w.win),
                ORIEL_ERR_ASSERT, "NOCHECK");
        REFUSED(oriel_win_lock((oriel_lock_t)7, 0, ORIEL_MODE_NOCHECK, w.win), ORIEL_ERR_LOCK_TYPE,
                "neither");
    }
    barrier();
    if (rank == 0) {
        pause_ms(HOLD_MS);
        write_word(&w, 7, 0, 1);
    } else {
        OK(oriel_win_lock(ORIEL_LOCK_SHARED, 0, 0, w.win));
        CHECK_EQ(read_word(&w, 0, 1), 7);
        CHECK_EQ(read_word(&w, 0, 0), ROUNDS * (ranks - 1));
    }
    OK(oriel_win_unlock(0, w.win));
    window_close(&w);
}

/* The operations go in the opposite order: locks taken at first touch would deadlock. */
CASE(passive, locks_in_a_fixed_order_cannot_deadlock, .each_flavor = true)
{
    enum { ROUNDS = 6 };
    const int64_t one = 1;
    window_t windows[2] = {window_open(8, NULL), window_open(8, NULL)};
    const int locks = 2 * ranks;
    for (int round = 0; round < ROUNDS; round++) {
        const bool all = (round + rank) % 3 == 0;
        for (int i = 0; i < locks; i++)
            if (!all)
                OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, i % ranks, 0, windows[i / ranks].win));
            else if (i % ranks == 0)
                OK(oriel_win_lock_all(0, windows[i / ranks].win));
        for (int i = locks - 1; i >= 0; i--) {
            accumulate_word(&windows[i / ranks], &one, i % ranks, 0, ORIEL_SUM);
            if (!all)
                OK(oriel_win_unlock(i % ranks, windows[i / ranks].win));
            else if (i % ranks == 0)
                OK(oriel_win_unlock_all(windows[i / ranks].win));
        }
    }
    for (int i = 0; i < 2; i++) {
        window_settle(&windows[i]);
        CHECK_EQ(windows[i].words[0], ROUNDS * ranks);
        window_close(&windows[i]);
    }
}

/* The others lock again and again until the last rank has had its turn. */
static void starve_last_rank(oriel_lock_t others)
{
    window_t w = window_open(8, NULL);
    const bool last = rank == ranks - 1;
    const oriel_lock_t other_kind =
        others == ORIEL_LOCK_SHARED ? ORIEL_LOCK_EXCLUSIVE : ORIEL_LOCK_SHARED;
    board_reset();
    for (int i = 0; last && i < rank; i++)
        while (board_step(i) < 1)
            oriel_progress();
    for (int64_t seen = 0; !seen;) {
        OK(oriel_win_lock(last ? other_kind : others, 0, 0, w.win));
        if (last)
            write_word(&w, 1, 0, 0);
        seen = read_word(&w, 0, 0);
        board_announce(1);
        pause_ms(1);
        OK(oriel_win_unlock(0, w.win));
    }
    window_close(&w);
}

CASE(passive, readers_do_not_starve_a_writer, .each_flavor = true)
{
    starve_last_rank(ORIEL_LOCK_SHARED);
}

CASE(passive, writers_do_not_starve_a_reader, .each_flavor = true)
{
    starve_last_rank(ORIEL_LOCK_EXCLUSIVE);
}

CASE(passive, a_flush_puts_data_before_a_flag, .each_flavor = true)
{
    enum { FLAG, ANSWER, DATA, WORDS = 20000 };
    window_t w = window_open_locked((DATA + WORDS) * sizeof(int64_t), NULL);
    int64_t *data = allocate(w.size);
    for (int64_t round = 1; round <= 20; round++) {
        const size_t words = round % 2 ? WORDS : 1;
        data[words - 1] = round;
        OK(oriel_put(data, words, ORIEL_INT64, right, word_at(&w, right, DATA), words, ORIEL_INT64,
                     w.win));
        OK(round % 3 ? oriel_win_flush(right, w.win) : oriel_win_flush_all(w.win));
        fetch_word(&w, round, right, FLAG, ORIEL_REPLACE);
        await_word(&w, FLAG, round);
        CHECK_EQ(w.words[DATA + words - 1], round);
        fetch_word(&w, round, left, ANSWER, ORIEL_REPLACE);
        await_word(&w, ANSWER, round);
    }
    window_close_locked(&w);
    free(data);
}

/* Dekker's pattern: without a full fence in the flush, both could read the old value. */
CASE(passive, a_flush_orders_a_write_before_a_read, .min_ranks = 2)
{
    enum { ROUNDS = 300 };
    window_t w = window_open_locked(sizeof(int64_t[ROUNDS][2]), NULL);
    bool mine[ROUNDS];
    bool all[ranks][ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        if (rank < 2)
            write_word(&w, 1, 0, 2 * i + rank);
        mine[i] = rank < 2 && read_word(&w, 0, 2 * i + !rank);
    }
    OK(oriel_team_allgather(mine, all, sizeof mine, world));
    for (int i = 0; i < ROUNDS; i++)
        CHECK(all[0][i] || all[1][i]);
    window_close_locked(&w);
}

/* With no progress thread, only the calls that this rank spins on can serve its neighbour. */
CASE(passive, every_call_that_a_program_spins_on_makes_progress, .each_flavor = true)
{
    window_t w = window_open_locked(8, NULL);
    board_reset();
    for (int call = 1; call <= 6; call++) {
        check_note("call %d", call);
        if (rank == 0) {
            CHECK_EQ(fetch_word(&w, 1, ranks - 1, 0, ORIEL_SUM), call - 1);
            board_announce(call);
        }
        while (board_step(0) < call) {
            int64_t value = 0;
            oriel_request_t none = NULL;
            int done = 0;
            OK(call == 1   ? oriel_win_sync(w.win)
               : call == 2 ? oriel_win_flush(rank, w.win)
               : call == 3 ? oriel_win_flush_all(w.win)
               : call == 4 ? oriel_win_flush_local(rank, w.win)
               : call == 5 ? oriel_request_test(&none, &done)
                           : oriel_fetch_and_op(NULL, &value, ORIEL_INT64, rank,
                                                word_at(&w, rank, 0), ORIEL_NO_OP, w.win));
            OK(call == 6 ? oriel_win_flush_local(rank, w.win) : ORIEL_OK);
        }
        barrier();
    }
    window_close_locked(&w);
}
