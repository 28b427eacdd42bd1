/* SPDX-License-Identifier: BSD-3-Clause */
/* The choice between the kernel's copies and messages within a host. */
#include "clock.h"
#include "copies.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BYTES = 1 << 20, BLOCK = 40000 };

/* Collective. Otherwise the next window might join a race that messages lead. */
static void make_messages_lose(void)
{
    char *data = new_pattern(SMALL, 0);
    if (rank == 1) /* no race is run against a target that seems to compute */
        clock_run_ahead();
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = window_open_locked(SMALL, NULL);
    for (int i = 0; i < 8; i++) {
        small_copies = 0;
        start(&w, true, data);
        pause_ms(small_copies ? 0 : 10);
        OK(oriel_win_flush(right, w.win));
    }
    window_close_locked(&w);
    free(data);
}

static window_t open_before_a_race(size_t bytes)
{
    make_messages_lose();
    return window_open_locked(bytes, NULL);
}

/* Races begin in the middle of these. Which way a burst starts depends on the machine. */
CASE(race, a_burst_that_the_kernel_begins_it_also_ends, .min_ranks = 2)
{
    enum { BURST = 7 };
    char *data = allocate(MEDIUM);
    make_messages_lose();
    window_t w = open_in_reach(ORIEL_FLAVOR_CREATE, data);
    for (int round = 0; rank == 0 && round < 400; round++) {
        medium_copies = 0;
        start(&w, round % 2, data);
        const bool by_kernel = medium_copies;
        for (int i = 1; i < BURST; i++)
            start(&w, round % 2, data);
        CHECK(!by_kernel || medium_copies == BURST);
        OK(oriel_win_flush(right, w.win));
    }
    window_close_locked(&w);
    free(data);
}

/* Which way each operation takes depends on the machine. */
CASE(race, messages_and_the_kernel_may_take_turns, .min_ranks = 2)
{
    char *data = allocate(MEDIUM);
    make_messages_lose();
    window_t w = open_in_reach(ORIEL_FLAVOR_DYNAMIC, data);
    for (int i = 0; i < 200; i++)
        check_there_and_back(&w, data, 3 * i);
    window_close_locked(&w);
    free(data);
}

/* Whether either rank had the kernel copy for this burst of rank 0's. */
static bool goes_by_kernel(const window_t *w, bool put, char *data, int operations)
{
    large_copies = 0;
    barrier();
    for (int i = 0; rank == 0 && i < operations; i++)
        start(w, put, data);
    OK(oriel_win_flush(right, w->win));
    barrier();
    return sum_over_ranks(large_copies);
}

/* The same with new data, which must arrive. */
static bool arrives_by_kernel(const window_t *w, bool put, char *data, int operations, int seed)
{
    char *sent = new_pattern(w->size, seed);
    if (rank == !put)
        memcpy(put ? data : (char *)w->bytes, sent, w->size);
    window_settle(w);
    const bool by_kernel = goes_by_kernel(w, put, data, operations);
    window_settle(w);
    if (rank == put)
        CHECK_BYTES(put ? (char *)w->bytes : data, sent, w->size);
    free(sent);
    return by_kernel;
}

CASE(race, large_data_gets_a_try_in_fragments_and_arrives_either_way, .min_ranks = 2)
{
    char *data = allocate(BYTES);
    for (int put = 0; put < 2; put++) {
        window_t w = open_before_a_race(BYTES);
        check_there_and_back(&w, data, 1);
        int by_kernel = 0;
        for (bool goes_on = true; goes_on; by_kernel += goes_on) {
            CHECK(by_kernel < 100);
            goes_on = arrives_by_kernel(&w, put, data, 1, 10 + by_kernel);
        }
        CHECK_EQ(by_kernel > 50, system_allows_copies());
        window_close_locked(&w);
    }
    free(data);
}

/* The origin copies one block in each turn, but 64 in the last three before the race. */
CASE(race, a_long_burst_of_medium_blocks_goes_on_by_message, .min_ranks = 2)
{
    char *data = allocate(MEDIUM);
    for (int put = 0; put < 2; put++) {
        make_messages_lose();
        window_t w = open_in_reach(ORIEL_FLAVOR_CREATE, data);
        const bool copies = system_allows_copies();
        medium_copies = 0;
        for (long count = 0; rank == 0 && medium_copies == count; count++) {
            CHECK(count < 260);
            start(&w, put, data);
        }
        CHECK_EQ(sum_over_ranks(medium_copies) > 128, copies);
        window_close_locked(&w);
    }
    free(data);
}

