/* SPDX-License-Identifier: BSD-3-Clause */
/* Boxes move what a plain walk does, also where blocks overlap. */
#include "type/box.h"

#include "support/check.h"
#include "support/ranks.h"

#include <criterion/criterion.h>

enum { FACTORS = 5, REACH = 1 << 16, ROOM = 1 << 20 };

static uint64_t seed = 1;
static size_t piece_cost = 1;

static ptrdiff_t draw(ptrdiff_t below)
{
    return (ptrdiff_t)(next_random(&seed) % (uint64_t)below);
}

/* Nested vectors of bytes with these counts. Some steps are dense, backward, or too short. */
static oriel_type_t nest_of(const size_t counts[FACTORS])
{
    oriel_type_t type = ORIEL_BYTE, inner;
    ptrdiff_t span = 1;
    for (size_t i = 0; i < FACTORS; i++) {
        const ptrdiff_t step = draw(8) ? span + draw(2) : draw(span);
        OK(oriel_type_vector(counts[i], 1, i && !draw(4) ? -step : step, inner = type, &type));
        OK(oriel_type_free(&inner));
        span += step * (ptrdiff_t)(counts[i] - 1);
    }
    return type;
}

/* For each byte of one side: where its last visit was on another, and a sum over all visits. */
struct trace {
    size_t end;
    struct {
        uint32_t last, sum;
    } bytes[ROOM];
};

static void trace_piece(struct trace traces[SIDES], struct piece piece)
{
    for (; piece.blocks; piece_skip(&piece, 1))
        for (size_t byte = 0; byte < piece.bytes; byte++)
            for (int side = 0; side < SIDES; side++) {
                const size_t here = piece.side[side].at + byte;
                const uint32_t there = (uint32_t)(piece.side[(side + 1) % SIDES].at + byte);
                CHECK(here < ROOM);
                traces[side].end = MAX(traces[side].end, here + 1);
                traces[side].bytes[here].last = there;
                traces[side].bytes[here].sum += there * there + 1;
            }
}

/* The number of pieces, or 0 if the layouts make no box. Frees them. */
static size_t check_box(oriel_type_t types[SIDES], size_t count)
{
    static struct trace walked[SIDES], counted[SIDES];
    struct cursor cursors[SIDES];
    struct nest nests[SIDES];
    struct box box;
    size_t pieces = 0;
    bool nested = true;
    for (int side = 0; side < SIDES; side++) {
        cursor_start(&cursors[side], REACH, count, types[side], VIEW_BYTES);
        nested &= nest_read(&nests[side], REACH, count, types[side], VIEW_BYTES);
    }
    if (nested && box_start(&box, (struct nest *[]){&nests[0], &nests[1], &nests[2]}, piece_cost)) {
        do
            trace_piece(counted, box.piece), pieces++;
        while (box_next(&box));
        for (struct piece piece;
             walk_next((struct cursor *[]){&cursors[0], &cursors[1], &cursors[2]}, &piece);)
            trace_piece(walked, piece);
        for (int side = 0; side < SIDES; side++)
            cr_assert(!memcmp(&walked[side], &counted[side],
                              offsetof(struct trace, bytes[walked[side].end])),
                      "the seed has come to %zu", (size_t)seed);
    }
    for (int side = 0; side < SIDES; side++)
        OK(oriel_type_free(&types[side]));
    return pieces;
}

Test(boxes, give_what_a_walk_gives)
{
    size_t boxes = 0;
    for (int round = 0; round < 3000; round++) {
        size_t counts[FACTORS];
        oriel_type_t types[SIDES];
        for (size_t i = 0; i < FACTORS; i++)
            counts[i] = (size_t[]){1, 1, 2, 2, 3, 4, 8}[draw(i % 2 ? 7 : 6)];
        for (int side = 0; side < SIDES; side++) {
            types[side] = nest_of(counts);
            const ptrdiff_t a = draw(FACTORS), b = draw(2) ? a : draw(FACTORS);
            const size_t moved = counts[a];
            counts[a] = counts[b], counts[b] = moved;
        }
        boxes += check_box(types, 1 + (size_t)draw(2)) > 1;
    }
    cr_expect_gt(boxes, 500);
}

/* Three loops over pairs of bytes, whose steps grow in any order, and may be powers of two. */
static oriel_type_t array_of(const size_t counts[3])
{
    ptrdiff_t steps[3], span = 2;
    const ptrdiff_t first = draw(3), turn = 1 + draw(2);
    for (ptrdiff_t done = 0, i = first; done < 3; done++, i = (i + turn) % 3) {
        steps[i] = draw(2) ? span + draw(2) : (ptrdiff_t)1 << (64 - __builtin_clzl(span));
        span = steps[i] * (ptrdiff_t)counts[i];
    }
    oriel_type_t type, inner;
    OK(oriel_type_contiguous(2, ORIEL_BYTE, &type));
    for (size_t i = 0; i < 3; i++) {
        OK(oriel_type_vector(counts[i], 1, steps[i], inner = type, &type));
        OK(oriel_type_free(&inner));
    }
    return type;
}

