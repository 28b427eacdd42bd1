/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Walks the layouts of an operation side by side, and cuts it into pieces that are regular on
 * every side. The paths see only pieces and crumbs, so no layout outlives the call that uses it.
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

/* Passes `blocks` of `bytes`: those of the run if that is their size, or else cuts of a block. */
INLINE struct side cursor_take(struct cursor *cursor, size_t bytes, size_t blocks)
{
    struct side side = cursor->block;
    if (cursor->bytes != bytes) {
        side = (struct side){side.at + cursor->used, (ptrdiff_t)bytes};
        cursor->used += bytes * blocks;
        if (cursor->used < cursor->bytes)
            return side;
        cursor->used = 0;
        blocks = 1;
    }
    cursor_pass(cursor, blocks);
    return side;
}

/* For one side, the target's: the blocks of its run that fit in `room`, or else a part of one. */
INLINE struct piece cursor_take_piece(struct cursor *cursor, size_t room)
{
    const size_t bytes = MIN(cursor->bytes - cursor->used, room);
    size_t blocks = bytes < cursor->bytes ? 1 : cursor->blocks;
    if (blocks * bytes > room)
        blocks = room / bytes;
    return (struct piece){bytes, blocks, .side[SIDE_TARGET] = cursor_take(cursor, bytes, blocks)};
}

/* Gives the next piece, or false when a side has ended. Cursors of unused sides are NULL. */
bool walk_next(struct cursor *const cursors[SIDES], struct piece *piece);

/*
 * Where pieces would be slight, a walk tries a tile, and then crumbs. Whichever it gets moves the
 * cursors on, as walk_next() does.
 */

static inline const struct handful *cursor_handful(const struct cursor *cursor)
{
    return cursor->top->part[-1].handful;
}

/* Whether the cursor, which has not ended, is at one slight run of several. */
static inline bool cursor_is_slight(const struct cursor *cursor, struct walk_limits most)
{
    return (cursor->blocks < RUN_LEAST || cursor_handful(cursor)) && cursor->bytes <= most.block &&
           (cursor->top != cursor->frames || cursor->outer.count);
}

/* Whether the cursor is at a run that is worth a piece only for the number of its blocks. */
static inline bool cursor_has_many_small(const struct cursor *cursor)
{
    return cursor->blocks >= RUN_LEAST && cursor->bytes <= CRUMB_MOST;
}

/* How many copies of a shape are left, if one begins at the cursor; otherwise at most 1. */
static inline size_t cursor_copies(const struct cursor *cursor)
{
    const struct frame *top = cursor->top;
    if (cursor->used || cursor->blocks != top->part[-1].count)
        return 0;
    if (top == cursor->frames)
        return cursor->outer.count + 1;
    const struct frame *above = top - 1;
    return above->index && top->part - 1 == above->part->inner->parts
               ? above->part->count - above->index + 1
               : 0;
}

/* tile.c: many copies of a short shape, on all sides. Its pieces come member by member. */
struct tile {
    size_t copies, left; /* bytes of one copy */
    ptrdiff_t strides[SIDES];
    struct piece run;
};

/* A tile is gone through once for each member, so it should stay in the nearest cache. */
enum { TILE_COPIES = 256, MEMBERS_MOST = 16 };

enum { STRIP_BYTES = 16 << 10, STRIPS_PER_CACHE = 3 };

/*
 * The power of two in a stride leaves its blocks only some of that cache's sets. So tiles and boxes
 * go in strips of so many copies, or of a multiple where pieces cost more than on the direct path.
 */
static inline size_t strip_copies(const ptrdiff_t strides[SIDES])
{
    size_t weight = 0;
    for (int i = 0; i < SIDES; i++)
        weight += MIN((size_t)strides[i] & -(size_t)strides[i], STRIP_BYTES);
    return weight <= 2 * (size_t)CACHE_LINE ? TILE_COPIES : MAX(STRIP_BYTES / weight, RUN_LEAST);
}

/* No member is longer than `block_most`. */
bool tile_start(struct cursor *const cursors[SIDES], size_t block_most, struct tile *tile);
/* Must be called until it gives false. */
bool tile_next(struct cursor *const cursors[SIDES], struct tile *tile, struct piece *piece);

/*
 * crumbs.c: for two sides. False if a piece would be worth it. `crumbs` may point into `lists`.
 */
bool walk_crumbs(struct cursor *there, struct cursor *here, struct walk_limits most,
                 struct crumb_lists *lists, struct crumbs *crumbs);

/* For one side, `there`: what fits in `room` of its handful. False if no crumb begins here. */
bool cursor_take_crumbs(struct cursor *cursor, size_t room, struct crumbs *crumbs);

/* One block from the first to the last byte of the target's side. */
struct piece crumbs_span(const struct crumbs *crumbs);

/* clash.c: whether both are at many small blocks that would cut each other. `a` has not ended. */
enum clash { CLASH_NONE, CLASH_OF_RUNS, CLASH_OF_SHAPES /* which a tile may still take */ };
enum clash cursors_clash(const struct cursor *a, const struct cursor *b);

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
