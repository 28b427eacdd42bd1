/* SPDX-License-Identifier: BSD-3-Clause */
/* Long operations between layouts whose blocks end at different places. */
#include "support/window.h"

#include <stdlib.h>
#include <string.h>

enum { ELEMENTS = 2520, EXTENT_MOST = 16, ROOM = 3 * ELEMENTS * EXTENT_MOST };
enum side { ORIGIN, TARGET, RESULT, SIDES };
enum call { PUT, GET, REPLACE, SWAP, READ, CALLS };

typedef struct {
    oriel_type_t type;
    size_t bytes, extent;
} element_t;

/* Blocks of `least` to `most` elements. Every `long_one`th has 1,100 instead. */
typedef struct {
    size_t least, most, long_one;
} cut_t;

typedef struct {
    oriel_type_t type;
    size_t places[ELEMENTS]; /* In bytes. */
} layout_t;

/* With `uneven`, the gaps differ, so that blocks of one size stay a list. */
static void layout_make(layout_t *layout, element_t element, cut_t cut, bool uneven, size_t count)
{
    static size_t lengths[ELEMENTS];
    static ptrdiff_t starts[ELEMENTS];
    size_t blocks = 0;
    for (size_t done = 0, at = 1; done < count; at += 1 + (uneven && blocks % 3 == 0)) {
        size_t length = cut.least + blocks * 5 % (cut.most - cut.least + 1);
        if (cut.long_one && blocks % cut.long_one == cut.long_one - 1)
            length = 1100;
        starts[blocks] = (ptrdiff_t)(at * element.extent);
        for (lengths[blocks] = 0; lengths[blocks] < length && done < count; lengths[blocks]++)
            layout->places[done++] = at++ * element.extent;
        blocks++;
    }
    OK(oriel_type_indexed(blocks, lengths, starts, element.type, &layout->type));
}

static oriel_status_t issue(const window_t *w, enum call call, const layout_t layouts[SIDES],
                            const void *origin, void *result)
{
    const ptrdiff_t at = byte_at(w, right, 0);
    oriel_type_t sent = layouts[ORIGIN].type, far = layouts[TARGET].type;
    if (call == PUT)
        return oriel_put(origin, 1, sent, right, at, 1, far, w->win);
    if (call == GET)
        return oriel_get(result, 1, layouts[RESULT].type, right, at, 1, far, w->win);
    if (call == REPLACE)
        return oriel_accumulate(origin, 1, sent, right, at, 1, far, ORIEL_REPLACE, w->win);
    return oriel_get_accumulate(origin, 1, sent, result, 1, layouts[RESULT].type, right, at, 1, far,
                                call == SWAP ? ORIEL_REPLACE : ORIEL_NO_OP, w->win);
}

/* The origin has only `sent` elements. */
static void try_cuts(const window_t *w, element_t element, const cut_t cuts[SIDES], bool uneven,
                     enum call call, size_t sent)
{
    static layout_t layouts[SIDES];
    unsigned char *actual[SIDES], *expected[SIDES];
    for (int side = 0; side < SIDES; side++) {
        layout_make(&layouts[side], element, cuts[side], uneven, side == ORIGIN ? sent : ELEMENTS);
        expected[side] = new_pattern(ROOM, side);
        actual[side] = memcpy(side == TARGET ? w->bytes : allocate(ROOM), expected[side], ROOM);
    }
    for (size_t i = 0; i < ELEMENTS; i++) {
        unsigned char *far = expected[TARGET] + layouts[TARGET].places[i];
        if (call != PUT && call != REPLACE)
            memcpy(expected[RESULT] + layouts[RESULT].places[i], far, element.bytes);
        if (call != GET && call != READ && i < sent)
            memcpy(far, expected[ORIGIN] + layouts[ORIGIN].places[i], element.bytes);
    }
    window_settle(w);
    OK(issue(w, call, layouts, actual[ORIGIN], actual[RESULT]));
    for (int side = 0; side < SIDES; side++)
        OK(oriel_type_free(&layouts[side].type)); /* while the operation is in flight */
    OK(oriel_win_flush(right, w->win));
    window_settle(w);
    for (int side = 0; side < SIDES; side++) {
        CHECK_BYTES(actual[side], expected[side], ROOM);
        free(expected[side]);
    }
    free(actual[ORIGIN]), free(actual[RESULT]);
}

static void try_element(element_t element)
{
    static const cut_t cuts[][SIDES] = {
        {{3, 3, 0}, {2, 2, 0}, {7, 7, 0}},   {{1, 1, 0}, {8, 8, 0}, {1, 1, 0}},
        {{1, 12, 0}, {5, 5, 0}, {1, 30, 0}}, {{9, 9, 0}, {1, 14, 0}, {4, 4, 0}},
        {{1, 3, 0}, {1, 23, 0}, {2, 10, 0}}, {{1, 7, 40}, {1, 9, 0}, {2, 4, 25}},
        {{2, 2, 0}, {1, 11, 30}, {1, 6, 0}}, {{ELEMENTS, ELEMENTS, 0}, {1, 8, 0}, {3, 3, 0}},
    };
    window_t w = window_open_locked(ROOM, NULL);
    const bool has_atomics = !window_has_ucp_atomics(&w); /* those would go one by one */
    for (size_t i = 0; i < COUNT(cuts); i++)
        for (enum call call = PUT; call < (has_atomics ? CALLS : REPLACE); call++)
            for (int variant = 0; variant < 3; variant++) {
                check_note("cuts %zu, call %d, variant %d", i, call, variant);
                try_cuts(&w, element, cuts[i], variant == 1, call,
                         variant == 2 ? ELEMENTS - 777 : ELEMENTS);
            }
    window_close_locked(&w);
}

CASE(layouts, clashing_blocks_of_bytes, .each_flavor = true)
{
    try_element((element_t){ORIEL_BYTE, 1, 1});
}

CASE(layouts, clashing_blocks_of_words, .each_flavor = true)
{
    try_element((element_t){ORIEL_INT64, 8, 8});
}

/* No power of two is a whole number of these, and each is a block of its own. */
CASE(layouts, clashing_blocks_of_pairs, .each_flavor = true)
{
    try_element((element_t){ORIEL_DOUBLE_INT, 12, 16});
}
