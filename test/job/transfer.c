/* SPDX-License-Identifier: BSD-3-Clause */
/* Contiguous puts and gets, and their requests. */
#include "support/reference.h"
#include "support/window.h"

#include <stdlib.h>
#include <string.h>

/* Around the sizes where the paths change their method. */
static const size_t sizes[] = {0,   1,    3,    4,    8,    9,     63,    255,    256,
                               257, 1000, 4097, 8100, 8129, 65400, 65537, 300001, 2500003};

CASE(transfer, every_size_arrives_and_comes_back, .each_flavor = true)
{
    enum { GUARD = 13 };
    for (size_t i = 0; i < COUNT(sizes); i++) {
        const size_t size = sizes[i];
        check_note("%zu bytes", size);
        window_t w = window_open_locked(size + 2 * (size_t)GUARD, NULL);
        unsigned char *sent = new_pattern(size, size + rank);
        unsigned char *expected = allocate(w.size);
        unsigned char *fetched = allocate(w.size);
        const ptrdiff_t at = byte_at(&w, right, GUARD);

        OK(oriel_put(sent, size, ORIEL_BYTE, right, at, size, ORIEL_BYTE, w.win));
        OK(oriel_win_flush(right, w.win));
        window_settle(&w);
        fill_pattern(expected + GUARD, size, size + left);
        CHECK_BYTES(w.bytes, expected, w.size);

        OK(oriel_get(fetched + GUARD, size, ORIEL_BYTE, right, at, size, ORIEL_BYTE, w.win));
        OK(oriel_win_flush_local(right, w.win));
        memcpy(expected + GUARD, sent, size);
        CHECK_BYTES(fetched, expected, w.size);

        window_close_locked(&w);
        free(sent);
        free(expected);
        free(fetched);
    }
}

/* Puts blocks of growing sizes with one flush, and gets them back in shrinking ones. */
static void check_burst(size_t least, size_t step, size_t count)
{
    const size_t most = least + (count - 1) * step, total = count * (least + most) / 2;
    window_t w = window_open_locked(total, NULL);
    char *sent = new_pattern(total, rank), *fetched = allocate(total);
    for (size_t size = least, at = 0; at < total; at += size, size += step)
        OK(oriel_put(sent + at, size, ORIEL_BYTE, right, byte_at(&w, right, at), size, ORIEL_BYTE,
                     w.win));
    OK(oriel_win_flush(right, w.win));
    for (size_t size = most, at = 0; at < total; at += size, size -= step)
        OK(oriel_get(fetched + at, size, ORIEL_BYTE, right, byte_at(&w, right, at), size,
                     ORIEL_BYTE, w.win));
    OK(oriel_win_flush(right, w.win));
    CHECK_BYTES(fetched, sent, total);
    window_settle(&w);
    fill_pattern(sent, total, left);
    CHECK_BYTES(w.bytes, sent, total);
    window_close_locked(&w);
    free(sent), free(fetched);
}

/* They fill batches and replies to every level, and fetch more than one batch may. */
CASE(transfer, bursts_of_small_and_medium_sizes_arrive_and_come_back, .each_flavor = true)
{
    check_burst(1, 1, 3200);
    check_burst(30000, 301, 64);
}

