/* SPDX-License-Identifier: BSD-3-Clause */
/* Non-contiguous layouts on the origin, target and result side. */
#include "support/samples.h"
#include "support/window.h"

#include <stdlib.h>
#include <string.h>

enum side { ORIGIN, TARGET, RESULT, SIDES };
enum call { PUT, GET, ACCUMULATE, GET_ACCUMULATE, CALLS };

/* The memory of each side, gaps included. All ranks hold the same. */
typedef struct {
    sample_t sample[SIDES];
    int64_t *actual[SIDES], *expected[SIDES];
    size_t base; /* In words. */
} scene_t;

static void predict(const scene_t *s, enum call call)
{
    for (size_t i = 0; i < s->sample[0].words; i++) {
        uint64_t *word[SIDES];
        for (int side = 0; side < SIDES; side++)
            word[side] = (uint64_t *)s->expected[side] + s->base + s->sample[side].places[i];
        if (call == GET || call == GET_ACCUMULATE)
            *word[RESULT] = *word[TARGET];
        if (call != GET)
            *word[TARGET] = *word[ORIGIN] + (call == PUT ? 0 : *word[TARGET]);
    }
}

static oriel_status_t issue(const scene_t *s, enum call call, const window_t *w)
{
    /* Sides with the same sample share their layout, as in most programs. */
    const sample_t *t = &s->sample[TARGET];
    const sample_t *o = s->sample[ORIGIN].name == t->name ? t : &s->sample[ORIGIN];
    const sample_t *r = s->sample[RESULT].name == t->name ? t : &s->sample[RESULT];
    const int64_t *origin = s->actual[ORIGIN] + s->base;
    int64_t *result = s->actual[RESULT] + s->base;
    const ptrdiff_t at = word_at(w, right, s->base);
    switch (call) {
    case PUT:
        return oriel_put(origin, o->count, o->type, right, at, t->count, t->type, w->win);
    case GET:
        return oriel_get(result, r->count, r->type, right, at, t->count, t->type, w->win);
    case ACCUMULATE:
        return oriel_accumulate(origin, o->count, o->type, right, at, t->count, t->type, ORIEL_SUM,
                                w->win);
    default:
        return oriel_get_accumulate(origin, o->count, o->type, result, r->count, r->type, right, at,
                                    t->count, t->type, ORIEL_SUM, w->win);
    }
}

/* Frees the samples, which lie within `reach` words of their base. */
static void try_within(const window_t *w, const sample_t samples[SIDES], enum call call,
                       size_t reach)
{
    const size_t words = samples[TARGET].words;
    scene_t s = {.base = reach};
    const size_t size = 2 * s.base * sizeof(int64_t);
    for (int side = 0; side < SIDES; side++) {
        s.sample[side] = samples[side];
        s.expected[side] = new_pattern(size, side);
        s.actual[side] = memcpy(side == TARGET ? w->words : allocate(size), s.expected[side], size);
    }
    check_note("call %d, %zu words: %s, %s, %s", call, words, s.sample[ORIGIN].name,
               s.sample[TARGET].name, s.sample[RESULT].name);
    predict(&s, call);
    window_settle(w);
    OK(issue(&s, call, w));
    for (int side = 0; side < SIDES; side++)
        sample_free(&s.sample[side]); /* while the operation is in flight */
    OK(oriel_win_flush(right, w->win));
    window_settle(w);
    for (int side = 0; side < SIDES; side++) {
        CHECK_BYTES(s.actual[side], s.expected[side], size);
        free(s.expected[side]);
    }
    free(s.actual[ORIGIN]);
    free(s.actual[RESULT]);
}

static void try_samples(const window_t *w, const sample_t samples[SIDES], enum call call)
{
    try_within(w, samples, call, samples[TARGET].words * SAMPLE_REACH);
}

static void try_layouts(const window_t *w, const size_t which[SIDES], size_t words, enum call call)
{
    sample_t samples[SIDES];
    for (int side = 0; side < SIDES; side++)
        samples[side] = sample_make(which[side], words);
    try_samples(w, samples, call);
}

static window_t open_for(size_t words)
{
    return window_open_locked(2 * words * SAMPLE_REACH * sizeof(int64_t), NULL);
}

/* The calls rotate with the flavor, so that the four flavors give each pair all four calls. */
CASE(layouts, every_layout_meets_every_other, .each_flavor = true)
{
    window_t w = open_for(SAMPLE_UNIT);
    for (size_t near = 0; near < SAMPLES; near++)
        for (size_t far = 0; far < SAMPLES; far++)
            try_layouts(&w, (size_t[]){near, far, (near + 3) % SAMPLES}, SAMPLE_UNIT,
                        (near + far + flavor) % CALLS);
    window_close_locked(&w);
}

