/* SPDX-License-Identifier: BSD-3-Clause */
/* An origin that passes a lock, post or fence by itself, to copy a neighbour's user memory. */
#include "copies.h"
#include "support/board.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* Of just two ranks, 0 is the origin and 1 the target. The first two gates are its locks. */
enum gate { SHARED = ORIEL_LOCK_SHARED, EXCLUSIVE = ORIEL_LOCK_EXCLUSIVE, POST, FENCE, GATES };

static char data[MEDIUM], sent[MEDIUM], before[MEDIUM];
static long copies; /* that a medium operation makes at most */

static void access_begin(const window_t *w, enum gate gate)
{
    OK(gate == POST    ? oriel_win_start(&right, 1, 0, w->win)
       : gate == FENCE ? oriel_win_fence(ORIEL_MODE_NOPRECEDE, w->win)
                       : oriel_win_lock((oriel_lock_t)gate, right, 0, w->win));
}

static void access_end(const window_t *w, enum gate gate)
{
    OK(gate == POST    ? oriel_win_complete(w->win)
       : gate == FENCE ? oriel_win_fence(ORIEL_MODE_NOSUCCEED, w->win)
                       : oriel_win_unlock(right, w->win));
}

static void exposure_begin(const window_t *w, enum gate gate)
{
    if (gate >= POST)
        OK(gate == POST ? oriel_win_post(&left, 1, 0, w->win)
                        : oriel_win_fence(ORIEL_MODE_NOPRECEDE, w->win));
}

static void exposure_end(const window_t *w, enum gate gate)
{
    if (gate >= POST)
        OK(gate == POST ? oriel_win_wait(w->win) : oriel_win_fence(ORIEL_MODE_NOSUCCEED, w->win));
}

/* A window in no epoch, with no lease and nothing under way. */
static window_t open_in_view(oriel_flavor_t wanted)
{
    window_t w = open_in_reach(wanted, data);
    int64_t word = 0;
    copies = system_allows_copies();
    OK(oriel_win_unlock_all(w.win));
    OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, right, 0, w.win));
    get_word(&w, &word, right, 0);
    OK(oriel_win_unlock(right, w.win));
    barrier();
    OK(oriel_win_sync(w.win));
    memcpy(before, w.bytes, MEDIUM);
    fill_pattern(sent, MEDIUM, 1);
    medium_copies = 0;
    board_reset();
    return w;
}

static void close_with_data(window_t *w)
{
    barrier();
    OK(oriel_win_sync(w->win));
    if (rank == 1)
        CHECK_BYTES(w->bytes, sent, MEDIUM);
    window_close(w);
}

static void pass_open_gate(oriel_flavor_t wanted, enum gate gate)
{
    window_t w = open_in_view(wanted);
    if (rank == 0) {
        board_await(1, 1);
        access_begin(&w, gate);
        start(&w, true, sent);
        CHECK_EQ(medium_copies, copies);
        access_end(&w, gate);
    } else {
        exposure_begin(&w, gate);
        board_announce(1);
        exposure_end(&w, gate);
    }
    close_with_data(&w);
}

CASE(views, an_epochs_first_operation_needs_no_message, .min_ranks = 2)
{
    for (enum gate gate = SHARED; gate < GATES; gate++) {
        check_note("gate %d", gate);
        pass_open_gate(ORIEL_FLAVOR_CREATE, gate);
        pass_open_gate(ORIEL_FLAVOR_DYNAMIC, gate);
    }
}

/* The weakest lock that keeps the origin's out. */
static oriel_lock_t rival_of(enum gate gate)
{
    return gate == SHARED ? ORIEL_LOCK_EXCLUSIVE : ORIEL_LOCK_SHARED;
}

CASE(views, it_waits_for_lock_post_and_fence, .min_ranks = 2)
{
    for (enum gate gate = SHARED; gate < GATES; gate++) {
        check_note("gate %d", gate);
        window_t w = open_in_view(ORIEL_FLAVOR_CREATE);
        if (rank == 0) {
            board_await(1, 1);
            access_begin(&w, gate);
            start(&w, true, sent);
            CHECK_EQ(medium_copies, 0);
            board_announce(1);
            access_end(&w, gate);
        } else {
            if (gate < POST)
                OK(oriel_win_lock(rival_of(gate), rank, 0, w.win));
            board_announce(1);
            board_await(0, 1);
            OK(oriel_win_sync(w.win));
            CHECK_BYTES(w.bytes, before, MEDIUM);
            if (gate < POST)
                OK(oriel_win_unlock(rank, w.win));
            exposure_begin(&w, gate);
            exposure_end(&w, gate);
        }
        close_with_data(&w);
    }
}

