/* SPDX-License-Identifier: BSD-3-Clause */
/* The walk through arrays of structs: each member of many structs is one strided piece. */
#include "type/walk.h"

/* Where the same bytes of a side come again. */
struct period {
    size_t bytes, copies;
    ptrdiff_t stride;
};

/* Of the struct that begins at the cursor. None if copies overlap, since their order changes. */
static struct period period_of_struct(const struct cursor *cursor, size_t copies, size_t block_most)
{
    const struct frame *top = cursor->top;
    struct period period = {.copies = copies};
    if (top->end - top->part >= MEMBERS_MOST)
        return (struct period){0};
    period.stride = top == cursor->frames ? cursor->outer.stride : top[-1].part->stride;
    /* A member with about as many blocks as the tile has copies makes as good a piece itself. */
    const size_t too_many = MAX(MIN(copies, TILE_COPIES) / 2, RUN_LEAST);
    ptrdiff_t low = 0, high = 0;
    for (const struct part *first = top->part - 1, *part = first; part < top->end; part++) {
        if (part->inner || part->bytes > block_most || part->count >= too_many)
            return (struct period){0};
        ptrdiff_t start = (ptrdiff_t)((uintptr_t)part->offset - (uintptr_t)first->offset);
        ptrdiff_t end = start + (ptrdiff_t)part->bytes;
        (void)span_repeat(&start, &end, part->count, part->stride); /* within the type's bounds */
        low = MIN(low, start);
        high = MAX(high, end);
        period.bytes += part->count * part->bytes;
    }
    return labs(period.stride) >= high - low ? period : (struct period){0};
}

/* Of a run of blocks whose size divides this one, or of cuts of one block. */
static struct period period_of_blocks(const struct cursor *cursor, size_t bytes)
{
    if (cursor->bytes > bytes)
        return (struct period){bytes, (cursor->bytes - cursor->used) / bytes, (ptrdiff_t)bytes};
    const size_t members = bytes / cursor->bytes, copies = cursor->blocks / members;
    if (cursor->used || copies < RUN_LEAST || bytes % cursor->bytes || members > MEMBERS_MOST ||
        (size_t)labs(cursor->block.stride) < cursor->bytes)
        return (struct period){0};
    return (struct period){bytes, copies, cursor->block.stride * (ptrdiff_t)members};
}

/* Among runs of small blocks, the largest block can stand for a struct. 0 if all are alike. */
static size_t largest_unlike_block(struct cursor *const cursors[SIDES])
{
    size_t least = SIZE_MAX, most = 0;
    for (int i = 0; i < SIDES; i++)
        if (cursors[i] && cursor_has_many_small(cursors[i]))
            least = MIN(least, cursors[i]->bytes), most = MAX(most, cursors[i]->bytes);
    return least < most ? most : 0;
}

static void skip_structs(struct cursor *cursor, size_t copies, ptrdiff_t stride)
{
    struct frame *top = cursor->top;
    const uintptr_t distance = copies * (uintptr_t)stride;
    top->base += distance;
    cursor->block.at += distance;
    if (top == cursor->frames) {
        cursor->outer.offset = (ptrdiff_t)((uintptr_t)cursor->outer.offset + distance);
        cursor->outer.count -= copies;
    } else if ((top[-1].index += copies) == top[-1].part->count) {
        top[-1].part++;
        top[-1].index = 0;
    }
}

bool tile_start(struct cursor *const cursors[SIDES], size_t block_most, struct tile *tile)
{
    struct period structs[SIDES];
    size_t bytes = 0, copies = TILE_COPIES;
#pragma GCC unroll 3
    for (int i = 0; i < SIDES; i++) {
        if (cursors[i] && !cursors[i]->blocks)
            return false;
        const size_t left = cursors[i] ? cursor_copies(cursors[i]) : 0;
        structs[i] =
            left >= RUN_LEAST ? period_of_struct(cursors[i], left, block_most) : (struct period){0};
        bytes = MAX(bytes, structs[i].bytes);
    }
    if (!bytes && !(bytes = largest_unlike_block(cursors)))
        return false;
    for (int i = 0; i < SIDES; i++) {
        const struct period period = !cursors[i] ? (struct period){.copies = copies}
                                     : structs[i].bytes == bytes
                                         ? structs[i]
                                         : period_of_blocks(cursors[i], bytes);
        copies = MIN(copies, period.copies);
        tile->strides[i] = period.stride;
    }
    if (copies < RUN_LEAST)
        return false;
    /* The cursors go to the last copy, which tile_next() walks for all. */
    for (int i = 0; i < SIDES; i++)
        if (structs[i].bytes == bytes)
            skip_structs(cursors[i], copies - 1, tile->strides[i]);
        else if (cursors[i] && cursors[i]->bytes < bytes)
            cursor_pass(cursors[i], bytes / cursors[i]->bytes * (copies - 1));
        else if (cursors[i])
            cursor_take(cursors[i], bytes, copies - 1);
    tile->copies = copies;
    tile->left = bytes;
    tile->run.blocks = 0;
    return true;
}

bool tile_next(struct cursor *const cursors[SIDES], struct tile *tile, struct piece *piece)
{
    if (!tile->left || (!tile->run.blocks && !walk_next(cursors, &tile->run)))
        return false;
    *piece = (struct piece){.bytes = tile->run.bytes, .blocks = tile->copies};
    for (int i = 0; i < SIDES; i++)
        piece->side[i] =
            (struct side){tile->run.side[i].at - (tile->copies - 1) * (uintptr_t)tile->strides[i],
                          tile->strides[i]};
    tile->left -= tile->run.bytes;
    piece_skip(&tile->run, 1);
    return true;
}