CASE(layouts, long_layouts_travel_in_pieces, .each_flavor = true)
{
    enum { WORDS = 500 * SAMPLE_UNIT };
    window_t w = open_for(WORDS);
    for (size_t far = 0; far < SAMPLES; far++) {
        const enum call call = (far + flavor) % CALLS;
        const size_t near = far % 2 ? (far + flavor) % SAMPLES : 0;
        const bool by_element = call >= ACCUMULATE && window_has_ucp_atomics(&w);
        try_layouts(&w, (size_t[]){near, far, near}, by_element ? WORDS / 20 : WORDS, call);
    }
    window_close_locked(&w);
}

/* Lists and structs have short cuts against themselves and against packed data. */
CASE(layouts, irregular_layouts_meet_packed_data_and_themselves, .each_flavor = true)
{
    enum { WORDS = 20 * SAMPLE_UNIT };
    static const size_t kinds[] = {
        SAMPLE_SCATTERED,      SAMPLE_SHUFFLED,       SAMPLE_RAGGED,
        SAMPLE_RECORDS,        SAMPLE_TRIPLES,        SAMPLE_CHOSEN_RECORDS,
        SAMPLE_PAIRED_RECORDS, SAMPLE_ROWS_WITH_ENDS, SAMPLE_SHORT_ROWS};
    window_t w = open_for(WORDS);
    for (size_t i = 0; i < COUNT(kinds); i++)
        for (unsigned sides = 1; sides <= 3; sides++) {
            const size_t near = sides & 1 ? kinds[i] : 0, far = sides & 2 ? kinds[i] : 0;
            try_layouts(&w, (size_t[]){near, far, near}, WORDS, (i + sides + flavor) % CALLS);
        }
    window_close_locked(&w);
}

CASE(layouts, a_call_updates_and_fetches_with_any_sides_irregular, .each_flavor = true)
{
    enum { WORDS = 20 * SAMPLE_UNIT };
    static const size_t kinds[] = {SAMPLE_CONTIGUOUS, SAMPLE_SCATTERED, SAMPLE_SHUFFLED,
                                   SAMPLE_RAGGED, SAMPLE_SHORT_ROWS};
    window_t w = open_for(WORDS);
    for (size_t near = 0; near < COUNT(kinds); near++)
        for (size_t far = 0; far < COUNT(kinds); far++)
            for (size_t result = 0; result < COUNT(kinds); result++)
                try_layouts(&w, (size_t[]){kinds[near], kinds[far], kinds[result]}, WORDS,
                            GET_ACCUMULATE);
    window_close_locked(&w);
}

/* Lists with the same blocks go side by side, unless they differ in their last two. */
CASE(layouts, lists_with_the_same_blocks_keep_their_own_places, .each_flavor = true)
{
    static const list_t lists[] = {
        {.blocks = 3, .longest = 4, .repeats = 1, .copies = 1},
        {.blocks = 3, .longest = 4, .repeats = 3, .copies = 1},
        {.blocks = 3, .longest = 4, .repeats = 1, .copies = 3},
        {.blocks = 3, .longest = 4, .repeats = 2, .copies = 2},
        {.blocks = 40, .longest = 4, .repeats = 1, .copies = 1},
        {.blocks = 40, .longest = 30, .repeats = 1, .copies = 2},
        {.blocks = 12, .longest = 100, .repeats = 2, .copies = 1},
    };
    static const char *const names[SIDES] = {"origin's list", "target's list", "result's list"};
    window_t w = open_for(2000);
    for (size_t i = 0; i < COUNT(lists); i++)
        for (int odd_one = 0; odd_one <= SIDES; odd_one++)
            for (enum call call = PUT;
                 call < (window_has_ucp_atomics(&w) && i > 4 ? ACCUMULATE : CALLS); call++) {
                sample_t samples[SIDES];
                for (int side = 0; side < SIDES; side++)
                    samples[side] =
                        sample_of_list(names[side], lists[i], 1 + side, side == odd_one);
                try_samples(&w, samples, call);
            }
    window_close_locked(&w);
}

CASE(layouts, vectors_meet_lists_and_vectors_with_other_blocks, .each_flavor = true)
{
    enum { WORDS = 30 * SAMPLE_UNIT };
    static const ptrdiff_t lengths[][SIDES] = {
        {4, 6, 9}, {2, 3, 6}, {0, 3, 0}, {2, 0, 1}, {1, 2, 1}};
    static const char *const names[SIDES] = {"origin's vector", "target's vector",
                                             "result's vector"};
    window_t w = open_for(WORDS);
    for (size_t i = 0; i < COUNT(lengths); i++)
        for (enum call call = PUT; call < CALLS; call++) {
            sample_t samples[SIDES];
            for (int side = 0; side < SIDES; side++) {
                const ptrdiff_t length = lengths[i][side],
                                stride = i % 2 ? -length - 1 : length + 1;
                samples[side] = length ? sample_of_vector(names[side], WORDS, length, stride)
                                       : sample_make(SAMPLE_SHUFFLED, WORDS);
            }
            try_samples(&w, samples, call);
        }
    window_close_locked(&w);
}

