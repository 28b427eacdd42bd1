/* SPDX-License-Identifier: BSD-3-Clause */
/* Large operations on the direct path, which go forwards, backwards or past the caches. */
#include "clock.h"
#include "support/reference.h"
#include "support/window.h"

#include <stdlib.h>
#include <string.h>

enum { SIZE = 2 << 20, TURNS = 2 };
enum call { PUT, GET, ACCUMULATE, FETCH, CALLS };

/* In elements. */
struct shape {
    size_t blocks, length;
    ptrdiff_t stride;
};

/* So every put that is timed seems slow. */
static bool target_seems_distant;

static oriel_status_t issue(enum call call, const void *origin, void *result, size_t count,
                            oriel_type_t element, ptrdiff_t at, oriel_type_t type, oriel_op_t op,
                            oriel_win_t win)
{
    switch (call) {
    case PUT:
        return oriel_put(origin, count, element, right, at, 1, type, win);
    case GET:
        return oriel_get(result, count, element, right, at, 1, type, win);
    case ACCUMULATE:
        return oriel_accumulate(origin, count, element, right, at, 1, type, op, win);
    default:
        return oriel_get_accumulate(origin, count, element, result, count, element, right, at, 1,
                                    type, op, win);
    }
}

/* All ranks do the same, so each knows what its own memory must hold. */
static void check_shape(const window_t *w, const reference_t *element, struct shape shape)
{
    const size_t extent = element->extent, count = shape.blocks * shape.length;
    const size_t first = 3 + (shape.stride < 0 ? (shape.blocks - 1) * -shape.stride : 0);
    char *origin = allocate(SIZE), *result = allocate(SIZE), *old = allocate(SIZE);
    char *expected = allocate(SIZE);
    oriel_type_t type;
    OK(oriel_type_vector(shape.blocks, shape.length, shape.stride * (ptrdiff_t)extent,
                         element->type, &type));
    for (int i = 0; i < CALLS * TURNS; i++) {
        const enum call call = i / TURNS;
        const oriel_op_t op =
            call != PUT && reference_allows(element, ORIEL_SUM) ? ORIEL_SUM : ORIEL_REPLACE;
        reference_invent(element, origin, count, 2 * i + 1);
        reference_invent(element, expected, SIZE / extent, 2 * i + 2);
        memcpy(w->bytes, expected, SIZE);
        window_settle(w);
        if (target_seems_distant)
            clock_step(1000000);
        OK(issue(call, origin, result, count, element->type, byte_at(w, right, first * extent),
                 type, op, w->win));
        clock_resume();
        OK(oriel_win_flush(right, w->win));
        window_settle(w);
        for (size_t block = 0; block < shape.blocks; block++) {
            char *there = expected + (first + block * shape.stride) * extent;
            const size_t packed = block * shape.length * extent;
            memcpy(old + packed, there, shape.length * extent);
            if (call != GET)
                reference_combine(element, there, origin + packed, shape.length, op);
        }
        CHECK(reference_equal(element, w->bytes, expected, SIZE / extent));
        if (call == GET || call == FETCH)
            CHECK(reference_equal(element, result, old, count));
    }
    OK(oriel_type_free(&type));
    free(origin), free(result), free(old), free(expected);
}

static void check_shapes(void)
{
    static const struct shape shapes[] = {
        {1, 1 << 15, 0},   {1, 49153, 0}, {4097, 1, 3}, {701, 67, 70},  {701, 67, -70},
        {3, 17000, 17001}, {1025, 1, 3},  {65, 67, 70}, {65, 67, -140}, {3, 1700, 4501},
        {1, 513, 0},       {1, 1025, 0},  {9, 65, 66},
    };
    flavor = ORIEL_FLAVOR_ALLOCATE;
    window_t w = window_open_locked(SIZE, NULL);
    for (const reference_t *element = references; element < references + REFERENCE_TYPES; element++)
        if (element->type == ORIEL_INT64 || element->type == ORIEL_DOUBLE_COMPLEX)
            for (size_t i = 0; i < COUNT(shapes); i++)
                check_shape(&w, element, shapes[i]);
    window_close_locked(&w);
}

CASE(sweeps, every_element_is_touched_once_either_way)
{
    check_shapes();
}

CASE(sweeps, puts_to_a_distant_target_arrive_whole)
{
    target_seems_distant = true;
    check_shapes();
    target_seems_distant = false;
}

/* In a shared window, a put may come from the very bytes that it changes. */
CASE(sweeps, puts_to_a_distant_target_may_overlap_their_source, .min_ranks = 2)
{
    enum { MOVED = SIZE / 2, SHIFT = 1001 };
    char *theirs, *expected = allocate(SIZE), *data = new_pattern(SIZE, 1);
    size_t size, unit;
    flavor = ORIEL_FLAVOR_SHARED;
    window_t w = window_open_locked(SIZE, NULL);
    OK(oriel_win_shared_query(w.win, right, &size, &unit, &theirs));
    memcpy(expected, data, SIZE);
    memmove(expected + SHIFT, expected, MOVED);
    for (int i = 0; i < 8; i++) {
        clock_step(1000000);
        OK(oriel_put(data, SIZE, ORIEL_BYTE, right, 0, SIZE, ORIEL_BYTE, w.win));
        OK(oriel_put(theirs, MOVED, ORIEL_BYTE, right, SHIFT, MOVED, ORIEL_BYTE, w.win));
        clock_resume();
        CHECK_BYTES(theirs, expected, SIZE);
    }
    window_close_locked(&w);
    free(expected), free(data);
}

/* MPI leaves these undefined. They must still not change from one call to the next. */
CASE(sweeps, overlaps_give_the_same_bytes_every_time)
{
    enum { MOVED = SIZE / 2, SHIFT = 1001, BLOCK = 1000, BLOCKS = MOVED / BLOCK };
    flavor = ORIEL_FLAVOR_ALLOCATE;
    window_t w = window_open_locked(SIZE, NULL);
    char *expected = allocate(SIZE), *data = new_pattern(MOVED, 2);
    for (int i = 0; i < 2 * TURNS; i++) {
        const size_t from = i < TURNS ? 0 : SHIFT, into = SHIFT - from;
        fill_pattern(w.bytes, SIZE, 1);
        memcpy(expected, w.bytes, SIZE);
        memmove(expected + into, expected + from, MOVED);
        OK(oriel_put(w.bytes + from, MOVED, ORIEL_BYTE, rank, into, MOVED, ORIEL_BYTE, w.win));
        OK(oriel_win_flush(rank, w.win));
        CHECK_BYTES(w.bytes, expected, SIZE);
    }
    for (int i = 0; i < 2 * TURNS; i++) {
        const size_t blocks = i < TURNS ? BLOCKS : BLOCKS / 16;
        oriel_type_t piled;
        OK(oriel_type_vector(blocks, BLOCK, 0, ORIEL_BYTE, &piled));
        OK(oriel_put(data, blocks * BLOCK, ORIEL_BYTE, rank, 0, 1, piled, w.win));
        OK(oriel_win_flush(rank, w.win));
        CHECK_BYTES(w.bytes, data + (blocks - 1) * BLOCK, BLOCK);
        OK(oriel_type_free(&piled));
    }
    window_close_locked(&w);
    free(expected), free(data);
}
