/* SPDX-License-Identifier: BSD-3-Clause */
/* Layout constructors, and the walk over them. */
#include "type/walk.h"

#include "support/samples.h"

#include <criterion/criterion.h>
#include <malloc.h>

/* Checks size, lower bound, extent, true lower bound and true extent, and frees the layout. */
#define MEASURES(type, ...) measures(__LINE__, type, (ptrdiff_t[]){__VA_ARGS__})

static void measures(int line, oriel_type_t type, const ptrdiff_t *expected)
{
    oriel_type_attr_t a = {.struct_size = sizeof a};
    OK(oriel_type_query(type, &a));
    const ptrdiff_t actual[] = {(ptrdiff_t)a.size, a.lower_bound, a.extent, a.true_lower_bound,
                                a.true_extent};
    for (size_t i = 0; i < COUNT(actual); i++)
        cr_expect_eq(actual[i], expected[i], "line %d: measure %zu is %td", line, i, actual[i]);
    OK(oriel_type_free(&type));
}

Test(layouts, have_the_bounds_that_mpi_gives_them)
{
    oriel_type_t type, padded;
    OK(oriel_type_vector(3, 2, 20, ORIEL_INT32, &type));
    MEASURES(type, 24, 0, 48, 0, 48);
    OK(oriel_type_vector(3, 2, -20, ORIEL_INT32, &type));
    MEASURES(type, 24, -40, 48, -40, 48);
    OK(oriel_type_vector(0, 2, 20, ORIEL_INT32, &type));
    MEASURES(type, 0, 0, 0, 0, 0);
    OK(oriel_type_indexed(3, (size_t[]){1, 0, 2}, (ptrdiff_t[]){40, -99, 8}, ORIEL_INT32, &type));
    MEASURES(type, 12, 8, 36, 8, 36);
    OK(oriel_type_subarray(2, (size_t[]){4, 6}, (size_t[]){2, 3}, (size_t[]){1, 2}, ORIEL_ORDER_C,
                           ORIEL_INT16, &type));
    MEASURES(type, 12, 0, 48, 16, 18);
    OK(oriel_type_contiguous(2, ORIEL_DOUBLE_INT, &type));
    MEASURES(type, 24, 0, 32, 0, 28);

    OK(oriel_type_resized(ORIEL_INT32, -3, 9, &padded));
    OK(oriel_type_contiguous(2, padded, &type));
    MEASURES(type, 8, -3, 18, 0, 13);
    /* Bounds that were set outrank the data of a neighbour. */
    OK(oriel_type_struct(2, (size_t[]){1, 1}, (ptrdiff_t[]){100, 0},
                         (oriel_type_t[]){ORIEL_DOUBLE, padded}, &type));
    MEASURES(type, 12, -3, 9, 0, 108);
    /* Neighbours of one type are measured together, but for those that are empty. */
    OK(oriel_type_struct(
        5, (size_t[]){2, 0, 1, 1, 3}, (ptrdiff_t[]){40, 999, -8, 70, 0},
        (oriel_type_t[]){ORIEL_INT32, ORIEL_INT32, ORIEL_INT32, ORIEL_INT16, ORIEL_INT32}, &type));
    MEASURES(type, 26, -8, 80, -8, 80);
    MEASURES(padded, 4, -3, 9, 0, 4);
}

Test(layouts, a_regular_one_costs_its_description_and_may_pass_4_gib)
{
    const ptrdiff_t n = 100000;
    oriel_type_t type;
    const struct mallinfo2 before = mallinfo2();
    OK(oriel_type_subarray(3, (size_t[]){n, n, n}, (size_t[]){n - 1, n - 1, 1}, (size_t[]){1, 1, 0},
                           ORIEL_ORDER_C, ORIEL_BYTE, &type));
    const struct mallinfo2 after = mallinfo2();
    cr_expect_lt(after.uordblks + after.hblkhd, before.uordblks + before.hblkhd + 4096);
    MEASURES(type, (n - 1) * (n - 1), 0, n * n * n, n * n + n, n * n * n - n * n - 2 * n + 1);
}

