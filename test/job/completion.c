/* SPDX-License-Identifier: BSD-3-Clause */
/* Flush requests, the order call, marks and signals. */
#include "fabric.h"
#include "support/board.h"
#include "support/window.h"

#include <sched.h>
#include <stdlib.h>

enum { BULK = 40000 }; /* Words: many pieces on any transport. */

static void put_bulk(const window_t *w, const int64_t *data, int target, size_t index)
{
    OK(oriel_put(data, BULK, ORIEL_INT64, target, word_at(w, target, index), BULK, ORIEL_INT64,
                 w->win));
}

CASE(completion, many_flush_requests_are_waited_for_in_any_order, .each_flavor = true)
{
    enum { REQUESTS = 200 };
    oriel_request_t requests[REQUESTS];
    int64_t fetched[REQUESTS];
    window_t w = window_open_locked(sizeof fetched, NULL);
    for (int i = 0; i < REQUESTS; i++)
        w.words[i] = i + 1;
    window_settle(&w);
    for (int i = 0; i < REQUESTS; i++) {
        const int target = i % 4 < 2 ? i % ranks : ORIEL_ALL_TARGETS;
        fetched[i] = 0;
        get_word(&w, &fetched[i], i % ranks, i);
        OK((i % 2 ? oriel_win_rflush : oriel_win_rflush_local)(target, w.win, &requests[i]));
    }
    for (int turn = 0; turn < REQUESTS; turn++) {
        const int i = turn * 37 % REQUESTS;
        OK(oriel_request_wait(&requests[i]));
        for (int earlier = i; earlier >= 0; earlier -= i % 4 < 2 ? ranks : 1)
            CHECK_EQ(fetched[earlier], earlier + 1);
    }
    window_close_locked(&w);
}

static bool is_done(oriel_request_t *request)
{
    int done;
    OK(oriel_request_test(request, &done));
    return done;
}

CASE(completion, a_flush_request_ends_under_an_endless_stream, .each_flavor = true)
{
    window_t w = window_open_locked((BULK + 1) * sizeof(int64_t), NULL);
    int64_t *data = allocate(w.size);
    for (int64_t round = 1; round <= 4; round++) {
        oriel_request_t request;
        data[BULK - 1] = round;
        put_bulk(&w, data, right, 1);
        OK(oriel_win_rflush(round % 2 ? right : ORIEL_ALL_TARGETS, w.win, &request));
        do
            put_word(&w, data, right, 0);
        while (!is_done(&request));
        window_settle(&w);
        CHECK_EQ(w.words[BULK], round);
        barrier();
    }
    window_close_locked(&w);
    free(data);
}

/* Brings a dynamic region's key, and gets a deferred lock out of the way. */
static window_t open_warm(size_t words, const oriel_info_t *info)
{
    window_t w = window_open_locked(words * sizeof(int64_t), info);
    int64_t *scratch = allocate(w.size);
    OK(oriel_get(scratch, words, ORIEL_INT64, right, word_at(&w, right, 0), words, ORIEL_INT64,
                 w.win));
    OK(oriel_win_flush(right, w.win));
    free(scratch);
    board_reset();
    return w;
}

/* While rank 0 has its operations held, the others send nothing that it would have to answer. */
static void close_after_rank_0(window_t *w)
{
    board_announce(1);
    while (board_step(0) < 1)
        if (!oriel_progress())
            sched_yield();
    window_close_locked(w);
}

static void check_not_done(oriel_request_t *request)
{
    for (int i = 0; fabric_sees_all() && i < 200; i++, sched_yield())
        CHECK(!is_done(request));
}

CASE(completion, later_completions_do_not_end_a_flush_request, .each_flavor = true)
{
    enum { LATER = 50, WORDS = 100 };
    window_t w = open_warm(WORDS + LATER, NULL);
    int64_t first[WORDS] = {0};
    int64_t later[LATER];
    oriel_request_t requests[3];
    for (int fetches = 0; rank == 0 && fetches < 2; fetches++) {
        const ptrdiff_t at = word_at(&w, right, 0);
        first[0] = fetches ? 0 : 7;
        fabric_hold();
        OK(fetches ? oriel_get(first, WORDS, ORIEL_INT64, right, at, WORDS, ORIEL_INT64, w.win)
                   : oriel_put(first, WORDS, ORIEL_INT64, right, at, WORDS, ORIEL_INT64, w.win));
        OK(oriel_win_rflush(right, w.win, &requests[0]));
        fabric_catch();
        OK((fetches ? oriel_win_rflush_local : oriel_win_rflush)(ORIEL_ALL_TARGETS, w.win,
                                                                 &requests[1]));
        for (int i = 0; i < LATER; i++)
            get_word(&w, &later[i], right, WORDS + i);
        OK(oriel_win_rflush(right, w.win, &requests[2]));
        for (size_t i = 0; i < COUNT(requests); i++)
            check_not_done(&requests[i]);
        fabric_release();
        OK(oriel_request_wait(&requests[1]));
        CHECK_EQ(first[0], 7);
        OK(oriel_request_wait(&requests[2]));
        OK(oriel_request_wait(&requests[0]));
    }
    close_after_rank_0(&w);
}