/* The accumulate keeps the get in its batch. The sizes pass the limits of a ring and a fragment. */
CASE(transfer, single_messages_of_a_few_pages_arrive_and_come_back, .each_flavor = true)
{
    enum { LEAST = 2000, MOST = 17600, SKEWS = 64 };
    window_t w = window_open_locked(MOST + SKEWS, NULL);
    char *sent = allocate(w.size), *fetched = allocate(w.size), *expected = allocate(w.size);
    const size_t step = window_has_ucp_atomics(&w) ? MOST - LEAST : 20;
    for (size_t size = LEAST; size <= MOST; size += step) {
        const size_t skew = size / 20 % SKEWS;
        const ptrdiff_t at = byte_at(&w, right, size / 3 % SKEWS & ~3U);
        check_note("%zu bytes", size);
        fill_pattern(sent, w.size, size);
        memcpy(expected + skew, sent + skew, size);
        OK(oriel_accumulate(sent + skew, size / 4, ORIEL_INT32, right, at, size / 4, ORIEL_INT32,
                            ORIEL_REPLACE, w.win));
        OK(oriel_win_order(right, w.win));
        OK(oriel_get(fetched + skew, size, ORIEL_BYTE, right, at, size, ORIEL_BYTE, w.win));
        OK(oriel_win_flush(right, w.win));
        CHECK_BYTES(fetched, expected, w.size);
    }
    window_close_locked(&w);
    free(sent), free(fetched), free(expected);
}

CASE(transfer, every_type_moves_without_its_gaps, .each_flavor = true)
{
    enum { ELEMENTS = 5, SIZE = ELEMENTS * LARGEST_EXTENT };
    window_t w = window_open_locked(SIZE, NULL);
    for (const reference_t *t = references; t < references + REFERENCE_TYPES; t++) {
        unsigned char sent[SIZE];
        unsigned char expected[SIZE] = {0};
        unsigned char fetched[SIZE] = {0};
        check_note("%s", t->name);
        fill_pattern(sent, SIZE, 1);
        for (size_t i = 0; i < ELEMENTS * t->extent; i++)
            expected[i] = reference_is_gap(t, i) ? 0 : sent[i];
        memset(w.bytes, 0, SIZE);
        window_settle(&w);

        const ptrdiff_t at = byte_at(&w, right, 0);
        OK(oriel_put(sent, ELEMENTS, t->type, right, at, ELEMENTS, t->type, w.win));
        OK(oriel_win_flush(right, w.win));
        window_settle(&w);
        CHECK_BYTES(w.bytes, expected, SIZE);

        memcpy(w.bytes, sent, SIZE);
        window_settle(&w);
        OK(oriel_get(fetched, ELEMENTS, t->type, right, at, ELEMENTS, t->type, w.win));
        OK(oriel_win_flush(right, w.win));
        CHECK_BYTES(fetched, expected, SIZE);
        barrier();
    }
    window_close_locked(&w);
}

CASE(transfer, a_flood_between_all_ranks_loses_nothing, .each_flavor = true)
{
    const size_t each = 6000 / ranks;
    const size_t words = each * ranks;
    window_t w = window_open_locked(words * 8, NULL);
    int64_t *sent = allocate(w.size);
    int64_t *fetched = allocate(w.size);
    for (size_t i = 0; i < words; i++) {
        sent[i] = (int64_t)(i * ranks + rank);
        put_word(&w, &sent[i], (int)(i % ranks), i / ranks + rank * each);
    }
    OK(oriel_win_flush_all(w.win));
    window_settle(&w);
    for (size_t i = 0; i < words; i++) {
        CHECK_EQ(w.words[i], (i % each * ranks + rank) * ranks + i / each);
        get_word(&w, &fetched[i], (int)(i % ranks), i / ranks + rank * each);
    }
    OK(oriel_win_flush_local_all(w.win));
    CHECK_BYTES(fetched, sent, w.size);
    window_close_locked(&w);
    free(sent);
    free(fetched);
}

CASE(transfer, the_receiving_side_may_be_larger, .each_flavor = true)
{
    window_t w = window_open_locked(32, NULL);
    const int64_t sent[4] = {1, 2, 3, 4};
    int64_t fetched[4] = {-1, -1, -1, -1};
    OK(oriel_put(sent, 2, ORIEL_INT64, right, word_at(&w, right, 0), 4, ORIEL_INT64, w.win));
    OK(oriel_win_flush(right, w.win));
    OK(oriel_get(fetched, 4, ORIEL_INT64, right, word_at(&w, right, 0), 3, ORIEL_INT64, w.win));
    OK(oriel_win_flush(right, w.win));
    CHECK_BYTES(fetched, ((int64_t[]){1, 2, 0, -1}), sizeof fetched);
    window_close_locked(&w);
}

