/* SPDX-License-Identifier: BSD-3-Clause */
/* Copies by the kernel between the ranks of a host: their order, and when they are refused. */
#include "copies.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = 1 << 20 };

CASE(references, data_arrives_or_the_flush_says_that_it_has_not, .min_ranks = 2)
{
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = window_open_locked(BYTES, NULL);
    void *data = allocate(BYTES);
    check_there_and_back(&w, data, 10);
    const bool by_reference = system_allows_copies();
    refusal = EFAULT;
    barrier();
    for (int put = 0; rank == 0 && put < 2; put++) {
        if (by_reference)
            REFUSED(move(&w, put, data), ORIEL_ERR_TRANSPORT, "could not be read");
        else
            OK(move(&w, put, data));
    }
    barrier();
    refusal = 0;
    barrier();
    check_there_and_back(&w, data, 20);
    window_close_locked(&w);
    free(data);
}

CASE(references, ranks_send_one_another_memory_that_cannot_be_pinned, .min_ranks = 2)
{
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = window_open_locked(BYTES, NULL);
    char *data = allocate(BYTES), *expected = allocate(BYTES);
    unpinnable = true;
    for (int i = 0; i < 20; i++) {
        fill_pattern(data, BYTES, i * ranks + rank);
        fill_pattern(expected, BYTES, i * ranks + left);
        barrier();
        OK(move(&w, true, data));
        window_settle(&w);
        CHECK_BYTES(w.bytes, expected, BYTES);
    }
    barrier();
    unpinnable = false;
    window_close_locked(&w);
    free(data), free(expected);
}

/* Both ways, since the side that lies just after the other may be copied by way of a stop. */
CASE(references, buffers_may_lie_anywhere_in_their_pages, .min_ranks = 2)
{
    enum { PAGE = 4096 };
    static const size_t sizes[] = {MEDIUM, 300001, BYTES};
    static const int distances[] = {-63, -16, -1, 0, 1, 16, 63, 64};
    flavor = ORIEL_FLAVOR_CREATE;
    char *room = allocate(BYTES + 2 * PAGE);
    for (size_t i = 0; i < COUNT(sizes); i++) {
        window_t w = window_open_locked(sizes[i], NULL);
        uintptr_t windows[ranks];
        OK(oriel_team_allgather(&w.bytes, windows, sizeof *windows, world));
        for (size_t j = 0; rank == 0 && j < COUNT(distances); j++) {
            char *data = room + (windows[right] + distances[j] - (uintptr_t)room) % PAGE;
            char *expected = new_pattern(w.size + 1, j);
            check_note("%zu bytes, %d after the window", w.size, distances[j]);
            OK(move(&w, true, memcpy(data, expected, w.size + 1)));
            OK(move(&w, false, memset(data, 0, w.size)));
            CHECK_BYTES(data, expected, w.size + 1);
            free(expected);
        }
        window_close_locked(&w);
    }
    free(room);
}

CASE(references, an_origin_that_copies_by_itself_keeps_the_order_and_may_be_refused, .min_ranks = 2)
{
    char *data = allocate(MEDIUM), *sent = new_pattern(MEDIUM, 1);
    window_t w = open_in_reach(ORIEL_FLAVOR_CREATE, data);
    if (rank == 0) {
        const int64_t early = 7;
        put_word(&w, &early, right, 0);
        OK(oriel_win_order(right, w.win));
        OK(move(&w, true, sent));
        OK(move(&w, false, data));
        CHECK_BYTES(data, sent, MEDIUM);
        refusal = EFAULT;
    }
    check_there_and_back(&w, data, 200);
    refusal = 0;
    window_close_locked(&w);
    free(data), free(sent);
}

CASE(references, a_burst_goes_by_the_kernel_but_only_the_start_of_one_that_fits_a_ring,
     .min_ranks = 2)
{
    enum { BURST = 6 };
    char *data = allocate(MEDIUM), *sent = new_pattern(MEDIUM, 1);
    window_t w = open_in_reach(ORIEL_FLAVOR_CREATE, data);
    const long copies = system_allows_copies();
    for (int round = 0; rank == 0 && round < 2; round++) {
        small_copies = medium_copies = 0;
        for (int i = 0; i < BURST; i++)
            start(&w, false, data);
        OK(oriel_win_flush(right, w.win));
        for (ptrdiff_t at = 0; at < BURST * SMALL; at += SMALL)
            OK(oriel_put(sent + at, SMALL, ORIEL_BYTE, right, at, SMALL, ORIEL_BYTE, w.win));
        OK(oriel_win_flush(right, w.win));
        CHECK_EQ(medium_copies, BURST * copies);
        CHECK_EQ(small_copies, 4 * copies);
    }
    window_settle(&w);
    if (rank == 1)
        CHECK_BYTES(w.bytes, sent, (size_t)BURST * SMALL);
    window_close_locked(&w);
    free(data), free(sent);
}