CASE(completion, a_flush_request_does_not_wait_for_later_operations, .each_flavor = true)
{
    enum { WORDS = 100 };
    window_t w = open_warm(2 * (size_t)WORDS, NULL);
    int64_t first[WORDS] = {-1};
    int64_t later[WORDS];
    oriel_request_t flush;
    oriel_request_t get;
    if (rank == 0) {
        OK(oriel_get(first, WORDS, ORIEL_INT64, right, word_at(&w, right, 0), WORDS, ORIEL_INT64,
                     w.win));
        OK(oriel_win_rflush(right, w.win, &flush));
        oriel_progress();
        fabric_hold();
        OK(oriel_rget(later, WORDS, ORIEL_INT64, right, word_at(&w, right, WORDS), WORDS,
                      ORIEL_INT64, w.win, &get));
        fabric_catch();
        OK(oriel_request_wait(&flush));
        CHECK_EQ(first[0], 0);
        check_not_done(&get);
        fabric_release();
        OK(oriel_request_wait(&get));
    }
    close_after_rank_0(&w);
}

CASE(completion, order_holds_between_any_two_operations, .each_flavor = true)
{
    window_t w = open_warm(BULK, INFO({"accumulate_ordering", "none"}));
    int64_t *written = allocate(w.size);
    int64_t *read = allocate(w.size);
    const size_t last = BULK - 1;
    const int64_t three = 3;
    for (int64_t round = 1; round <= 6; round++) {
        const int target = round % 2 ? right : ORIEL_ALL_TARGETS;
        int64_t seen[2] = {0};
        written[last] = round;
        put_bulk(&w, written, right, 0);
        OK(oriel_win_order(target, w.win));
        get_word(&w, &seen[0], right, last);
        OK(oriel_win_order(target, w.win));
        accumulate_word(&w, &three, right, last, ORIEL_PROD);
        OK(oriel_win_order(target, w.win));
        accumulate_word(&w, &three, right, last, ORIEL_SUM);
        OK(oriel_win_order(target, w.win));
        OK(oriel_get(read, BULK, ORIEL_INT64, right, word_at(&w, right, 0), BULK, ORIEL_INT64,
                     w.win));
        OK(oriel_win_order(target, w.win));
        put_word(&w, &three, right, last);
        OK(oriel_win_order(target, w.win));
        get_word(&w, &seen[1], right, last);
        OK(oriel_win_flush(right, w.win));
        CHECK_EQ(seen[0], round);
        CHECK_EQ(read[last], 3 * round + 3);
        CHECK_EQ(seen[1], 3);
    }
    window_close_locked(&w);
    free(written);
    free(read);
}

/* If the call waited for what is held, it would never return. */
CASE(completion, order_does_not_wait, .each_flavor = true)
{
    enum { WORDS = 100 };
    window_t w = open_warm(WORDS, NULL);
    const int64_t first[WORDS] = {1};
    const int64_t second = 2;
    if (rank == 0) {
        fabric_hold();
        OK(oriel_put(first, WORDS, ORIEL_INT64, right, word_at(&w, right, 0), WORDS, ORIEL_INT64,
                     w.win));
        fabric_catch();
        OK(oriel_win_order(right, w.win));
        put_word(&w, &second, right, 0);
        for (int i = 0; i < 200; i++, sched_yield())
            oriel_progress();
        fabric_release();
        OK(oriel_win_flush(right, w.win));
        CHECK_EQ(read_word(&w, right, 0), second);
    }
    close_after_rank_0(&w);
}

