/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Boxes: operations whose layouts are nested loops on every side, as patches of arrays are. Their
 * pieces follow from counting, with no walk.
 */
#ifndef ORIEL_TYPE_BOX_H
#define ORIEL_TYPE_BOX_H

#include "type/walk.h"

enum { BOX_LEVELS = 8 };

/* One side's loops, from the outermost. The last goes through the bytes of a block. */
struct nest {
    uintptr_t at;
    size_t depth;
    struct loop {
        size_t count;
        ptrdiff_t stride;
    } loops[BOX_LEVELS];
};

/* `count` copies of `type` at `base`, which hold some data. False if they are no nest of loops. */
bool nest_read(struct nest *nest, uintptr_t base, size_t count, const struct oriel_type *type,
               enum view view);

/* clash.c: like cursors_clash(). Nests of unused sides are NULL. */
bool nests_clash(struct nest *const nests[SIDES]);

struct box {
    struct piece piece;
    size_t depth;
    size_t shortfall; /* of the blocks in the outermost level's last turn */
    struct level {
        size_t count, done;
        ptrdiff_t strides[SIDES];
    } levels[BOX_LEVELS]; /* around the piece, from the innermost */
};

/*
 * Finds the loops that the sides share, and the first piece. The nests hold the same number of
 * bytes, are NULL for unused sides, and get used up. False if a walk must do. `piece_cost` is in
 * direct pieces.
 */
bool box_start(struct box *box, struct nest *const nests[SIDES], size_t piece_cost);

/* Moves the piece on; false after the last. */
INLINE bool box_next(struct box *box)
{
    for (struct level *level = box->levels; level < box->levels + box->depth; level++) {
        const bool goes_on = ++level->done < level->count;
#pragma GCC unroll 3
        for (int i = 0; i < SIDES; i++)
            box->piece.side[i].at +=
                (uintptr_t)level->strides[i] * (goes_on ? 1 : 1 - level->count);
        if (level->done + 1 == level->count && level + 1 == box->levels + box->depth)
            box->piece.blocks -= box->shortfall;
        if (goes_on)
            return true;
        level->done = 0;
    }
    return false;
}

#endif