enum { STRUCTS_REACH = 301 * 128 };

/* A side without copies is packed. */
static void try_structs(const window_t *w, structs_t near, structs_t far, enum call call)
{
    const structs_t either = far.copies ? far : near;
    sample_t samples[SIDES];
    for (int side = 0; side < SIDES; side++) {
        const structs_t structs = side == TARGET ? far : near;
        samples[side] =
            structs.copies
                ? sample_of_structs(side == TARGET ? "far structs" : "near structs", structs)
                : sample_make(SAMPLE_CONTIGUOUS, either.copies * either.members * either.length);
    }
    try_within(w, samples, call, STRUCTS_REACH);
}

/* As tiles or boxes, whose last strip is short. The last two have members too long for a handful.
 */
CASE(layouts, many_structs_go_in_strips, .each_flavor = true)
{
    static const structs_t packed = {0}, shapes[] = {{301, 4, 1, 2, 16},  {301, 4, 1, 2, 128},
                                                     {75, 3, 1, 1, -256}, {301, 3, 2, 1, 64},
                                                     {301, 12, 1, 1, 25}, {20, 4, 40, 2, 256},
                                                     {12, 4, 200, 2, 805}};
    window_t w = window_open_locked(sizeof(int64_t[2 * STRUCTS_REACH]), NULL);
    for (size_t i = 0; i < COUNT(shapes); i++)
        for (unsigned sides = 1; sides <= 3; sides++)
            try_structs(&w, sides & 1 ? shapes[i] : packed, sides & 2 ? shapes[i] : packed,
                        (i + sides + flavor) % CALLS);
    window_close_locked(&w);
}

CASE(layouts, structs_that_cut_each_other_into_many_members_go_in_strips, .each_flavor = true)
{
    window_t w = window_open_locked(sizeof(int64_t[2 * STRUCTS_REACH]), NULL);
    for (enum call call = PUT; call < CALLS; call++)
        try_structs(&w, (structs_t){45, 30, 1, 2, 128}, (structs_t){45, 30, 1, 3, 512}, call);
    window_close_locked(&w);
}

/* One copy of a few blocks has a short cut too, but not against another shape. */
CASE(layouts, lone_structs_meet_packed_data_and_one_another, .each_flavor = true)
{
    enum { WORDS = 6 };
    static const size_t kinds[] = {SAMPLE_CONTIGUOUS, SAMPLE_SCATTERED, SAMPLE_RECORDS};
    window_t w = open_for(WORDS);
    for (size_t near = 0; near < COUNT(kinds); near++)
        for (size_t far = 0; far < COUNT(kinds); far++)
            for (enum call call = PUT; call < CALLS; call++)
                try_layouts(&w, (size_t[]){kinds[near], kinds[far], kinds[near]}, WORDS, call);
    window_close_locked(&w);
}

CASE(layouts, a_lone_struct_keeps_its_offset_and_ends_with_its_origin, .each_flavor = true)
{
    static const int64_t sent[] = {1, 2, 3, 4};
    static const int64_t expected[] = {0, 3, 4, 0, 1, 0, 2, 0, 3, 0, 0, 1, 0, 2};
    oriel_type_t members, moved;
    OK(oriel_type_indexed(3, (size_t[]){1, 1, 2}, (ptrdiff_t[]){24, 40, 0}, ORIEL_INT64, &members));
    OK(oriel_type_indexed(1, (size_t[]){1}, (ptrdiff_t[]){8}, members, &moved));
    window_t w = window_open_locked(sizeof expected, NULL);
    OK(oriel_put(sent, 4, ORIEL_INT64, right, word_at(&w, right, 0), 1, moved, w.win));
    OK(oriel_put(sent, 3, ORIEL_INT64, right, word_at(&w, right, 7), 1, moved, w.win));
    OK(oriel_win_flush(right, w.win));
    window_settle(&w);
    CHECK_BYTES(w.words, expected, sizeof expected);
    window_close_locked(&w);
    OK(oriel_type_free(&members));
    OK(oriel_type_free(&moved));
}

