/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Walks the layouts of an operation side by side, and cuts it into pieces that are regular on
 * every side. The paths see only pieces, so no layout outlives the call that uses it.
 */
#ifndef ORIEL_TYPE_WALK_H
#define ORIEL_TYPE_WALK_H

#include "type/layout.h"

enum { SIDE_TARGET, SIDE_ORIGIN, SIDE_RESULT, SIDES };

/* `blocks` blocks of `bytes` each. The target's side counts from the start of its window. */
struct piece {
    size_t bytes, blocks;
    struct side side[SIDES];
    size_t used; /* of the first block, by piece_take() */
};

struct cursor {
    struct side block; /* the current block, */
    size_t bytes;      /* its size, */
    size_t used;       /* how much of it has been walked, */
    size_t blocks;     /* and how many like it are left, itself included */
    struct part outer, root;
    struct frame {
        const struct part *part, *end;
        size_t index;
        uintptr_t base;
    } * top, frames[ORIEL_TYPE_MAX_DEPTH + 2];
};

/* `count` copies of `type` at `base`, which hold some data. */
void cursor_start(struct cursor *cursor, uintptr_t base, size_t count,
                  const struct oriel_type *type, enum view view);

/* Goes to the next run of blocks, or leaves `blocks` 0 at the end. */
void cursor_advance(struct cursor *cursor);

INLINE void cursor_enter(struct cursor *cursor, const struct part *part, uintptr_t at)
{
    cursor->block = (struct side){at, part->stride};
    cursor->bytes = part->bytes;
    cursor->blocks = part->count;
}

/* Passes `blocks` whole blocks of the run. Mostly, the next run is just the next part. */
INLINE void cursor_pass(struct cursor *cursor, size_t blocks)
{
    struct frame *top = cursor->top;
    side_skip(&cursor->block, blocks);
    if ((cursor->blocks -= blocks))
        return;
    const struct part *part = top->part;
    if (UNLIKELY(part == top->end || part->inner)) {
        cursor_advance(cursor);
        return;
    }
    top->part++;
    cursor_enter(cursor, part, top->base + (uintptr_t)part->offset);
}

/* Gives the next piece, or false when a side has ended. Cursors of unused sides are NULL. */
bool walk_next(struct cursor *const cursors[SIDES], struct piece *piece);

/* Where a layout is irregular, its pieces are a few small blocks. Crumbs cost far less for those.
 */
struct crumb {
    uintptr_t there, here; /* on the target's side, and on the other */
    size_t bytes;
};

enum { CRUMB_MOST = 256, CRUMBS = 64, RUN_LEAST = 8 /* blocks that are worth a piece */ };

static inline bool piece_is_slight(const struct piece *piece)
{
    return piece->blocks < RUN_LEAST && piece->bytes <= CRUMB_MOST;
}

/* Goes on for two sides, block by block, unless a piece would be worth it. Returns how many. */
size_t walk_crumbs(struct cursor *there, struct cursor *here, struct crumb crumbs[restrict CRUMBS]);

static inline void piece_skip(struct piece *piece, size_t blocks)
{
    piece->blocks -= blocks;
    for (int i = 0; i < SIDES; i++)
        side_skip(&piece->side[i], blocks);
}

/* `bytes` of the first block, from `offset`. */
static inline struct piece piece_slice(const struct piece *piece, size_t offset, size_t bytes)
{
    struct piece slice = {.bytes = bytes, .blocks = 1};
    for (int i = 0; i < SIDES; i++)
        slice.side[i].at = piece->side[i].at + offset;
    return slice;
}

/* Cuts at multiples of this split neither a word nor an element. */
static inline size_t element_grain(uint8_t element)
{
    return (size_t)16 * elements[element].span;
}

enum { SPAN_MOST = 32, GRAIN_MOST = 16 * SPAN_MOST };

/* Takes as many blocks as fit in `room`, or else a part of one that is a multiple of `grain`. */
INLINE struct piece piece_take(struct piece *rest, size_t room, size_t grain)
{
    if (LIKELY(!rest->used && rest->bytes <= room)) {
        struct piece taken = *rest;
        if (rest->blocks > 1)
            taken.blocks = MIN(rest->blocks, room / rest->bytes);
        piece_skip(rest, taken.blocks);
        return taken;
    }
    const size_t left = rest->bytes - rest->used;
    const struct piece taken =
        piece_slice(rest, rest->used, left <= room ? left : room - room % grain);
    rest->used += taken.bytes;
    if (rest->used == rest->bytes) {
        rest->used = 0;
        piece_skip(rest, 1);
    }
    return taken;
}

#endif
