/* SPDX-License-Identifier: BSD-3-Clause */
/* The copy and reduction kernels, at the lengths and alignments that trouble vector loops. */
#include "type/crumbs.h"

#include "support/reference.h"

#include <criterion/criterion.h>

enum { BLOCKS = 3, LONGEST = 131, ROOM = (BLOCKS * (LONGEST + 1) + 1) * LARGEST_EXTENT };

static void try_kernel(const reference_t *type, oriel_op_t op, size_t count)
{
    static unsigned char into[ROOM], from[ROOM], expected[ROOM];
    const struct element *element = &elements[(uintptr_t)type->type];
    /* Pairs with gaps reach a kernel one to a block. */
    const size_t length = element->span == element->extent ? count : 1;
    const size_t stride = (length + 1) * type->extent;
    const size_t all = BLOCKS * (length + 1);
    const size_t skew = count % 7;
    reference_invent(type, into + skew, all, count);
    reference_invent(type, from, all, ~count);
    memcpy(expected, into, ROOM);
    for (size_t i = 0; i < BLOCKS; i++)
        reference_combine(type, expected + skew + i * stride, from + i * stride, length, op);
    element->kernels[op].strided(side_at(into + skew, stride), side_at(from, stride),
                                 length * element->span, BLOCKS);
    cr_assert(reference_equal(type, into + skew, expected + skew, all), "%s, operation %d, %zu",
              type->name, op, count);
}

/*
 * The first and the last crumb are the same block. Unless `are_alike`, the second is shorter.
 * What is fetched takes the operands' place.
 */
static void try_list(const reference_t *type, oriel_op_t op, size_t count, bool are_alike,
                     bool fetches)
{
    static unsigned char into[ROOM], from[ROOM], expected[ROOM], old[ROOM];
    const struct element *element = &elements[(uintptr_t)type->type];
    const size_t length = element->span == element->extent ? count : 1;
    const size_t stride = (length + 1) * type->extent, all = BLOCKS * (length + 1),
                 skew = count % 7;
    crumb_offset there[BLOCKS] = {(int32_t)stride, 0, (int32_t)stride}, here[BLOCKS];
    crumb_size sizes[BLOCKS];
    reference_invent(type, into + skew, all, count);
    reference_invent(type, from, all, ~count);
    memcpy(expected, into, ROOM);
    memcpy(old, from, ROOM);
    for (size_t i = 0; i < BLOCKS; i++) {
        const size_t its_length = i == 1 && !are_alike ? (length + 1) / 2 : length;
        here[i] = (int32_t)(i * stride), sizes[i] = (uint16_t)(its_length * element->span);
        if (fetches)
            memcpy(old + here[i], expected + skew + there[i], sizes[i]);
        reference_combine(type, expected + skew + there[i], from + here[i], its_length, op);
    }
    const struct crumbs crumbs = {.count = BLOCKS,
                                  .each = are_alike ? sizes[0] : 0,
                                  .sizes = sizes,
                                  .there = {skew, there},
                                  .here = {(uintptr_t)from, here},
                                  .operands = {fetches ? (uintptr_t)from : 0, here}};
    element->kernels[op].listed((uintptr_t)into, &crumbs, fetches);
    cr_assert(reference_equal(type, into + skew, expected + skew, all) &&
                  reference_equal(type, from, old, all),
              "%s, operation %d, list of %zu", type->name, op, count);
}

Test(kernels, exist_where_mpi_allows_and_give_its_result)
{
    static const size_t counts[] = {1,  2,  3,  4,  7,  8,  9,  15,     16,
                                    17, 31, 32, 33, 63, 64, 65, LONGEST};
    for (const reference_t *type = references; type < references + REFERENCE_TYPES; type++)
        for (oriel_op_t op = 0; op <= ORIEL_REPLACE; op++) {
            const bool exists = elements[(uintptr_t)type->type].kernels[op].strided;
            cr_assert_eq(exists, reference_allows(type, op), "%s, operation %d", type->name, op);
            for (size_t i = 0; exists && i < COUNT(counts); i++) {
                try_kernel(type, op, counts[i]);
                for (int ways = 0; ways < 4; ways++)
                    try_list(type, op, counts[i], ways & 1, ways & 2);
            }
        }
}