CASE(race, a_stream_of_references_gets_a_try_in_fragments_without_a_flush, .min_ranks = 2)
{
    enum { STREAM = 100 };
    char *data = allocate(BYTES);
    for (int put = 0; put < 2; put++) {
        window_t w = open_before_a_race(BYTES);
        check_there_and_back(&w, data, 1);
        large_bytes = 0;
        (void)arrives_by_kernel(&w, put, data, STREAM, 9);
        const int64_t by_kernel = sum_over_ranks(large_bytes) / BYTES;
        CHECK(by_kernel < STREAM);
        CHECK_EQ(by_kernel > 50, system_allows_copies());
        window_close_locked(&w);
    }
    free(data);
}

/* Whether the kernel copies most of a burst of gets. */
static bool burst_goes_by_kernel(const window_t *w, char *data, uint64_t seed)
{
    enum { PARTS = 16, PART = BYTES / PARTS };
    char *sent = new_pattern(BYTES, seed);
    memcpy(w->bytes, sent, BYTES);
    large_copies = 0;
    window_settle(w);
    for (size_t at = 0; rank == 0 && at < BYTES; at += PART)
        OK(oriel_get(data + at, PART, ORIEL_BYTE, right, byte_at(w, right, at), PART, ORIEL_BYTE,
                     w->win));
    OK(oriel_win_flush(right, w->win));
    if (rank == 0)
        CHECK_BYTES(data, sent, BYTES);
    free(sent);
    barrier();
    return sum_over_ranks(large_copies) > PARTS / 2;
}

/* A rank that loses its core may lose the race in mid-burst; each window runs a new one. */
CASE(race, a_burst_of_gets_has_its_try_in_fragments_as_a_whole, .min_ranks = 2)
{
    char *data = allocate(BYTES);
    bool by_kernel = true;
    for (int windows = 0; by_kernel; windows++) {
        CHECK(windows < 5);
        window_t w = open_before_a_race(BYTES);
        check_there_and_back(&w, data, 1);
        for (int round = 0; round < 100 && by_kernel; round++)
            by_kernel = burst_goes_by_kernel(&w, data, 10 + round);
        window_close_locked(&w);
    }
    free(data);
}

/* Puts a burst to the neighbour, fence after fence. Gives the bytes that no kernel has copied. */
static int64_t exchange(const window_t *w, int rounds)
{
    const size_t half = w->size / 2;
    char *sent = allocate(half), *expected = allocate(half);
    large_bytes = 0;
    barrier();
    for (int round = 0; round < rounds; round++) {
        const size_t at = round % 2 * half;
        fill_pattern(sent, half, (uint64_t)round * ranks + rank);
        fill_pattern(expected, half, (uint64_t)round * ranks + left);
        for (size_t done = 0; done < half; done += BLOCK)
            OK(oriel_put(sent + done, BLOCK, ORIEL_BYTE, right, (ptrdiff_t)(at + done), BLOCK,
                         ORIEL_BYTE, w->win));
        OK(oriel_win_fence(0, w->win));
        CHECK_BYTES(w->bytes + at, expected, half);
    }
    free(sent), free(expected);
    barrier();
    return sum_over_ranks((int64_t)half * rounds - large_bytes);
}

CASE(race, an_exchange_between_fences_gets_a_try_in_fragments, .min_ranks = 2)
{
    make_messages_lose();
    window_t w = window_open(8 * (size_t)BLOCK, NULL);
    const bool copies = system_allows_copies();
    OK(oriel_win_fence(0, w.win));
    exchange(&w, 8); /* opens the rings */
    CHECK_EQ(exchange(&w, 6) == 0, copies);
    for (int tries = 0; !exchange(&w, 100); tries++)
        CHECK(tries < 20);
    window_close(&w);
}

/* Counts multiples of 67 ms, the shortest tick for a rest of 61 slow copies. */
static int64_t ticks(void)
{
    struct timespec now;
    CHECK_EQ(clock_gettime(CLOCK_MONOTONIC, &now), 0);
    return (now.tv_sec * 1000000000 + now.tv_nsec) >> 26;
}

/* Puts until one goes by message, and flushes that one late. Gives the kernel's copies. */
static long lose_a_race(const window_t *w, char *data, bool has_rested)
{
    int64_t recent[4] = {0}; /* a tick ends the rest three copies before the try */
    large_copies = 0;
    for (long count = 0;; count++) {
        const int64_t before = ticks();
        start(w, true, data);
        const bool tries = large_copies == count;
        CHECK(!tries || !has_rested || recent[count % COUNT(recent)] < before);
        recent[count % COUNT(recent)] = before;
        pause_ms(tries ? 100 : 0);
        OK(oriel_win_flush(right, w->win));
        if (tries)
            return count;
    }
}

/*
 * No other case uses this size, so the kernel's usual time is that of slow copies. Its last part
 * waits in a batch, so only the flush asks for an answer.
 */