/* Each struct has the words 3, 0 and 1 of five. The last copy ends the window, or overruns it. */
CASE(layouts, a_few_structs_meet_packed_data_and_themselves, .each_flavor = true)
{
    enum { COPIES_MOST = 20, WORDS = 5 * COPIES_MOST - 1 };
    int64_t *sent = new_pattern(sizeof(int64_t[WORDS]), 1);
    oriel_type_t members, type;
    OK(oriel_type_indexed(2, (size_t[]){1, 2}, (ptrdiff_t[]){24, 0}, ORIEL_INT64, &members));
    OK(oriel_type_resized(members, 0, 40, &type));
    window_t w = window_open_locked(sizeof(int64_t[WORDS]), NULL);
    for (size_t copies = 1; copies <= COPIES_MOST; copies++) {
        const size_t first = WORDS + 1 - 5 * copies, words = 3 * copies;
        const ptrdiff_t at = word_at(&w, right, first), end = word_at(&w, right, WORDS - words);
        int64_t stored[WORDS] = {0}, spread[WORDS] = {0}, fetched[2][WORDS] = {0};
        check_note("%zu copies", copies);
        for (size_t i = 0; i < words; i++) {
            const size_t place = i / 3 * 5 + (size_t[]){3, 0, 1}[i % 3];
            stored[first + place] = spread[place] = sent[i];
        }
        OK(completed(oriel_put(sent, words, ORIEL_INT64, right, at, copies, type, w.win), &w));
        OK(completed(oriel_get(fetched[0], copies, type, right, at, copies, type, w.win), &w));
        window_settle(&w);
        CHECK_BYTES(w.words, stored, w.size);
        window_settle(&w);
        OK(completed(oriel_put(spread, copies, type, right, end, words, ORIEL_INT64, w.win), &w));
        OK(completed(oriel_get(fetched[1], copies, type, right, end, words, ORIEL_INT64, w.win),
                     &w));
        for (int i = 0; i < 2; i++)
            CHECK_BYTES(fetched[i], spread, sizeof spread);
        oriel_status_t status = oriel_put(spread, copies, type, right, at + 1, copies, type, w.win);
        REFUSED(completed(status, &w), ORIEL_ERR_RANGE, NULL);
        status = oriel_put(spread, copies, type, right, end + 1, words, ORIEL_INT64, w.win);
        REFUSED(completed(status, &w), ORIEL_ERR_RANGE, NULL);
        REFUSED(oriel_put(spread, copies + 1, type, right, at, copies, type, w.win),
                ORIEL_ERR_COUNT, NULL);
        window_settle(&w);
        memset(w.words, 0, w.size);
        window_settle(&w);
    }
    window_close_locked(&w);
    OK(oriel_type_free(&members));
    OK(oriel_type_free(&type));
    free(sent);
}

/* Each layout has three words among five. Packed, they need only three at the target. */
CASE(layouts, small_layouts_reach_the_ends_of_the_window_and_no_further, .each_flavor = true)
{
    static const int64_t sent[] = {1, 2, 3, 4, 5};
    static const struct {
        ptrdiff_t first; /* in words */
        int64_t spread[5], packed[5];
    } expected[] = {{0, {1, 0, 2, 0, 3}, {0, 0, 1, 3, 5}},
                    {0, {3, 0, 0, 1, 2}, {0, 0, 4, 5, 1}},
                    {-4, {3, 0, 2, 0, 1}, {0, 0, 5, 3, 1}}};
    oriel_type_t types[COUNT(expected)];
    OK(oriel_type_vector(3, 1, 16, ORIEL_INT64, &types[0]));
    OK(oriel_type_indexed(2, (size_t[]){2, 1}, (ptrdiff_t[]){24, 0}, ORIEL_INT64, &types[1]));
    OK(oriel_type_vector(3, 1, -16, ORIEL_INT64, &types[2]));
    window_t w = window_open_locked(sizeof sent, NULL);
    for (size_t i = 0; i < COUNT(types); i++) {
        const ptrdiff_t start = -expected[i].first, at = word_at(&w, right, (size_t)start);
        const ptrdiff_t last_three = word_at(&w, right, 2);
        int64_t fetched[3] = {7, 7, 7};
        oriel_status_t status = ORIEL_OK;
        check_note("layout %zu", i);
        OK(oriel_get(fetched, 3, ORIEL_INT64, right, at, 1, types[i], w.win));
        OK(oriel_win_flush(right, w.win));
        OK(oriel_put(sent, 3, ORIEL_INT64, right, at, 1, types[i], w.win));
        OK(oriel_win_flush(right, w.win));
        window_settle(&w);
        CHECK_BYTES(fetched, (int64_t[3]){0}, sizeof fetched);
        CHECK_BYTES(w.words, expected[i].spread, w.size);
        memset(w.words, 0, w.size);
        window_settle(&w);
        OK(oriel_put(sent + start, 1, types[i], right, last_three, 3, ORIEL_INT64, w.win));
        OK(oriel_win_flush(right, w.win));
        window_settle(&w);
        CHECK_BYTES(w.words, expected[i].packed, w.size);
        window_settle(&w);
        for (ptrdiff_t off = -1; off <= 1; off += 2) {
            status = oriel_put(sent + start, 1, types[i], right, at + off, 1, types[i], w.win);
            REFUSED(completed(status, &w), ORIEL_ERR_RANGE, NULL);
        }
        status = oriel_put(sent + start, 1, types[i], right, last_three + 1, 3, ORIEL_INT64, w.win);
        REFUSED(completed(status, &w), ORIEL_ERR_RANGE, NULL);
        window_settle(&w);
        memset(w.words, 0, w.size);
        window_settle(&w);
        OK(oriel_type_free(&types[i]));
    }
    window_close_locked(&w);
}

