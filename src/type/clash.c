/* SPDX-License-Identifier: BSD-3-Clause */
/* Tells when two sides would cut each other's small blocks, so that packing one is the faster. */
#include "type/box.h"

static bool sizes_clash(size_t a, size_t b)
{
    return a != b && (MIN(a, b) <= TINY_BLOCK_MOST || MAX(a, b) % MIN(a, b));
}

bool nests_clash(struct nest *const nests[SIDES])
{
    size_t least = SIZE_MAX, most = 0;
    for (int i = 0; i < SIDES; i++)
        if (nests[i] && nests[i]->depth > 1) {
            const size_t bytes = nests[i]->loops[nests[i]->depth - 1].count;
            least = MIN(least, bytes), most = MAX(most, bytes);
        }
    return least < most && most <= CRUMB_MOST && sizes_clash(least, most);
}

static bool has_many_small_ahead(const struct cursor *cursor)
{
    return cursor->blocks && cursor->bytes <= (size_t)2 * CRUMB_MOST &&
           (cursor->blocks >= RUN_LEAST || cursor_handful(cursor) ||
            cursor->top->end - cursor->top->part >= RUN_LEAST || cursor_copies(cursor) > 1);
}

static bool are_in_step(const struct cursor *a, const struct cursor *b)
{
    return a->top->part == b->top->part && a->used == b->used && a->blocks == b->blocks;
}

enum clash cursors_clash(const struct cursor *a, const struct cursor *b)
{
    if (!has_many_small_ahead(b) || !has_many_small_ahead(a) || are_in_step(a, b))
        return CLASH_NONE;
    if (a->blocks < RUN_LEAST || b->blocks < RUN_LEAST)
        return CLASH_OF_SHAPES;
    const size_t least = MIN(a->bytes, b->bytes);
    return sizes_clash(a->bytes, b->bytes) || a->used % least != b->used % least ? CLASH_OF_RUNS
                                                                                 : CLASH_NONE;
}