CASE(race, rests_grow_with_each_loss_and_end_at_a_tick_of_the_hosts_clock, .min_ranks = 2)
{
    enum { OWN_SIZE = 20001, SHORT_REST = 400 };
    char *data = allocate(OWN_SIZE);
    window_t w = open_before_a_race(OWN_SIZE);
    if (system_allows_copies() && rank == 0) {
        copy_delay_ms = 1;
        large_copies = 0;
        for (int tries = 0; !large_copies; tries++) {
            CHECK(tries < 100);
            OK(move(&w, true, data));
        }
        CHECK(lose_a_race(&w, data, false) < 100);
        CHECK(lose_a_race(&w, data, true) < SHORT_REST);
        for (int losses = 2; lose_a_race(&w, data, true) < SHORT_REST; losses++)
            CHECK(losses < 10);
        copy_delay_ms = 0;
    }
    window_close_locked(&w);
    free(data);
}

/* Collective. Sends bursts until one goes the other way, and gives how many it has sent. */
static int count_bursts(const window_t *w, char *data, bool by_kernel)
{
    int count = 1;
    for (; goes_by_kernel(w, true, data, 3) == by_kernel; count++)
        CHECK(count < 10000);
    return count;
}

/* Each try slows the kernel down further: under a sanitizer, messages take milliseconds too. */
static int delay_for(int tries)
{
    return tries < 3 ? 1 << 2 * tries : 32;
}

/*
 * Messages beat slow copies, but a stall may end their race, or cut some bursts in two. If every
 * untimed put took a turn, a heat would have under half of its bursts.
 */
CASE(race, a_burst_takes_one_turn_whether_it_is_timed_or_not, .min_ranks = 2)
{
    enum { OWN_SIZE = 140000, SHORT_HEAT = 16, LONG_HEAT = 256 };
    if (!system_allows_copies())
        return;
    char *data = new_pattern(OWN_SIZE, 0);
    for (int tries = 0, heat = 0; heat != SHORT_HEAT && heat <= LONG_HEAT / 2; tries++) {
        CHECK(tries < 10);
        window_t w = open_before_a_race(OWN_SIZE);
        copy_delay_ms = delay_for(tries);
        count_bursts(&w, data, true);
        heat = count_bursts(&w, data, false);
        window_close_locked(&w);
        copy_delay_ms = 0;
    }
    free(data);
}

/* Collective. Gives the kernel's bursts in a new window, before the first by message. */
static int count_first_bursts(size_t bytes)
{
    char *data = new_pattern(bytes, 0);
    window_t w = window_open_locked(bytes, NULL);
    const int count = count_bursts(&w, data, true) - 1;
    window_close_locked(&w);
    free(data);
    return count;
}

/* A stall may end the race between two windows, so there are sizes for several tries. */
CASE(race, a_new_window_joins_one_that_messages_lead_but_first_times_a_new_size, .min_ranks = 2)
{
    enum { KNOWN = 140000, SIZE_LAPS = 3 };
    static const size_t own_sizes[] = {300000, 600000, 2200000};
    make_messages_lose();
    if (!system_allows_copies())
        return;
    copy_delay_ms = delay_for(0);
    CHECK(count_first_bursts(KNOWN) > 50 / 3); /* before a race, each put takes a turn */
    for (int tries = 0; count_first_bursts(KNOWN) > 0; tries++) {
        CHECK(tries < 10);
        copy_delay_ms = delay_for(tries + 1);
    }
    for (size_t i = 0; count_first_bursts(own_sizes[i]) != SIZE_LAPS; i++)
        CHECK(i + 1 < COUNT(own_sizes));
    copy_delay_ms = 0;
}

/* A stall may end the race, and a rest then takes up to half of these rounds. */
CASE(race, a_new_size_is_timed_though_messages_of_another_come_between, .min_ranks = 2)
{
    enum { KNOWN = 20001, OWN_SIZE = 9000, ROUNDS = 400 };
    char *data = new_pattern(KNOWN, 0);
    window_t w = open_before_a_race(KNOWN);
    if (system_allows_copies() && rank == 0) {
        copy_delay_ms = delay_for(2);
        for (int i = 0; i < 100; i++)
            OK(move(&w, true, data));
        for (int round = 0; !round || large_copies; round++) {
            CHECK(round < ROUNDS);
            OK(move(&w, true, data));
            large_copies = 0;
            OK(completed(
                oriel_put(data, OWN_SIZE, ORIEL_BYTE, right, 0, OWN_SIZE, ORIEL_BYTE, w.win), &w));
        }
        copy_delay_ms = 0;
    }
    window_close_locked(&w);
    free(data);
}