Test(boxes, long_ones_give_what_a_walk_gives)
{
    for (int round = 0; round < 300; round++) {
        size_t counts[3];
        oriel_type_t types[SIDES];
        const ptrdiff_t longest = draw(3);
        for (ptrdiff_t i = 0; i < 3; i++)
            counts[i] = (size_t)(i == longest ? 25 + draw(400) : 2 + draw(10));
        for (int side = 0; side < SIDES; side++)
            types[side] = array_of(counts);
        piece_cost = round % 2 ? 1 : 4;
        cr_expect_gt(check_box(types, 1), 0);
    }
}

static size_t pieces_of_face(size_t planes, size_t rows, size_t bytes)
{
    oriel_type_t types[SIDES];
    for (size_t side = 0; side < SIDES; side++)
        OK(oriel_type_subarray(3, (size_t[]){planes, rows + 1, bytes + 1 + side},
                               (size_t[]){planes, rows, bytes}, (size_t[]){0, 1, side},
                               ORIEL_ORDER_C, ORIEL_BYTE, &types[side]));
    return check_box(types, 1);
}

Test(boxes, a_thin_face_runs_along_its_longer_edge)
{
    cr_expect_eq(pieces_of_face(40, 2, 300), 2);
    cr_expect_eq(pieces_of_face(2, 40, 300), 2);
    cr_expect_eq(pieces_of_face(40, RUN_LEAST, CACHE_LINE), 40);
    cr_expect_eq(pieces_of_face(40, RUN_LEAST, 16), RUN_LEAST);
    cr_expect_eq(pieces_of_face(200, 64, 8), 200);
}

Test(boxes, a_long_edge_goes_in_strips_unless_its_blocks_are_large)
{
    cr_expect_eq(pieces_of_face(TILE_COPIES, 3, 17), 3);
    cr_expect_eq(pieces_of_face(TILE_COPIES + 1, 3, 17), 2 * 3);
    cr_expect_eq(pieces_of_face(3 * (size_t)TILE_COPIES, 3, 17), 3 * 3);
    cr_expect_eq(pieces_of_face(TILE_COPIES + 1, 2, 300), TILE_COPIES + 1);
}

/* Rows of three words, `stride` bytes apart on every side. */
static size_t pieces_of_rows(size_t rows, ptrdiff_t stride)
{
    oriel_type_t types[SIDES], row;
    OK(oriel_type_vector(3, 8, 16, ORIEL_BYTE, &row));
    for (int side = 0; side < SIDES; side++)
        OK(oriel_type_vector(rows, 1, stride, row, &types[side]));
    OK(oriel_type_free(&row));
    return check_box(types, 1);
}

Test(boxes, strips_are_short_where_the_stride_has_a_large_power_of_two)
{
    cr_expect_eq(pieces_of_rows(101, 520), 3);
    cr_expect_eq(pieces_of_rows(101, 512), 11 * 3);
    cr_expect_eq(pieces_of_rows(101, -512), 11 * 3);
    cr_expect_eq(pieces_of_rows(30, 512), 3);
    piece_cost = 4;
    cr_expect_eq(pieces_of_rows(101, 512), 3 * 3);
}

Test(boxes, short_rows_that_overlap_are_left_to_a_walk)
{
    cr_expect_eq(pieces_of_rows(101, 24), 0);
}

/* One side goes down columns of 8 bytes, and the others are packed. */
static size_t pieces_of_transposition(int side, size_t rows, ptrdiff_t row_step, size_t columns,
                                      ptrdiff_t column_step)
{
    oriel_type_t types[SIDES], column;
    OK(oriel_type_vector(rows, 8, row_step, ORIEL_BYTE, &column));
    for (int i = 0; i < SIDES; i++)
        OK(i == side ? oriel_type_vector(columns, 1, column_step, column, &types[i])
                     : oriel_type_contiguous(rows * columns * 8, ORIEL_BYTE, &types[i]));
    OK(oriel_type_free(&column));
    return check_box(types, 1);
}

Test(boxes, a_transposition_that_would_thrash_a_cache_goes_in_strips_unless_it_overlaps)
{
    const size_t rows = 128;
    for (int side = 0; side < SIDES; side++) {
        cr_expect_eq(pieces_of_transposition(side, rows, 4096, 10, 8), 16 * 10);
        cr_expect_eq(pieces_of_transposition(side, rows, 4096, 10, -8), 16 * 10);
        cr_expect_eq(pieces_of_transposition(side, rows + 1, 4096, 10, 8), 17 * 10);
        cr_expect_eq(pieces_of_transposition(side, rows, 4096, 512, 8), 16 * 512);
        cr_expect_eq(pieces_of_transposition(side, rows, 4096, 513, 8), 513);
        cr_expect_eq(pieces_of_transposition(side, rows, 4096, 10, 7), 10);
        cr_expect_eq(pieces_of_transposition(side, rows, 4096, 10, CACHE_LINE), 10);
        cr_expect_eq(pieces_of_transposition(side, rows, 4104, 10, 8), 10);
    }
}

Test(boxes, a_transposition_runs_along_its_rows_where_those_spare_the_cache)
{
    for (int side = 0; side < SIDES; side++)
        cr_expect_eq(pieces_of_transposition(side, 101, 4096, 200, 8), 101);
}