Test(layouts, what_cannot_be_built_is_refused)
{
    oriel_type_t type = NULL;
    const size_t four[] = {4}, two[] = {2}, three[] = {3};
    REFUSED(oriel_type_contiguous(SIZE_MAX / 4, ORIEL_DOUBLE, &type), ORIEL_ERR_COUNT, "63 bits");
    REFUSED(oriel_type_vector(4, 1, PTRDIFF_MAX / 2, ORIEL_BYTE, &type), ORIEL_ERR_COUNT,
            "63 bits");
    REFUSED(oriel_type_resized(ORIEL_BYTE, 1, PTRDIFF_MAX, &type), ORIEL_ERR_COUNT, "63 bits");
    REFUSED(oriel_type_contiguous(1, NULL, &type), ORIEL_ERR_TYPE, "predefined");
    REFUSED(oriel_type_contiguous(1, ORIEL_BYTE, NULL), ORIEL_ERR_ARG, "NULL");
    REFUSED(oriel_type_indexed(1, two, NULL, ORIEL_BYTE, &type), ORIEL_ERR_ARG, "NULL");
    REFUSED(oriel_type_subarray(1, four, two, three, ORIEL_ORDER_C, ORIEL_BYTE, &type),
            ORIEL_ERR_ARG, "2 elements from index 3.* 4");
    REFUSED(oriel_type_subarray(1, four, two, two, 7, ORIEL_BYTE, &type), ORIEL_ERR_ARG, "FORTRAN");
    cr_expect_null(type);
}

/* Each level is the one below and then a byte, so none merges, and the lowest is too long to
 * unroll. */
Test(layouts, the_deepest_one_can_be_walked_and_a_deeper_one_is_refused)
{
    enum { WORDS = 20 * SAMPLE_UNIT };
    sample_t lowest = sample_make(SAMPLE_SHUFFLED, WORDS);
    oriel_type_t type, deeper;
    size_t levels = 1;
    OK(oriel_type_contiguous(1, lowest.type, &type));
    sample_free(&lowest);
    while (oriel_type_struct(2, (size_t[]){1, 1}, (ptrdiff_t[]){2, 0},
                             (oriel_type_t[]){type, ORIEL_BYTE}, &deeper) == ORIEL_OK) {
        OK(oriel_type_free(&type));
        type = deeper;
        cr_assert_leq(++levels, ORIEL_TYPE_MAX_DEPTH);
    }
    cr_expect_eq(levels, ORIEL_TYPE_MAX_DEPTH, "%s", oriel_last_error());
    struct cursor cursor;
    struct piece piece;
    size_t bytes = 0;
    cursor_start(&cursor, 0, 3, type, VIEW_BYTES);
    while (walk_next((struct cursor *[SIDES]){&cursor}, &piece))
        bytes += piece.bytes * piece.blocks;
    cr_expect_eq(bytes, 3 * (sizeof(int64_t[WORDS]) + levels - 1));
    OK(oriel_type_free(&type));
}

struct tour {
    sample_t samples[SIDES];
    struct cursor cursors[SIDES];
    size_t word;
};

static uintptr_t base_of(int side)
{
    return (uintptr_t)side * 4096;
}

/* Sides with the same sample share their layout, as in most programs. */
static void tour_start(struct tour *tour)
{
    const sample_t *samples = tour->samples;
    tour->word = 0;
    for (int side = 0; side < SIDES; side++) {
        const struct oriel_type *type = NULL;
        cr_assert_eq(
            type_resolve(samples[samples[side].name == samples->name ? 0 : side].type, &type),
            ORIEL_OK);
        cursor_start(&tour->cursors[side], base_of(side), samples[side].count, type, VIEW_BYTES);
    }
}

static struct tour tour_of(const size_t which[SIDES], size_t words)
{
    struct tour tour = {0};
    for (int side = 0; side < SIDES; side++)
        tour.samples[side] = sample_make(which[side], words);
    return tour;
}

static void tour_check(struct tour *tour, struct piece piece, int sides)
{
    for (; piece.blocks; piece_skip(&piece, 1))
        for (size_t at = 0; at < piece.bytes; at += 8, tour->word++)
            for (int side = 0; side < sides; side++) {
                const sample_t *sample = &tour->samples[side];
                if (tour->word >= sample->words ||
                    (ptrdiff_t)(piece.side[side].at + at - base_of(side)) !=
                        8 * sample->places[tour->word])
                    cr_assert_fail("word %zu of %s", tour->word, sample->name);
            }
}

static void tour_end(struct tour *tour)
{
    cr_assert_eq(tour->word, tour->samples[0].words);
    for (int side = 0; side < SIDES; side++)
        sample_free(&tour->samples[side]);
}