CASE(transfer, local_completion_frees_the_buffer, .each_flavor = true)
{
    enum { BLOCKS = 12, BLOCK = 100000 };
    window_t w = window_open_locked((size_t)BLOCKS * BLOCK, NULL);
    unsigned char *buffer = allocate(BLOCK);
    for (size_t i = 0; i < BLOCKS; i++) {
        const ptrdiff_t at = byte_at(&w, right, i * BLOCK);
        oriel_request_t request = NULL;
        fill_pattern(buffer, BLOCK, i);
        if (i % 4 == 0)
            OK(oriel_rput(buffer, BLOCK, ORIEL_BYTE, right, at, BLOCK, ORIEL_BYTE, w.win,
                          &request));
        else
            OK(oriel_put(buffer, BLOCK, ORIEL_BYTE, right, at, BLOCK, ORIEL_BYTE, w.win));
        if (i % 4 == 1)
            OK(oriel_win_flush_local(right, w.win));
        else if (i % 4 == 2)
            OK(oriel_win_flush_local_all(w.win));
        else if (i % 4 == 3)
            OK(oriel_win_rflush_local(right, w.win, &request));
        OK(oriel_request_wait(&request));
        memset(buffer, 0xee, BLOCK);
    }
    OK(oriel_win_flush(right, w.win));
    window_settle(&w);
    for (size_t i = 0; i < BLOCKS; i++) {
        check_note("block %zu", i);
        fill_pattern(buffer, BLOCK, i);
        CHECK_BYTES(w.bytes + i * BLOCK, buffer, BLOCK);
    }
    window_close_locked(&w);
    free(buffer);
}

enum { REQUESTS = 300 };

typedef struct {
    window_t w;
    oriel_request_t requests[REQUESTS];
    int64_t fetched[REQUESTS];
} gets_t;

/* Request i fetches the value i + 1. */
static void start_gets(gets_t *gets)
{
    *gets = (gets_t){.w = window_open_locked(sizeof gets->fetched, NULL)};
    for (int i = 0; i < REQUESTS; i++)
        gets->w.words[i] = i + 1;
    window_settle(&gets->w);
    for (int i = 0; i < REQUESTS; i++)
        OK(oriel_rget(&gets->fetched[i], 1, ORIEL_INT64, i % ranks, word_at(&gets->w, i % ranks, i),
                      1, ORIEL_INT64, gets->w.win, &gets->requests[i]));
}

CASE(transfer, requests_end_in_any_order_by_wait_test_or_peek, .each_flavor = true)
{
    gets_t gets;
    start_gets(&gets);
    for (int i = REQUESTS - 1; i >= 0; i--) {
        int done = 0;
        while (i % 3 == 0 && !done)
            OK(oriel_request_test(&gets.requests[i], &done));
        while (i % 3 == 1 && !done) {
            oriel_progress();
            OK(oriel_request_peek(&gets.requests[i], &done));
        }
        if (i % 3 == 2)
            OK(oriel_request_wait(&gets.requests[i]));
        CHECK(gets.requests[i] == NULL);
        CHECK_EQ(gets.fetched[i], i + 1);
    }
    window_close_locked(&gets.w);
}

CASE(transfer, requests_outlive_their_window_and_operations_their_requests, .each_flavor = true)
{
    gets_t gets;
    start_gets(&gets);
    for (int i = 0; i < REQUESTS; i += 2) {
        OK(oriel_request_free(&gets.requests[i]));
        CHECK(gets.requests[i] == NULL);
    }
    window_close_locked(&gets.w);
    for (int i = 0; i < REQUESTS; i++) {
        CHECK_EQ(gets.fetched[i], i + 1);
        OK(oriel_request_wait(&gets.requests[i]));
    }
}