/* With any order asked for, the second call would wait for the first, which is held. */
CASE(completion, no_accumulate_ordering_lets_atomics_overtake)
{
    const int64_t one = 1;
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = open_warm(1, INFO({"oriel_atomics", "ucp"}, {"accumulate_ordering", "none"}));
    if (rank == 0 && right != 0 && window_has_ucp_atomics(&w)) {
        fabric_hold();
        accumulate_word(&w, &one, right, 0, ORIEL_SUM);
        fabric_catch();
        accumulate_word(&w, &one, right, 0, ORIEL_SUM);
        fabric_release();
        OK(oriel_win_flush(right, w.win));
        CHECK_EQ(read_word(&w, right, 0), 2);
    }
    close_after_rank_0(&w);
}

CASE(completion, marks_cover_unflushed_operations, .each_flavor = true)
{
    window_t w = open_warm(BULK + 1, NULL);
    int64_t *data = allocate(w.size);
    for (int64_t round = 1; round <= 6; round++) {
        const oriel_mark_t whose = round % 2 ? ORIEL_MARK_PEER : ORIEL_MARK_SELF;
        oriel_request_t request;
        data[BULK - 1] = round;
        put_bulk(&w, data, right, 1);
        accumulate_word(&w, &round, right, 0, ORIEL_REPLACE);
        if (whose == ORIEL_MARK_PEER)
            barrier();
        OK(oriel_win_mark(whose, whose == ORIEL_MARK_PEER ? left : right, w.win, &request));
        OK(oriel_request_wait(&request));
        if (whose == ORIEL_MARK_SELF)
            barrier();
        OK(oriel_win_in(w.win));
        CHECK_EQ(w.words[0], round);
        CHECK_EQ(w.words[BULK], round);
        OK(oriel_win_flush_local(right, w.win));
        barrier();
    }
    window_close_locked(&w);
    free(data);
}

CASE(completion, a_mark_of_nothing_needs_no_epoch, .each_flavor = true)
{
    window_t w = window_open(8, NULL);
    for (int i = 0; i < 2 * ranks; i++) {
        oriel_request_t request;
        OK(oriel_win_mark(i % 2 ? ORIEL_MARK_PEER : ORIEL_MARK_SELF, i / 2, w.win, &request));
        OK(oriel_request_wait(&request));
    }
    window_close(&w);
}

enum gate { LOCK, POST, FENCE, GATES };

static void run_ahead(const window_t *w, enum gate gate, const int64_t *value)
{
    OK(gate == LOCK   ? oriel_win_lock(ORIEL_LOCK_SHARED, 1, 0, w->win)
       : gate == POST ? oriel_win_start(&right, 1, 0, w->win)
                      : oriel_win_fence(ORIEL_MODE_NOPRECEDE, w->win));
    put_word(w, value, 1, 0);
    OK(gate == LOCK   ? oriel_win_unlock(1, w->win)
       : gate == POST ? oriel_win_complete(w->win)
                      : ORIEL_OK);
}

/* The peer's next epoch waits for this rank, so a mark that waited for that would never end. */
CASE(completion, a_peer_mark_does_not_wait_for_what_this_rank_holds_up, .each_flavor = true,
     .min_ranks = 2)
{
    window_t w = window_open(8, NULL);
    for (enum gate gate = 0; gate < GATES; gate++) {
        const int64_t sent = 1 + gate;
        oriel_request_t request;
        OK(rank == 1 && gate == LOCK ? oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, 1, 0, w.win)
                                     : ORIEL_OK);
        barrier();
        if (rank == 0) {
            run_ahead(&w, gate, &sent);
        } else if (rank == 1) {
            pause_ms(10);
            OK(oriel_win_mark(ORIEL_MARK_PEER, 0, w.win, &request));
            OK(oriel_request_wait(&request));
            CHECK_EQ(w.words[0], gate);
            OK(gate == LOCK ? oriel_win_unlock(1, w.win) : ORIEL_OK);
            OK(gate == POST ? oriel_win_post(&left, 1, 0, w.win) : ORIEL_OK);
            OK(gate == POST ? oriel_win_wait(w.win) : ORIEL_OK);
        }
        OK(gate == FENCE && rank != 0 ? oriel_win_fence(ORIEL_MODE_NOPRECEDE, w.win) : ORIEL_OK);
        OK(gate == FENCE ? oriel_win_fence(ORIEL_MODE_NOSUCCEED, w.win) : ORIEL_OK);
        window_settle(&w);
        CHECK_EQ(w.words[0], rank == 1 ? sent : 0);
    }
    window_close(&w);
}

static void await_signal(const uint64_t *word, uint64_t value)
{
    while (__atomic_load_n(word, __ATOMIC_ACQUIRE) != value)
        if (!oriel_progress())
            sched_yield();
}