/* Each is one block, but only the first lies at its start and repeats without a gap. */
CASE(layouts, single_blocks_keep_their_offset_and_extent, .each_flavor = true)
{
    enum { KINDS = 3, WORDS = 5 };
    static const int64_t sent[] = {1, 2, 3, 4};
    static const int64_t expected[KINDS][WORDS] = {
        {1, 2, 3, 4, 0}, {0, 1, 2, 3, 4}, {1, 2, 0, 3, 4}};
    oriel_type_t types[KINDS];
    OK(oriel_type_contiguous(2, ORIEL_INT64, &types[0]));
    OK(oriel_type_indexed(1, (size_t[]){2}, (ptrdiff_t[]){8}, ORIEL_INT64, &types[1]));
    OK(oriel_type_resized(types[0], 0, 24, &types[2]));
    window_t w = window_open_locked(sizeof expected, NULL);
    for (size_t i = 0; i < KINDS; i++) {
        const ptrdiff_t at = word_at(&w, right, i * WORDS);
        int64_t fetched[WORDS] = {0};
        OK(oriel_put(sent, sizeof sent, ORIEL_BYTE, right, at, 2, types[i], w.win));
        OK(oriel_win_flush(right, w.win));
        OK(oriel_get(fetched, 2, types[i], right, at, 2, types[i], w.win));
        OK(oriel_win_flush(right, w.win));
        CHECK_BYTES(fetched, expected[i], sizeof fetched);
    }
    window_settle(&w);
    CHECK_BYTES(w.words, expected, sizeof expected);
    window_close_locked(&w);
    for (size_t i = 0; i < KINDS; i++)
        OK(oriel_type_free(&types[i]));
}

/* Blocks of 2 and 3 words, at a period that makes some of them span two locks' stripes. */
CASE(layouts, irregular_accumulates_of_all_ranks_lose_nothing, .each_flavor = true)
{
    enum { BLOCKS = 8000, PERIOD = 7, ROUNDS = 5 };
    static size_t lengths[BLOCKS];
    static ptrdiff_t starts[BLOCKS];
    static int64_t ones[BLOCKS / 2 * 5];
    oriel_type_t type;
    window_t w = window_open_locked(sizeof(int64_t[BLOCKS / 2][PERIOD]), NULL);
    const size_t blocks = window_has_ucp_atomics(&w) ? BLOCKS / 100 : BLOCKS;
    for (size_t i = 0; i < COUNT(ones); i++)
        ones[i] = 1;
    for (size_t i = 0; i < blocks; i++)
        lengths[i] = 2 + i % 2, starts[i] = (ptrdiff_t)(8 * (i / 2 * PERIOD + i % 2 * 3));
    OK(oriel_type_indexed(blocks, lengths, starts, ORIEL_INT64, &type));
    for (int round = 0; round < ROUNDS; round++)
        OK(oriel_accumulate(ones, blocks / 2 * 5, ORIEL_INT64, 0, word_at(&w, 0, 0), 1, type,
                            ORIEL_SUM, w.win));
    OK(oriel_win_flush(0, w.win));
    window_settle(&w);
    for (size_t i = 0; rank == 0 && i < blocks / 2 * PERIOD; i++)
        CHECK_EQ(w.words[i], i % PERIOD == 2 || i % PERIOD == 6 ? 0 : ROUNDS * ranks);
    window_close_locked(&w);
    OK(oriel_type_free(&type));
}

/*
 * Too few for a list: two blocks in one stripe, one across two, and one in the second. Odd ranks
 * update only what lies in the second.
 */
CASE(layouts, accumulates_of_a_few_blocks_in_several_stripes_lose_nothing, .min_ranks = 2)
{
    enum { STRIPE_WORDS = 8192, ROUNDS = 20000, WORDS = 1 + 2 + 300 + 200 };
    static int64_t ones[WORDS];
    oriel_type_t type;
    window_t w = window_open_locked(sizeof(int64_t[STRIPE_WORDS + 500]), NULL);
    const int rounds = window_has_ucp_atomics(&w) ? 2 : ROUNDS;
    for (size_t i = 0; i < WORDS; i++)
        ones[i] = 1;
    const ptrdiff_t second = sizeof(int64_t[STRIPE_WORDS]);
    if (rank % 2)
        OK(oriel_type_indexed(2, (size_t[]){299, 200}, (ptrdiff_t[]){second, second + 2400},
                              ORIEL_INT64, &type));
    else
        OK(oriel_type_indexed(4, (size_t[]){1, 2, 300, 200},
                              (ptrdiff_t[]){0, 16, second - 8, second + 2400}, ORIEL_INT64, &type));
    barrier();
    for (int round = 0; round < rounds; round++)
        OK(oriel_accumulate(ones, rank % 2 ? 499 : WORDS, ORIEL_INT64, 0, word_at(&w, 0, 0), 1,
                            type, ORIEL_SUM, w.win));
    OK(oriel_win_flush(0, w.win));
    window_settle(&w);
    for (size_t i = 0; rank == 0 && i < 500; i++)
        CHECK_EQ(w.words[STRIPE_WORDS + i], i == 299 ? 0 : rounds * ranks);
    window_close_locked(&w);
    OK(oriel_type_free(&type));
}

