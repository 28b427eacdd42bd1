/* SPDX-License-Identifier: BSD-3-Clause */
#include "type/box.h"

bool nest_read(struct nest *nest, uintptr_t base, size_t count, const struct oriel_type *type,
               enum view view)
{
    struct part root = type->root[view];
    struct loop *loop = nest->loops;
    if (!part_repeat(&root, count, type->extent))
        *loop++ = (struct loop){count, type->extent};
    for (const struct part *part = &root; loop < nest->loops + BOX_LEVELS - 1;
         part = part->inner->parts) {
        base += (uintptr_t)part->offset;
        if (part->count > 1)
            *loop++ = (struct loop){part->count, part->stride};
        if (!part->inner) {
            *loop++ = (struct loop){part->bytes, 1};
            nest->at = base;
            nest->depth = (size_t)(loop - nest->loops);
            return true;
        }
        if (part->inner->count > 1)
            break;
    }
    return false;
}

/* Takes the shortest of the innermost loops from all nests; false unless it divides the others. */
INLINE bool level_take(struct level *level, struct nest *const nests[SIDES])
{
    size_t count = SIZE_MAX;
#pragma GCC unroll 3
    for (int i = 0; i < SIDES; i++)
        if (nests[i])
            count = MIN(count, nests[i]->loops[nests[i]->depth - 1].count);
    *level = (struct level){.count = count};
#pragma GCC unroll 3
    for (int i = 0; i < SIDES; i++) {
        if (!nests[i])
            continue;
        struct loop *loop = &nests[i]->loops[nests[i]->depth - 1];
        level->strides[i] = loop->stride;
        if (loop->count == count)
            nests[i]->depth--;
        else if (loop->count % count)
            return false;
        else
            *loop = (struct loop){loop->count / count, loop->stride * (ptrdiff_t)count};
    }
    return true;
}

/* Whether each level steps over all that lies within it, so that any order will do. */
static bool levels_are_apart(const struct box *box, struct nest *const nests[SIDES])
{
    for (int i = 0; i < SIDES; i++) {
        size_t span = box->piece.bytes;
        for (size_t depth = 0; nests[i] && depth < box->depth; depth++) {
            const size_t step = (size_t)labs(box->levels[depth].strides[i]);
            if (step < span)
                return false;
            span += step * (box->levels[depth].count - 1);
        }
    }
    return true;
}

bool box_start(struct box *box, struct nest *const nests[SIDES])
{
    struct level block, *run = box->levels;
    if (!level_take(&block, nests))
        return false;
    box->piece.bytes = block.count;
    box->piece.used = 0;
    for (box->depth = 0; nests[SIDE_TARGET]->depth; box->depth++) {
        struct level *level = &box->levels[box->depth];
        if (box->depth == BOX_LEVELS || !level_take(level, nests))
            return false;
        if (run->count < RUN_LEAST && level->count >= 2 * run->count)
            run = level;
    }
    /* A longer run makes fewer pieces, but each of those goes through the same memory. */
    if (run != box->levels && (run->count > TILE_COPIES || !levels_are_apart(box, nests))) {
        run = box->levels;
        if (run_is_slight(run->count, box->piece.bytes))
            return false;
    }
    box->piece.blocks = box->depth ? run->count : 1;
    for (int i = 0; i < SIDES; i++)
        box->piece.side[i] =
            (struct side){nests[i] ? nests[i]->at : 0, box->depth ? run->strides[i] : 0};
    run->count = 1;
    return true;
}