/* The last words go by message, so the unlock must wait for those. */
CASE(views, its_lock_keeps_others_out_until_all_has_arrived, .min_ranks = 2)
{
    for (enum gate gate = SHARED; gate < POST; gate++) {
        window_t w = open_in_view(ORIEL_FLAVOR_CREATE);
        if (rank == 0) {
            access_begin(&w, gate);
            start(&w, true, memset(data, 0, MEDIUM));
            CHECK_EQ(medium_copies, copies);
            OK(oriel_win_flush(right, w.win));
            board_announce(1);
            pause_ms(30);
            for (ptrdiff_t at = 0; at < MEDIUM; at++)
                OK(oriel_put(sent + at, 1, ORIEL_BYTE, right, at, 1, ORIEL_BYTE, w.win));
            access_end(&w, gate);
        } else {
            board_await(0, 1);
            OK(oriel_win_lock(rival_of(gate), rank, 0, w.win));
            CHECK_BYTES(w.bytes, sent, MEDIUM);
            OK(oriel_win_unlock(rank, w.win));
        }
        close_with_data(&w);
    }
}

/* Until the target has served the first complete, its one post still looks unused. */
CASE(views, a_post_admits_one_epoch_though_the_target_is_behind, .min_ranks = 2)
{
    window_t w = open_in_view(ORIEL_FLAVOR_CREATE);
    const pid_t target = pid_of(1);
    if (rank == 0) {
        await_stop(target);
        access_begin(&w, POST);
        access_end(&w, POST);
        access_begin(&w, POST);
        start(&w, true, sent);
        const long early = medium_copies;
        CHECK_EQ(kill(target, SIGCONT), 0);
        CHECK_EQ(early, 0);
        access_end(&w, POST);
    } else {
        exposure_begin(&w, POST);
        CHECK_EQ(raise(SIGSTOP), 0);
        exposure_end(&w, POST);
        CHECK_BYTES(w.bytes, before, MEDIUM);
        exposure_begin(&w, POST);
        exposure_end(&w, POST);
    }
    close_with_data(&w);
}

/* The first word is still at the origin, and the second in a stopped target's ring. */
CASE(views, after_a_local_flush_a_copy_overtakes_nothing, .min_ranks = 2)
{
    const int64_t early = 7;
    for (int is_shipped = 0; is_shipped < 2; is_shipped++) {
        window_t w = open_in_view(ORIEL_FLAVOR_CREATE);
        const pid_t target = pid_of(1);
        if (rank == 1) {
            CHECK_EQ(raise(SIGSTOP), 0);
        } else {
            await_stop(target);
            OK(oriel_win_lock_all(ORIEL_MODE_NOCHECK, w.win));
            put_word(&w, &early, right, 0);
            for (int i = 0; is_shipped && i < 100; i++)
                oriel_progress();
            OK(oriel_win_flush_local(right, w.win));
            start(&w, true, sent);
            CHECK_EQ(kill(target, SIGCONT), 0);
            CHECK_EQ(medium_copies, 0);
            OK(oriel_win_unlock_all(w.win));
        }
        close_with_data(&w);
    }
}

CASE(views, it_sees_that_a_batch_is_served_which_nothing_acknowledges, .min_ranks = 2)
{
    const int64_t early = 7;
    window_t w = open_in_view(ORIEL_FLAVOR_CREATE);
    OK(oriel_win_lock_all(ORIEL_MODE_NOCHECK, w.win));
    if (rank == 0) {
        put_word(&w, &early, right, 0);
        while (!board_step(1))
            oriel_progress();
        OK(oriel_win_flush_local(right, w.win));
        start(&w, true, sent);
        CHECK_EQ(medium_copies, copies);
    } else {
        while (read_word(&w, rank, 0) != early)
            continue;
        window_info(w.win, "no_locks"); /* waits for the thread that serves the batch */
        board_announce(1);
    }
    OK(oriel_win_unlock_all(w.win));
    close_with_data(&w);
}