/* Even ranks update a block in the last stripe and in the next two; odd ranks one at a time. */
CASE(layouts, accumulates_that_hold_the_last_stripe_and_the_first_lose_nothing, .min_ranks = 2)
{
    enum { STRIPE_WORDS = 8192, FIRST = 16 * STRIPE_WORDS, LENGTH = 400, ROUNDS = 9000 };
    static const size_t starts[] = {FIRST - LENGTH, FIRST + 1, FIRST + STRIPE_WORDS};
    static int64_t ones[3 * LENGTH], old[3 * LENGTH];
    oriel_type_t type;
    window_t w = window_open_locked(sizeof(int64_t) * (starts[2] + LENGTH), NULL);
    const int rounds = window_has_ucp_atomics(&w) ? 2 : ROUNDS;
    for (size_t i = 0; i < COUNT(ones); i++)
        ones[i] = 1;
    OK(oriel_type_indexed(
        3, (size_t[]){LENGTH, LENGTH, LENGTH},
        (ptrdiff_t[]){0, sizeof(int64_t[LENGTH + 1]), sizeof(int64_t[LENGTH + STRIPE_WORDS])},
        ORIEL_INT64, &type));
    const ptrdiff_t at = word_at(&w, 0, starts[0]);
    barrier();
    for (int round = 0; round < rounds; round++) {
        if (rank % 2 == 0 && round % 8)
            OK(oriel_accumulate(ones, COUNT(ones), ORIEL_INT64, 0, at, 1, type, ORIEL_SUM, w.win));
        else if (rank % 2 == 0)
            OK(oriel_get_accumulate(ones, COUNT(ones), ORIEL_INT64, old, COUNT(old), ORIEL_INT64, 0,
                                    at, 1, type, ORIEL_SUM, w.win));
        for (size_t i = 0; rank % 2 && i < COUNT(starts); i++)
            OK(oriel_accumulate(ones, LENGTH, ORIEL_INT64, 0, word_at(&w, 0, starts[i]), LENGTH,
                                ORIEL_INT64, ORIEL_SUM, w.win));
        OK(oriel_win_flush_local(0, w.win));
    }
    OK(oriel_win_flush(0, w.win));
    window_settle(&w);
    for (size_t i = 0; rank == 0 && i < COUNT(ones); i++)
        CHECK_EQ(w.words[starts[i / LENGTH] + i % LENGTH], rounds * ranks);
    window_close_locked(&w);
    OK(oriel_type_free(&type));
}

/*
 * Even ranks update a column, downwards or upwards, in one turn at all stripes and a rest. Odd
 * ranks update single words of it.
 */
CASE(layouts, accumulates_on_a_wide_column_lose_nothing, .min_ranks = 2)
{
    enum { ROW = 8201, BLOCKS = 70, LENGTH = 32, ROUNDS = 2000 };
    static int64_t ones[BLOCKS * LENGTH];
    oriel_type_t types[2];
    window_t w = window_open_locked(sizeof(int64_t[BLOCKS][ROW]), NULL);
    const int rounds = window_has_ucp_atomics(&w) ? 2 : ROUNDS;
    for (size_t i = 0; i < COUNT(ones); i++)
        ones[i] = 1;
    for (ptrdiff_t up = 0; up < 2; up++)
        OK(oriel_type_vector(BLOCKS, LENGTH, (1 - 2 * up) * (ptrdiff_t)sizeof(int64_t[ROW]),
                             ORIEL_INT64, &types[up]));
    barrier();
    for (int round = 0; round < rounds; round++) {
        if (rank % 2 == 0)
            OK(oriel_accumulate(ones, COUNT(ones), ORIEL_INT64, 0,
                                word_at(&w, 0, round % 2 ? (BLOCKS - 1) * ROW : 0), 1,
                                types[round % 2], ORIEL_SUM, w.win));
        for (size_t i = 0; rank % 2 && i < BLOCKS; i++)
            OK(oriel_accumulate(ones, 1, ORIEL_INT64, 0, word_at(&w, 0, i * ROW), 1, ORIEL_INT64,
                                ORIEL_SUM, w.win));
    }
    OK(oriel_win_flush(0, w.win));
    window_settle(&w);
    for (size_t i = 0; rank == 0 && i < (size_t)BLOCKS * ROW; i++)
        CHECK_EQ(w.words[i], rounds * (i % ROW == 0       ? ranks
                                       : i % ROW < LENGTH ? (ranks + 1) / 2
                                                          : 0));
    window_close_locked(&w);
    for (int up = 0; up < 2; up++)
        OK(oriel_type_free(&types[up]));
}

