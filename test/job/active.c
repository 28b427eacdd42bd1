/* SPDX-License-Identifier: BSD-3-Clause */
/* Active target: fence, and post, start, complete and wait. */
#include "support/window.h"

#include <sched.h>
#include <stdlib.h>

enum { LATE_MS = 20 };

CASE(active, fences_separate_stores_puts_gets_and_accumulates, .each_flavor = true)
{
    enum { STORED, PUT, SUM, WORDS };
    window_t w = window_open(WORDS * sizeof(int64_t), NULL);
    for (int64_t round = 1; round <= 30; round++) {
        const int64_t sent = round * 100 + rank;
        const bool asserts = round % 2;
        int64_t fetched = 0;
        w.words[STORED] = -sent;
        OK(oriel_win_fence(asserts ? ORIEL_MODE_NOPRECEDE : 0, w.win));
        put_word(&w, &sent, right, PUT);
        get_word(&w, &fetched, left, STORED);
        for (int target = 0; target < ranks; target++)
            accumulate_word(&w, &round, target, SUM, ORIEL_SUM);
        OK(oriel_win_fence(
            asserts ? ORIEL_MODE_NOSTORE | ORIEL_MODE_NOPUT | ORIEL_MODE_NOSUCCEED : 0, w.win));
        CHECK_EQ(w.words[PUT], round * 100 + left);
        CHECK_EQ(fetched, -round * 100 - left);
        CHECK_EQ(w.words[SUM], ranks * round * (round + 1) / 2);
    }
    window_close(&w);
}

/* With one fence between them, a third rank's get must see a put that is large and slow. */
CASE(active, a_fence_completes_puts_for_every_reader, .each_flavor = true)
{
    enum { SIZE = 400000 };
    window_t w = window_open(SIZE, NULL);
    int64_t *sent = allocate(SIZE);
    const size_t last = SIZE / 8 - 1;
    OK(oriel_win_fence(0, w.win));
    for (int round = 1; round <= 8; round++) {
        int64_t fetched = 0;
        sent[last] = round;
        if (rank == round % ranks)
            OK(oriel_put(sent, SIZE, ORIEL_BYTE, 0, byte_at(&w, 0, 0), SIZE, ORIEL_BYTE, w.win));
        OK(oriel_win_fence(0, w.win));
        get_word(&w, &fetched, 0, last);
        OK(oriel_win_fence(0, w.win));
        CHECK_EQ(fetched, round);
    }
    window_close(&w);
    free(sent);
}

static void open_fence(const window_t *w)
{
    OK(oriel_win_fence(ORIEL_MODE_NOPRECEDE, w->win));
}

static void close_fence(const window_t *w)
{
    OK(oriel_win_fence(ORIEL_MODE_NOSUCCEED, w->win));
}

static void open_post(const window_t *w)
{
    OK(oriel_win_post(&left, 1, 0, w->win));
    OK(oriel_win_start(&right, 1, 0, w->win));
}

static void close_post(const window_t *w)
{
    OK(oriel_win_complete(w->win));
    OK(oriel_win_wait(w->win));
}

static void open_late(void (*open)(const window_t *), void (*close)(const window_t *))
{
    enum { PUT, GOT, ADDED, BULK, WORDS = 2000 };
    static const int64_t bulk[WORDS - BULK] = {7};
    const int64_t seven = 7;
    window_t w = window_open(WORDS * sizeof(int64_t), NULL);
    for (int late = 0; late < 2; late++) {
        int64_t fetched = 0;
        if (rank == late)
            pause_ms(LATE_MS);
        w.words[PUT] = w.words[ADDED] = w.words[BULK] = w.words[GOT] = 100 + late;
        open(&w);
        put_word(&w, &seven, right, PUT);
        get_word(&w, &fetched, right, GOT);
        accumulate_word(&w, &seven, right, ADDED, ORIEL_SUM);
        OK(oriel_put(bulk, COUNT(bulk), ORIEL_INT64, right, word_at(&w, right, BULK), COUNT(bulk),
                     ORIEL_INT64, w.win));
        close(&w);
        CHECK_EQ(fetched, 100 + late);
        CHECK_BYTES(w.words, ((int64_t[]){7, 100 + late, 107 + late, 7}), 32);
    }
    window_close(&w);
}