/* Returns the number of pieces. */
static size_t check_walk(const size_t which[SIDES], size_t words)
{
    struct tour tour = tour_of(which, words);
    struct cursor *cursors = tour.cursors;
    struct piece piece;
    size_t pieces = 0;
    tour_start(&tour);
    for (; walk_next((struct cursor *[]){&cursors[0], &cursors[1], &cursors[2]}, &piece); pieces++)
        tour_check(&tour, piece, SIDES);
    tour_end(&tour);
    return pieces;
}

Test(layouts, any_three_are_walked_word_for_word)
{
    for (size_t i = 0; i < (size_t)SAMPLES * SAMPLES * SAMPLES; i++)
        check_walk((size_t[]){i % SAMPLES, i / SAMPLES % SAMPLES, i / SAMPLES / SAMPLES},
                   SAMPLE_UNIT * (1 + i % 3));
}

static void tour_check_tile(struct tour *tour, struct cursor **cursors, struct tile *tile,
                            int sides)
{
    const size_t start = tour->word, period = tile->left / 8;
    struct piece piece;
    for (size_t member = 0; tile_next(cursors, tile, &piece); member += piece.bytes / 8) {
        cr_assert_eq(piece.blocks, tile->copies);
        for (size_t copy = 0; piece.blocks; copy++, piece_skip(&piece, 1)) {
            tour->word = start + copy * period + member;
            tour_check(tour, piece_slice(&piece, 0, piece.bytes), sides);
        }
    }
    cr_assert_eq(tour->word, start + tile->copies * period);
}

static void tour_check_crumbs(struct tour *tour, const struct crumbs *crumbs,
                              struct walk_limits most)
{
    const struct piece span = crumbs_span(crumbs);
    size_t done = 0, low = SIZE_MAX, high = 0;
    for (size_t i = 0; i < crumbs->count; done += crumb_bytes(crumbs, i++)) {
        const struct piece piece = {
            crumb_bytes(crumbs, i), 1,
            .side = {{trail_at(crumbs->there, i, done), 0}, {trail_at(crumbs->here, i, done), 0}}};
        tour_check(tour, piece, 2);
        low = MIN(low, piece.side[0].at - span.side[0].at);
        high = MAX(high, piece.side[0].at - span.side[0].at + piece.bytes);
    }
    cr_assert(done == crumbs->bytes && done <= most.bytes && crumbs->count <= CRUMBS);
    cr_assert(low == 0 && high == span.bytes);
}

/* In words. */
struct shares {
    size_t tiles, handfuls, lists;
};

/* As an operation does, but with a piece after every `detour` steps, to start from anywhere. */
static struct shares check_tour(struct tour tour, int sides, size_t detour)
{
    struct cursor *cursors[SIDES] = {&tour.cursors[0], &tour.cursors[1],
                                     sides == SIDES ? &tour.cursors[2] : NULL};
    struct shares shares = {0};
    tour_start(&tour);
    for (size_t step = 1;; step++) {
        struct crumb_lists lists;
        struct crumbs crumbs;
        struct tile tile;
        struct piece piece;
        const struct walk_limits most = step % 5 ? LIMITS_BY_MESSAGE : LIMITS_DIRECT;
        if (step % detour && tile_start(cursors, most.block, &tile)) {
            shares.tiles += tile.copies * tile.left / 8;
            tour_check_tile(&tour, cursors, &tile, sides);
        } else if (step % detour && sides == 2 &&
                   walk_crumbs(cursors[0], cursors[1], most, &lists, &crumbs)) {
            *(crumbs.sizes == lists.sizes ? &shares.lists : &shares.handfuls) += crumbs.bytes / 8;
            tour_check_crumbs(&tour, &crumbs, most);
        } else if (walk_next(cursors, &piece)) {
            tour_check(&tour, piece, sides);
        } else {
            break;
        }
    }
    tour_end(&tour);
    return shares;
}

static struct shares check_fine_walk(const size_t which[SIDES], size_t words, int sides,
                                     size_t detour)
{
    return check_tour(tour_of(which, words), sides, detour);
}