/* Odd ranks begin one block later: in the stripe that the others' last blocks reach into. */
CASE(layouts, strided_accumulates_that_begin_in_different_stripes_lose_nothing, .min_ranks = 2)
{
    enum { STRIPE_WORDS = 8192, BLOCKS = 500, ROUNDS = 5000 };
    static int64_t ones[BLOCKS];
    oriel_type_t type;
    window_t w = window_open_locked(sizeof(int64_t[STRIPE_WORDS + 2 * BLOCKS]), NULL);
    const size_t skipped = (size_t)rank % 2, blocks = BLOCKS - skipped;
    const int rounds = window_has_ucp_atomics(&w) ? 2 : ROUNDS;
    for (size_t i = 0; i < BLOCKS; i++)
        ones[i] = 1;
    OK(oriel_type_vector(blocks, 1, sizeof(int64_t[2]), ORIEL_INT64, &type));
    barrier();
    for (int round = 0; round < rounds; round++)
        OK(oriel_accumulate(ones, blocks, ORIEL_INT64, 0,
                            word_at(&w, 0, STRIPE_WORDS - 2 + 2 * skipped), 1, type, ORIEL_SUM,
                            w.win));
    OK(oriel_win_flush(0, w.win));
    window_settle(&w);
    for (size_t i = 0; rank == 0 && i < BLOCKS - 1; i++)
        CHECK_EQ(w.words[STRIPE_WORDS + 2 * i], rounds * ranks);
    window_close_locked(&w);
    OK(oriel_type_free(&type));
}

/* The first get leaves its batch just short of full, at sizes that the others then overfill. */
CASE(layouts, gets_that_fill_a_batch_to_its_brim_all_land, .each_flavor = true)
{
    enum { WORDS = 1 << 17, BLOCKS = 8, LENGTH = 31, FEW = BLOCKS * LENGTH };
    static int64_t first[WORDS], few[FEW], last[WORDS];
    oriel_type_t spaced, list;
    size_t lengths[BLOCKS];
    ptrdiff_t starts[BLOCKS];
    for (ptrdiff_t i = 0; i < BLOCKS; i++)
        lengths[i] = LENGTH, starts[i] = 8 * i * (LENGTH + i);
    OK(oriel_type_indexed(BLOCKS, lengths, starts, ORIEL_INT64, &list));
    OK(oriel_type_resized(ORIEL_INT64, 0, 16, &spaced));
    window_t w = window_open_locked(sizeof(int64_t[2 * WORDS]), NULL);
    for (int64_t i = 0; i < 2 * (int64_t)WORDS; i++)
        w.words[i] = i;
    window_settle(&w);
    for (size_t words = WORDS - FEW; words < WORDS; words += 50) {
        const ptrdiff_t at = word_at(&w, right, 0);
        first[words - 1] = few[FEW - 1] = last[WORDS - 1] = 0;
        OK(oriel_get(first, words, ORIEL_INT64, right, at, words, spaced, w.win));
        OK(oriel_get(few, FEW, ORIEL_INT64, right, at, 1, list, w.win));
        OK(oriel_get(last, WORDS, ORIEL_INT64, right, at, WORDS, spaced, w.win));
        OK(oriel_win_flush(right, w.win));
        CHECK_EQ(first[words - 1], 2 * ((int64_t)words - 1));
        CHECK_EQ(few[FEW - 1], starts[BLOCKS - 1] / 8 + LENGTH - 1);
        CHECK_EQ(last[WORDS - 1], 2 * (WORDS - 1));
    }
    window_close_locked(&w);
    OK(oriel_type_free(&spaced));
    OK(oriel_type_free(&list));
}

/* MPI forbids such a target, but the last element for each place has always stayed. */
CASE(layouts, overlapping_structs_are_replaced_in_order, .each_flavor = true)
{
    enum { COPIES = 40 };
    int64_t sent[COPIES][2];
    oriel_type_t pair, sliding;
    OK(oriel_type_vector(2, 1, 16, ORIEL_INT64, &pair));
    OK(oriel_type_resized(pair, 0, 8, &sliding));
    for (int64_t i = 0; i < COPIES; i++)
        sent[i][0] = i, sent[i][1] = -1;
    window_t w = window_open_locked(sizeof(int64_t[COPIES + 2]), NULL);
    OK(oriel_accumulate(sent, 2 * (size_t)COPIES, ORIEL_INT64, right, word_at(&w, right, 0), COPIES,
                        sliding, ORIEL_REPLACE, w.win));
    OK(oriel_win_flush(right, w.win));
    window_settle(&w);
    for (int64_t i = 0; i < COPIES + 2; i++)
        CHECK_EQ(w.words[i], i < COPIES ? i : -1);
    window_close_locked(&w);
    OK(oriel_type_free(&pair));
    OK(oriel_type_free(&sliding));
}