/* Each get is complete on return, and yet only the loop that makes them can serve the neighbour. */
CASE(spins, on_gets_that_wait_for_nothing_make_progress, .min_ranks = 2)
{
    window_t w = open_in_reach(ORIEL_FLAVOR_CREATE, data);
    for (int way = 0; way < 4; way++) {
        const int target = way == 0 ? rank : right;
        board_reset();
        if (rank == 1) {
            board_await(0, 1);
            write_word(&w, way, 0, 0);
            board_announce(1);
        }
        for (int turn = 1; rank == 0 && !board_step(1); turn++) {
            oriel_request_t request = NULL;
            OK(way < 2 ? oriel_rget(data, SMALL, ORIEL_BYTE, target, 0, SMALL, ORIEL_BYTE, w.win,
                                    &request)
                       : oriel_get(data, SMALL, ORIEL_BYTE, target, 0, SMALL, ORIEL_BYTE, w.win));
            OK(way == 2   ? oriel_win_rflush_local(target, w.win, &request)
               : way == 3 ? oriel_win_flush_local(target, w.win)
                          : ORIEL_OK);
            OK(request ? oriel_request_wait(&request) : ORIEL_OK);
            board_announce(turn);
        }
        window_settle(&w);
        CHECK(rank != 0 || w.words[0] == way);
    }
    window_close_locked(&w);
}

/* Which way each operation takes in these depends on the machine. */

enum { WORDS = 500, ROUNDS = 600 };

static void move_words(const window_t *w, bool put, int64_t *words, size_t count, int target,
                       size_t index)
{
    const ptrdiff_t at = word_at(w, target, index);
    OK(put ? oriel_put(words, count, ORIEL_INT64, target, at, count, ORIEL_INT64, w->win)
           : oriel_get(words, count, ORIEL_INT64, target, at, count, ORIEL_INT64, w->win));
}

static void check_all_are(const int64_t *words, int64_t value)
{
    for (size_t i = 0; i < WORDS; i++)
        CHECK_EQ(words[i], value);
}

static void fill_words(int64_t *words, int64_t value)
{
    for (size_t i = 0; i < WORDS; i++)
        words[i] = value;
}

/* In two parts, cut anywhere, so that one may be small. */
static void move_in_parts(const window_t *w, bool put, int64_t *words, int target, size_t index)
{
    static uint64_t state;
    const size_t first = (next_random(&state) + (size_t)rank) % 2 ? WORDS : state % WORDS;
    move_words(w, put, words, first, target, index);
    move_words(w, put, words + first, WORDS - first, target, index + first);
}

CASE(sharing, readers_and_writers_see_whole_records, .min_ranks = 2, .each_flavor = true)
{
    int64_t words[WORDS];
    window_t w = window_open(sizeof words, NULL);
    for (int round = 0; round < 2 * ROUNDS; round++) {
        const bool writes = round % 2;
        OK(oriel_win_lock(writes ? ORIEL_LOCK_EXCLUSIVE : ORIEL_LOCK_SHARED, 0, 0, w.win));
        move_in_parts(&w, false, words, 0, 0);
        OK(oriel_win_flush(0, w.win));
        check_all_are(words, words[0]);
        fill_words(words, words[0] + 1);
        if (writes)
            move_in_parts(&w, true, words, 0, 0);
        OK(oriel_win_unlock(0, w.win));
    }
    barrier();
    OK(oriel_win_sync(w.win));
    check_all_are(w.words, rank ? 0 : (int64_t)ROUNDS * ranks);
    window_close(&w);
}

/* Each round's first epoch puts to one neighbour, and its second gets from the other. */
CASE(sharing, epochs_that_follow_closely_stay_apart, .min_ranks = 2, .each_flavor = true)
{
    int64_t words[WORDS];
    window_t w = window_open(sizeof words, NULL);
    for (int64_t step = 0; step < 2 * (int64_t)ROUNDS; step++) {
        const bool put = step % 2 == 0, by_fence = step / 100 % 2;
        const int target = put ? right : left, origin = put ? left : right;
        fill_words(put ? words : w.words, step * ranks + rank);
        OK(by_fence ? oriel_win_fence(step % 3 ? 0 : ORIEL_MODE_NOPRECEDE, w.win)
                    : oriel_win_post(&origin, 1, 0, w.win));
        OK(by_fence ? ORIEL_OK : oriel_win_start(&target, 1, 0, w.win));
        move_in_parts(&w, put, words, target, 0);
        OK(by_fence ? oriel_win_fence(ORIEL_MODE_NOSUCCEED, w.win) : oriel_win_complete(w.win));
        OK(by_fence ? ORIEL_OK : oriel_win_wait(w.win));
        check_all_are(put ? w.words : words, step * ranks + left);
    }
    window_close(&w);
}
