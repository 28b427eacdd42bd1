/* SPDX-License-Identifier: BSD-3-Clause */
/* Copies by the kernel between the ranks of a host: their order, and when they are refused. */
#include "copies.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = 1 << 20, BLOCK = 40000 };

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