CASE(active, nothing_touches_a_target_before_its_fence, .each_flavor = true)
{
    open_late(open_fence, close_fence);
}

CASE(active, nothing_touches_a_target_before_its_post, .each_flavor = true)
{
    open_late(open_post, close_post);
}

static size_t ranks_where(int *group, int other, bool other_is_origin, uint64_t round)
{
    size_t count = 0;
    for (int i = ranks - 1; i >= 0; i--) {
        uint64_t seed = round * 64 + (other_is_origin ? other * 8 + i : i * 8 + other);
        if (next_random(&seed) % 2)
            group[count++] = i;
    }
    return count;
}

/* Groups are unsorted, empty at times, and may hold the caller; some members get no operation. */
CASE(active, groups_change_from_epoch_to_epoch, .each_flavor = true)
{
    window_t w = window_open(ranks * sizeof(int64_t), NULL);
    for (int64_t round = 1; round <= 40; round++) {
        int origins[ranks];
        int targets[ranks];
        const size_t origin_count = ranks_where(origins, rank, false, round);
        const size_t target_count = ranks_where(targets, rank, true, round);
        const unsigned assertions = round % 5 == 0 ? ORIEL_MODE_NOCHECK : 0;
        check_note("round %d", (int)round);
        OK(oriel_win_post(origins, origin_count, assertions, w.win));
        if (assertions)
            barrier();
        OK(oriel_win_start(targets, target_count, assertions, w.win));
        for (size_t i = 0; i < target_count; i++)
            if ((round + rank) % 3)
                put_word(&w, &round, targets[i], rank);
        OK(oriel_win_complete(w.win));
        for (int done = 0; round % 2 && !done; sched_yield())
            OK(oriel_win_test(w.win, &done));
        if (round % 2 == 0)
            OK(oriel_win_wait(w.win));
        for (size_t i = 0; i < origin_count; i++)
            CHECK_EQ(w.words[origins[i]] == round, (round + origins[i]) % 3 != 0);
    }
    window_close(&w);
}

CASE(active, test_is_false_until_the_origin_completes, .each_flavor = true)
{
    window_t w = window_open(8, NULL);
    const int64_t sent = 5;
    int done = 1;
    open_post(&w);
    put_word(&w, &sent, right, 0);
    barrier();
    OK(oriel_win_test(w.win, &done));
    CHECK(!done);
    barrier();
    close_post(&w);
    CHECK_EQ(w.words[0], sent);
    window_close(&w);
}

/* An origin that only starts and completes may run many epochs ahead of its target. */
CASE(active, a_producer_never_overruns_its_consumer, .each_flavor = true, .min_ranks = 2)
{
    window_t w = window_open(8, NULL);
    for (int64_t round = 1; round <= 200; round++) {
        if (rank == 0) {
            OK(oriel_win_start(&right, 1, 0, w.win));
            if (round % 4)
                put_word(&w, &round, right, 0);
            OK(oriel_win_complete(w.win));
        } else if (rank == 1) {
            OK(oriel_win_post(&left, 1, 0, w.win));
            OK(oriel_win_wait(w.win));
            CHECK_EQ(w.words[0], round % 4 ? round : round - 1);
        }
    }
    window_close(&w);
}