Test(layouts, any_two_or_three_are_walked_in_tiles_crumbs_and_pieces_by_turns)
{
    for (size_t i = 0; i < (size_t)SAMPLES * SAMPLES; i++) {
        const size_t which[] = {i % SAMPLES, i / SAMPLES, i % 2 ? i % SAMPLES : 0};
        for (size_t detour = 2; detour < 20; detour *= 3)
            for (int sides = 2; sides <= SIDES; sides++) {
                check_fine_walk(which, SAMPLE_UNIT, sides, detour);
                check_fine_walk(which, 100 * (size_t)SAMPLE_UNIT, sides, detour);
            }
    }
}

Test(layouts, lists_and_structs_take_their_short_cuts_against_themselves_and_packed_data)
{
    const size_t words = 100 * (size_t)SAMPLE_UNIT, most = words * 9 / 10;
    for (size_t sides = 1; sides <= 3; sides++) {
#define SHARES(sample)                                                                             \
    check_fine_walk((size_t[]){sides & 1 ? (sample) : 0, sides & 2 ? (sample) : 0, 0}, words, 2,   \
                    SIZE_MAX)
        cr_expect_gt(SHARES(SAMPLE_SCATTERED).handfuls, most);
        cr_expect_gt(SHARES(SAMPLE_SHUFFLED).handfuls, most);
        cr_expect_gt(SHARES(SAMPLE_RAGGED).handfuls, words / 4);
        cr_expect_gt(SHARES(SAMPLE_RECORDS).tiles, most);
        cr_expect_gt(SHARES(SAMPLE_BOX).tiles, most);
        cr_expect_gt(SHARES(SAMPLE_CHOSEN_RECORDS).handfuls, most);
        cr_expect_gt(SHARES(SAMPLE_PAIRED_RECORDS).tiles, most);
        cr_expect_gt(SHARES(SAMPLE_SPACED_RECORDS).tiles, most);
        cr_expect_lt(SHARES(SAMPLE_ROWS_WITH_ENDS).lists, words / 10);
    }
    const size_t two_lists[] = {SAMPLE_SCATTERED, SAMPLE_SHUFFLED, 0};
    cr_expect_gt(check_fine_walk(two_lists, words, 2, SIZE_MAX).handfuls, most);
    const size_t structs_and_vector[] = {SAMPLE_RECORDS, SAMPLE_BACKWARDS, 0};
    cr_expect_gt(check_fine_walk(structs_and_vector, words, 2, SIZE_MAX).tiles, most);
    const size_t unlike_blocks[] = {SAMPLE_BOX, SAMPLE_DOZENS, 0};
    cr_expect_gt(check_fine_walk(unlike_blocks, words, 2, SIZE_MAX).tiles, most);
}

Test(layouts, a_list_of_structs_that_would_take_too_much_memory_unrolled_stays_nested)
{
    const size_t which[] = {SAMPLE_CHOSEN_RECORDS, 0, 0};
    cr_expect_eq(check_fine_walk(which, 40000 * (size_t)SAMPLE_UNIT, 2, SIZE_MAX).handfuls, 0);
}

/* Each vector has blocks of its length, at a stride that is `gap` longer, or backwards. */
static struct shares check_vectors(ptrdiff_t far, ptrdiff_t near, ptrdiff_t gap, size_t detour)
{
    const size_t words = (size_t)(200 * far * near);
    return check_tour((struct tour){.samples = {sample_of_vector("far", words, far, far + gap),
                                                sample_of_vector("near", words, near, -near - 2),
                                                sample_make(0, words)}},
                      2, detour);
}

Test(layouts, vectors_with_unlike_blocks_go_by_tiles_if_one_divides_the_other)
{
    static const ptrdiff_t lengths[] = {1, 2, 3, 4, 6, 7, 9, 32, 33};
    for (size_t far = 0; far < COUNT(lengths); far++)
        for (size_t near = 0; near < COUNT(lengths); near++)
            for (size_t detour = 2; detour < 20; detour *= 3)
                check_vectors(lengths[far], lengths[near], 1, detour);
    cr_expect_eq(check_vectors(2, 3, 800000, SIZE_MAX).tiles, 0);
    cr_expect_gt(check_vectors(2, 6, 1, SIZE_MAX).tiles, 200 * 2 * 6 * 9 / 10);
    const struct shares alike = check_vectors(3, 3, 1, SIZE_MAX);
    cr_expect_eq(alike.tiles + alike.handfuls, 0);
}