/* Races begin in the middle of these. Which way a burst starts depends on the machine. */
CASE(references, a_burst_that_the_kernel_begins_it_also_ends, .min_ranks = 2)
{
    enum { BURST = 7 };
    char *data = allocate(MEDIUM);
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

CASE(references, messages_get_a_try_and_after_a_late_one_the_kernel_copies_again, .min_ranks = 2)
{
    char *data = allocate(MEDIUM);
    window_t w = open_in_reach(ORIEL_FLAVOR_CREATE, data);
    const bool copies = system_allows_copies() && rank == 0;
    for (long tries = 0, by_kernel = copies; by_kernel; tries++) {
        CHECK(tries < 100);
        medium_copies = 0;
        start(&w, true, data);
        by_kernel = medium_copies;
        pause_ms(by_kernel ? 0 : 20);
        OK(oriel_win_flush(right, w.win));
    }
    for (int i = 0; i < 50; i++)
        check_there_and_back(&w, data, 3 * i);
    if (copies)
        CHECK_EQ(medium_copies, 50 * 6);
    window_close_locked(&w);
    free(data);
}

/* Which way each operation takes depends on the machine. */
CASE(references, messages_and_the_kernel_may_take_turns, .min_ranks = 2)
{
    char *data = allocate(MEDIUM);
    window_t w = open_in_reach(ORIEL_FLAVOR_DYNAMIC, data);
    for (int i = 0; i < 200; i++)
        check_there_and_back(&w, data, 3 * i);
    window_close_locked(&w);
    free(data);
}

/* Whether either rank had the kernel copy for this operation of rank 0's. */
static bool goes_by_kernel(const window_t *w, bool put, char *data)
{
    large_copies = 0;
    barrier();
    if (rank == 0)
        OK(move(w, put, data));
    barrier();
    return sum_over_ranks(large_copies);
}

CASE(references, large_data_gets_a_try_in_fragments_and_arrives_either_way, .min_ranks = 2)
{
    flavor = ORIEL_FLAVOR_CREATE;
    char *data = allocate(BYTES), *sent = allocate(BYTES);
    for (int put = 0; put < 2; put++) {
        window_t w = window_open_locked(BYTES, NULL);
        check_there_and_back(&w, data, 1);
        int by_kernel = 0;
        for (bool goes_on = true; goes_on; by_kernel += goes_on) {
            CHECK(by_kernel < 100);
            fill_pattern(sent, BYTES, 10 + by_kernel);
            if (rank == !put)
                memcpy(put ? data : (char *)w.bytes, sent, BYTES);
            window_settle(&w);
            goes_on = goes_by_kernel(&w, put, data);
            window_settle(&w);
            if (rank == put)
                CHECK_BYTES(put ? (char *)w.bytes : data, sent, BYTES);
        }
        CHECK_EQ(by_kernel > 50, system_allows_copies());
        window_close_locked(&w);
    }
    free(data), free(sent);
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
CASE(references, a_burst_of_gets_has_its_try_in_fragments_as_a_whole, .min_ranks = 2)
{
    flavor = ORIEL_FLAVOR_CREATE;
    char *data = allocate(BYTES);
    bool by_kernel = true;
    for (int windows = 0; by_kernel; windows++) {
        CHECK(windows < 5);
        window_t w = window_open_locked(BYTES, NULL);
        check_there_and_back(&w, data, 1);
        for (int round = 0; round < 100 && by_kernel; round++)
            by_kernel = burst_goes_by_kernel(&w, data, 10 + round);
        window_close_locked(&w);
    }
    free(data);
}

/* The race is under way at one size, but knows nothing yet of a size that no other case uses. */
CASE(references, the_kernel_is_timed_anew_for_each_size, .min_ranks = 2)
{
    enum { OTHER = 9000, LAPS = 32 };
    char *data = allocate(OTHER);
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = window_open_locked(OTHER, NULL);
    const bool copies = system_allows_copies() && rank == 0;
    for (int i = 0; rank == 0 && i < 200; i++)
        OK(completed(oriel_put(data, MEDIUM, ORIEL_BYTE, right, 0, MEDIUM, ORIEL_BYTE, w.win), &w));
    large_copies = 0;
    for (int i = 0; copies && i < LAPS; i++)
        OK(move(&w, true, data));
    CHECK_EQ(large_copies, copies ? LAPS : 0);
    window_close_locked(&w);
    free(data);
}

enum { BLOCK = 40000 };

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

/* A reference would be followed only later. */
CASE(references, under_a_lock_an_origin_copies_its_gets_and_first_put_at_once, .min_ranks = 2)
{
    flavor = ORIEL_FLAVOR_CREATE;
    char *data = allocate(BLOCK);
    window_t w = window_open(BLOCK, NULL);
    const long copies = system_allows_copies();
    for (int round = 0; rank == 0 && round < 10; round++) {
        OK(oriel_win_lock(ORIEL_LOCK_SHARED, right, 0, w.win));
        large_bytes = 0;
        for (long done = 1; done <= (round % 2 ? 3 : 1); done++) {
            start(&w, round % 2 == 0, data);
            CHECK(round < 6 || large_bytes == done * BLOCK * copies); /* the first bring a view */
        }
        OK(oriel_win_unlock(right, w.win));
    }
    window_close(&w);
    free(data);
}

CASE(references, an_exchange_between_fences_gets_a_try_in_fragments, .min_ranks = 2)
{
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = window_open(8 * (size_t)BLOCK, NULL);
    const bool copies = system_allows_copies();
    OK(oriel_win_fence(0, w.win));
    exchange(&w, 10); /* opens the rings */
    CHECK_EQ(exchange(&w, 10) == 0, copies);
    for (int tries = 0; !exchange(&w, 100); tries++)
        CHECK(tries < 20);
    window_close(&w);
}

CASE(references, a_detach_stops_an_origin_that_copies_by_itself, .min_ranks = 2)
{
    char *data = allocate(MEDIUM), *before = allocate(MEDIUM);
    window_t w = open_in_reach(ORIEL_FLAVOR_DYNAMIC, data);
    OK(oriel_win_detach(w.win, w.bytes));
    memcpy(before, w.bytes, MEDIUM);
    fill_pattern(data, MEDIUM, 1000);
    barrier();
    REFUSED(move(&w, true, data), ORIEL_ERR_RANGE, "attached");
    barrier();
    CHECK_BYTES(w.bytes, before, MEDIUM);
    OK(oriel_win_attach(w.win, w.bytes, w.size));
    window_close_locked(&w);
    free(data), free(before);
}