CASE(active, the_kinds_of_epoch_follow_one_another, .each_flavor = true)
{
    const int64_t one = 1;
    window_t w = window_open(8, NULL);
    for (int round = 0; round < 10; round++) {
        OK(oriel_win_fence(0, w.win));
        accumulate_word(&w, &one, right, 0, ORIEL_SUM);
        OK(oriel_win_fence(0, w.win));
        OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, right, 0, w.win));
        CHECK_EQ(fetch_word(&w, 1, right, 0, ORIEL_SUM), 3 * round + 1);
        OK(oriel_win_unlock(right, w.win));
        barrier();
        open_post(&w);
        accumulate_word(&w, &one, right, 0, ORIEL_SUM);
        close_post(&w);
        CHECK_EQ(w.words[0], 3 * round + 3);
    }
    window_close(&w);
}

/* A put waits for its fence's message. Later, only a poll sends a get that follows another. */
CASE(active, a_request_after_a_fence_needs_no_flush, .each_flavor = true)
{
    window_t w = window_open(8, NULL);
    const int64_t sent = 5;
    int64_t fetched[2] = {0};
    oriel_request_t requests[2];
    open_fence(&w);
    put_word(&w, &sent, right, 0);
    close_fence(&w);
    OK(oriel_win_lock(ORIEL_LOCK_SHARED, right, ORIEL_MODE_NOCHECK, w.win));
    for (int i = 0; i < 2; i++)
        OK(oriel_rget(&fetched[i], 1, ORIEL_INT64, right, word_at(&w, right, 0), 1, ORIEL_INT64,
                      w.win, &requests[i]));
    for (int i = 0; i < 2; i++) {
        OK(oriel_request_wait(&requests[i]));
        CHECK_EQ(fetched[i], sent);
    }
    OK(oriel_win_unlock(right, w.win));
    window_close(&w);
}

/* Rank 1 is late. There are pointers only where all ranks are direct, and the model is unified. */
CASE(active, loads_through_a_pointer_follow_the_post_or_fence, .min_ranks = 2)
{
    const int origin = 0, target = 1;
    volatile int64_t *theirs;
    size_t size, unit;
    flavor = ORIEL_FLAVOR_ALLOCATE;
    window_t w = window_open(sizeof *theirs, NULL);
    OK(oriel_win_shared_query(w.win, target, &size, &unit, &theirs));
    if (rank == target) {
        pause_ms(20);
        w.words[0] = 1;
        OK(oriel_win_post(&origin, 1, 0, w.win));
        OK(oriel_win_wait(w.win));
        pause_ms(20);
        w.words[0] = 2;
    } else if (rank == origin) {
        OK(oriel_win_start(&target, 1, 0, w.win));
        CHECK(!theirs || *theirs == 1);
        OK(oriel_win_complete(w.win));
    }
    OK(oriel_win_fence(ORIEL_MODE_NOPRECEDE, w.win));
    CHECK(!theirs || *theirs == 2);
    OK(oriel_win_fence(ORIEL_MODE_NOSUCCEED, w.win));
    window_close(&w);
}

CASE(active, a_pointer_from_within_an_epoch_follows_its_post_or_fence, .min_ranks = 2)
{
    const int origin = 0, target = 1;
    flavor = ORIEL_FLAVOR_ALLOCATE;
    for (int fences = 0; fences < 2; fences++) {
        volatile int64_t *theirs;
        size_t size, unit;
        window_t w = window_open(sizeof *theirs, NULL);
        if (rank == target) {
            pause_ms(20);
            w.words[0] = 1;
        }
        if (fences)
            open_fence(&w);
        else if (rank < 2)
            OK((rank ? oriel_win_post : oriel_win_start)(rank ? &origin : &target, 1, 0, w.win));
        if (rank == origin) {
            OK(oriel_win_shared_query(w.win, target, &size, &unit, &theirs));
            CHECK(!theirs || *theirs == 1);
        }
        if (fences)
            close_fence(&w);
        else if (rank < 2)
            OK((rank ? oriel_win_wait : oriel_win_complete)(w.win));
        window_close(&w);
    }
}