CASE(completion, a_signal_of_own_operations_follows_the_data, .each_flavor = true)
{
    window_t w = open_warm(BULK + 1, NULL);
    int64_t *data = allocate(w.size);
    uint64_t local = 0;
    for (int64_t round = 1; round <= 6; round++) {
        const unsigned flags = 1 + round % 3;
        const oriel_signal_t signal = {sizeof signal, flags, round, &local, word_at(&w, right, 0)};
        data[BULK - 1] = round;
        put_bulk(&w, data, right, 1);
        OK(oriel_win_signal(ORIEL_MARK_SELF, right, &signal, w.win));
        if (flags & ORIEL_SIGNAL_LOCAL)
            await_signal(&local, round);
        if (flags & ORIEL_SIGNAL_REMOTE)
            await_word(&w, 0, round);
        else
            window_settle(&w);
        CHECK_EQ(w.words[BULK], round);
        OK(oriel_win_flush(right, w.win));
        window_settle(&w);
        CHECK_EQ(local == (uint64_t)round, !!(flags & ORIEL_SIGNAL_LOCAL));
        CHECK_EQ(w.words[0] == round, !!(flags & ORIEL_SIGNAL_REMOTE));
        barrier();
    }
    window_close_locked(&w);
    free(data);
}

CASE(completion, a_signal_of_the_peer_tells_both_sides, .each_flavor = true)
{
    window_t w = open_warm(BULK + 1, NULL);
    int64_t *data = allocate(w.size);
    uint64_t local = 0;
    const oriel_signal_t signal = {sizeof signal, ORIEL_SIGNAL_LOCAL | ORIEL_SIGNAL_REMOTE, 5,
                                   &local, word_at(&w, left, 0)};
    data[BULK - 1] = 9;
    put_bulk(&w, data, right, 1);
    barrier();
    OK(oriel_win_signal(ORIEL_MARK_PEER, left, &signal, w.win));
    await_signal(&local, 5);
    OK(oriel_win_in(w.win));
    CHECK_EQ(w.words[BULK], 9);
    CHECK_EQ(await_word(&w, 0, 1), 5);
    window_close_locked(&w);
    free(data);
}

CASE(completion, free_waits_for_signals_that_are_due)
{
    uint64_t local = 0;
    uint64_t remote = 0;
    oriel_win_t win;
    const oriel_signal_t signal = {sizeof signal, ORIEL_SIGNAL_LOCAL | ORIEL_SIGNAL_REMOTE,
                                   UINT64_MAX, &local, 0};
    OK(oriel_win_create(&remote, sizeof remote, 1, NULL, world, &win));
    OK(oriel_win_signal(ORIEL_MARK_PEER, left, &signal, win));
    OK(oriel_win_free(&win));
    CHECK(local == UINT64_MAX && remote == UINT64_MAX);
}

enum opener { BY_START, BY_FENCE, OPENERS };

/* Rank 1 opens its next epoch only when it has the signal. */
CASE(completion, a_signal_does_not_wait_behind_the_next_epoch, .each_flavor = true, .min_ranks = 2)
{
    const int peer = !rank;
    window_t w = window_open(2 * sizeof(int64_t), NULL);
    for (int64_t round = 1; round <= 4 * OPENERS; round++) {
        const oriel_signal_t signal = {sizeof signal, ORIEL_SIGNAL_REMOTE, round, NULL,
                                       word_at(&w, 1, 0)};
        const enum opener opener = round % OPENERS;
        if (rank == 0) {
            OK(oriel_win_start(&peer, 1, 0, w.win));
            put_word(&w, &round, peer, 1);
            OK(oriel_win_complete(w.win));
            OK(oriel_win_signal(ORIEL_MARK_SELF, peer, &signal, w.win));
        } else if (rank == 1) {
            OK(oriel_win_post(&peer, 1, 0, w.win));
            OK(oriel_win_wait(w.win));
            CHECK_EQ(await_word(&w, 0, round), round);
        }
        if (opener == BY_FENCE) {
            OK(oriel_win_fence(ORIEL_MODE_NOPRECEDE | ORIEL_MODE_NOSUCCEED, w.win));
        } else if (rank < 2) {
            OK((rank ? oriel_win_post : oriel_win_start)(&peer, 1, 0, w.win));
            OK((rank ? oriel_win_wait : oriel_win_complete)(w.win));
        }
    }
    window_close(&w);
}