CASE(layouts, overlapping_blocks_are_replaced_in_order_from_longer_ones, .each_flavor = true)
{
    enum { BLOCKS = 600 };
    int64_t sent[BLOCKS / 2][5] = {0};
    oriel_type_t fours, sliding;
    OK(oriel_type_vector(BLOCKS / 2, 4, sizeof *sent, ORIEL_INT64, &fours));
    OK(oriel_type_vector(BLOCKS, 2, 8, ORIEL_INT64, &sliding));
    for (int64_t i = 0; i < BLOCKS; i++)
        sent[i / 2][i % 2 * 2] = i, sent[i / 2][i % 2 * 2 + 1] = -1;
    window_t w = window_open_locked(sizeof(int64_t[BLOCKS + 1]), NULL);
    OK(oriel_put(sent, 1, fours, right, word_at(&w, right, 0), 1, sliding, w.win));
    OK(oriel_win_flush(right, w.win));
    window_settle(&w);
    for (int64_t i = 0; i <= BLOCKS; i++)
        CHECK_EQ(w.words[i], i < BLOCKS ? i : -1);
    window_close_locked(&w);
    OK(oriel_type_free(&fours));
    OK(oriel_type_free(&sliding));
}

CASE(layouts, a_struct_of_several_types_at_absolute_addresses, .each_flavor = true)
{
    typedef struct {
        char tag;
        double mass;
        short cell[3];
    } particle_t;
    static const size_t lengths[] = {1, 1, 3};
    static const oriel_type_t types[] = {ORIEL_INT8, ORIEL_DOUBLE, ORIEL_INT16};
    static const char tag = 'x';
    const double mass = 2.5;
    const short cell[3] = {1, 2, 3};
    oriel_type_t scattered;
    oriel_type_t particle;
    OK(oriel_type_struct(3, lengths,
                         (ptrdiff_t[]){(ptrdiff_t)&tag, (ptrdiff_t)&mass, (ptrdiff_t)cell}, types,
                         &scattered));
    OK(oriel_type_struct(3, lengths,
                         (ptrdiff_t[]){0, offsetof(particle_t, mass), offsetof(particle_t, cell)},
                         types, &particle));
    window_t w = window_open_locked(sizeof(particle_t), NULL);
    OK(oriel_put(NULL, 1, scattered, right, byte_at(&w, right, 0), 1, particle, w.win));
    OK(oriel_win_flush(right, w.win));
    window_settle(&w);
    static const particle_t expected = {'x', 2.5, {1, 2, 3}};
    CHECK_BYTES(w.bytes, &expected, sizeof expected);
    REFUSED(oriel_accumulate(NULL, 1, scattered, right, byte_at(&w, right, 0), 1, particle,
                             ORIEL_REPLACE, w.win),
            ORIEL_ERR_TYPE, "type");
    window_close_locked(&w);
    OK(oriel_type_free(&scattered));
    OK(oriel_type_free(&particle));
}

/* The gaps of one rank's layout are the data of all the others. */
CASE(layouts, interleaved_origins_leave_one_another_alone, .each_flavor = true)
{
    enum { ROWS = 200, ROUNDS = 10 };
    int32_t ones[ROWS];
    oriel_type_t column;
    window_t w = window_open_locked(sizeof ones * ranks, NULL);
    for (int i = 0; i < ROWS; i++)
        ones[i] = rank + 1;
    OK(oriel_type_vector(ROWS, 1, (ptrdiff_t)sizeof *ones * ranks, ORIEL_INT32, &column));
    const ptrdiff_t at = byte_at(&w, 0, sizeof *ones * rank);
    for (int round = 0; round < ROUNDS; round++) {
        oriel_request_t request;
        OK(rank % 2 ? oriel_rput(ones, ROWS, ORIEL_INT32, 0, at, 1, column, w.win, &request)
                    : oriel_raccumulate(ones, ROWS, ORIEL_INT32, 0, at, 1, column, ORIEL_SUM, w.win,
                                        &request));
        OK(oriel_request_wait(&request));
    }
    OK(oriel_win_flush(0, w.win));
    window_settle(&w);
    for (int i = 0; rank == 0 && i < ROWS * ranks; i++)
        CHECK_EQ(((int32_t *)w.bytes)[i], (i % ranks + 1) * (i % ranks % 2 ? 1 : ROUNDS));
    window_close_locked(&w);
    OK(oriel_type_free(&column));
}