static enum clash clash_between(sample_t far, sample_t near)
{
    struct tour tour = {.samples = {far, near, sample_make(0, far.words)}};
    tour_start(&tour);
    const enum clash clash = cursors_clash(&tour.cursors[0], &tour.cursors[1]);
    for (int side = 0; side < SIDES; side++)
        sample_free(&tour.samples[side]);
    return clash;
}

Test(layouts, only_many_small_blocks_that_cut_one_another_clash)
{
    enum { WORDS = 100 * SAMPLE_UNIT };
#define VECTOR(length) sample_of_vector("blocks of " #length, WORDS, length, (length) + 1)
    cr_expect_eq(clash_between(VECTOR(6), VECTOR(4)), CLASH_OF_RUNS);
    cr_expect_eq(clash_between(VECTOR(1), VECTOR(8)), CLASH_OF_RUNS);
    cr_expect_eq(clash_between(VECTOR(4), VECTOR(8)), CLASH_NONE);
    cr_expect_eq(clash_between(VECTOR(3), VECTOR(3)), CLASH_NONE);
    cr_expect_eq(clash_between(VECTOR(3), VECTOR(100)), CLASH_NONE);
    cr_expect_eq(clash_between(VECTOR(3), sample_make(SAMPLE_SHUFFLED, WORDS)), CLASH_OF_SHAPES);
    cr_expect_eq(clash_between(VECTOR(3), sample_make(SAMPLE_CONTIGUOUS, WORDS)), CLASH_NONE);
}

Test(layouts, vectors_that_are_out_of_step_make_no_tile)
{
    struct tour tour = {.samples = {sample_of_vector("far", 400, 2, 3),
                                    sample_of_vector("near", 400, 4, 5), sample_make(0, 400)}};
    for (int ahead = 0; ahead <= 2; ahead++) {
        struct cursor *cursors[SIDES] = {&tour.cursors[0], &tour.cursors[1]};
        struct tile tile;
        tour_start(&tour);
        if (cursors[ahead])
            cursor_take(cursors[ahead], 8, 1);
        cr_expect_eq(tile_start(cursors, CRUMB_MOST, &tile), !cursors[ahead]);
    }
    for (int side = 0; side < SIDES; side++)
        sample_free(&tour.samples[side]);
}

Test(layouts, blocks_too_far_apart_for_a_list_keep_their_places)
{
    enum { BLOCKS = 200 };
    size_t lengths[BLOCKS];
    ptrdiff_t starts[BLOCKS];
    struct tour tour = {.samples = {{"far", .count = 1}, sample_make(0, 2 * (size_t)BLOCKS)}};
    ptrdiff_t *place = tour.samples[0].places = allocate(sizeof(ptrdiff_t[2 * BLOCKS]));
    for (ptrdiff_t i = 0; i < BLOCKS; i++) { /* every tenth lies at an edge of 32 bits, or beyond */
        lengths[i] = i % 2 ? 3 : 1;
        starts[i] = i % 10 < 9 ? 32 * i : (i % 20 == 9 ? 1 : -1) * (1L << 31) + 32 * (i - 9) - 8;
        for (size_t word = 0; word < lengths[i]; word++)
            *place++ = starts[i] / 8 + (ptrdiff_t)word;
    }
    tour.samples[0].words = 2 * (size_t)BLOCKS;
    OK(oriel_type_indexed(BLOCKS, lengths, starts, ORIEL_INT64, &tour.samples[0].type));
    cursor_start(&tour.cursors[0], base_of(0), 1, tour.samples[0].type, VIEW_BYTES);
    cursor_start(&tour.cursors[1], base_of(1), 2 * (size_t)BLOCKS, &predefined_types[ELEMENT_INT64],
                 VIEW_BYTES);
    struct crumb_lists lists;
    for (struct crumbs crumbs;
         walk_crumbs(&tour.cursors[0], &tour.cursors[1], LIMITS_BY_MESSAGE, &lists, &crumbs);)
        tour_check_crumbs(&tour, &crumbs, LIMITS_BY_MESSAGE);
    cr_expect_eq(tour.word, 2 * BLOCKS);
    sample_free(&tour.samples[0]);
    sample_free(&tour.samples[1]);
}

Test(layouts, a_vector_against_contiguous_data_is_one_piece)
{
    cr_expect_eq(check_walk((size_t[]){1, 0, 0}, 1000 * (size_t)SAMPLE_UNIT), 1);
}