Test(kernels, predefined_types_measure_what_c_says)
{
    for (const reference_t *type = references; type < references + REFERENCE_TYPES; type++) {
        oriel_type_attr_t attr = {.struct_size = sizeof attr};
        const uintptr_t number = (uintptr_t)type->type;
        cr_assert_eq(oriel_type_query(type->type, &attr), ORIEL_OK);
        cr_expect_eq(attr.extent, (ptrdiff_t)type->extent, "%s", type->name);
        cr_expect_eq(attr.size, type->value_bytes + type->index_bytes, "%s", type->name);
        cr_expect(number >= ELEMENTS_DENSE || dense_bytes[number] == type->extent, "%s",
                  type->name);
    }
}

Test(kernels, strided_copies_of_every_block_size_keep_to_their_blocks)
{
    enum { STRIDE = 1039, SIZE = 7 * STRIDE };
    unsigned char from[SIZE];
    fill_pattern(from, SIZE, 1);
    for (size_t bytes = 1; bytes < STRIDE; bytes++)
        for (size_t blocks = 1; blocks <= 6; blocks++) {
            unsigned char into[SIZE] = {0}, expected[SIZE] = {0};
            for (size_t i = 0; i < blocks; i++)
                memcpy(expected + (6 - i) * STRIDE, from + i * bytes, bytes);
            copy_blocks(side_at(into + SIZE - STRIDE, -STRIDE), side_at(from, bytes), bytes,
                        blocks);
            cr_assert_arr_eq(into, expected, SIZE, "%zu blocks of %zu", blocks, bytes);
        }
}

/* Some processors have a loop of their own for these. */
Test(kernels, copies_into_a_column_of_whole_pages_keep_to_their_blocks)
{
    enum { STRIDE = 4096, BLOCKS = 70, MOST = 130 };
    static unsigned char from[BLOCKS * MOST], into[BLOCKS + 1][STRIDE],
        expected[BLOCKS + 1][STRIDE];
    for (size_t bytes = 1; bytes <= MOST; bytes++) {
        fill_pattern(from, sizeof from, bytes);
        for (size_t i = 0; i < BLOCKS; i++)
            memcpy(expected[i], from + i * bytes, bytes);
        copy_blocks(side_at(into, STRIDE), side_at(from, bytes), bytes, BLOCKS);
        cr_assert(!memcmp(into, expected, sizeof into), "blocks of %zu", bytes);
    }
}

Test(kernels, small_copies_of_every_size_may_overlap)
{
    enum { MOST = 70 };
    unsigned char memory[3 * MOST], expected[3 * MOST];
    for (size_t bytes = 0; bytes <= MOST; bytes++)
        for (size_t into = 0; into <= 2 * (size_t)MOST; into++) {
            fill_pattern(memory, sizeof memory, bytes);
            memcpy(expected, memory, sizeof memory);
            memmove(expected + into, expected + MOST, bytes);
            copy_bytes(memory + into, memory + MOST, bytes);
            cr_assert_arr_eq(memory, expected, sizeof memory, "%zu bytes to %zu", bytes, into);
        }
}

Test(kernels, large_copies_are_right_at_every_distance_within_a_page)
{
    enum { PAGE = 4096, HALF = 40 * PAGE };
    static const size_t sizes[] = {2048, 2049, 4096 + 127, 128 * 1024 + 1};
    static unsigned char memory[2 * HALF], expected[2 * HALF];
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        for (size_t shift = 0; shift < 70; shift++)
            for (size_t apart = 0; apart <= HALF; apart += HALF) {
                const size_t from = shift % 5, into = from + apart + shift;
                fill_pattern(memory, sizeof memory, 1);
                memcpy(expected, memory, sizeof memory);
                memmove(expected + into, expected + from, sizes[i]);
                copy_bytes(memory + into, memory + from, sizes[i]);
                cr_assert_arr_eq(memory, expected, sizeof memory, "%zu bytes, %zu apart", sizes[i],
                                 apart + shift);
            }
}

Test(kernels, copies_past_the_caches_are_right_wherever_they_start_and_end)
{
    enum { ROOM = 7 * CACHE_LINE };
    static _Alignas(CACHE_LINE) char from[ROOM], into[ROOM], expected[ROOM];
    fill_pattern(from, ROOM, 1);
    for (size_t start = 0; start <= CACHE_LINE; start++)
        for (size_t bytes = 0; bytes <= (size_t)4 * CACHE_LINE; bytes++) {
            fill_pattern(into, ROOM, 2);
            memcpy(expected, into, ROOM);
            memcpy(expected + start, from + bytes % 7, bytes);
            copy_past_caches(side_at(into + start, 0), side_at(from + bytes % 7, 0), bytes, 1);
            cr_assert_arr_eq(into, expected, ROOM, "%zu bytes at %zu", bytes, start);
        }
}
