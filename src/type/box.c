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

static size_t step_of(const struct level *level, int side)
{
    return (size_t)labs(level->strides[side]);
}

/* Whether each level steps over all those with shorter steps, so that any order will do. */
static bool levels_are_apart(const struct box *box, struct nest *const nests[SIDES])
{
    const struct level *const end = box->levels + box->depth;
    for (int i = 0; i < SIDES; i++)
        for (const struct level *level = box->levels; nests[i] && level < end; level++) {
            size_t span = box->piece.bytes;
            for (const struct level *other = box->levels; other < end; other++)
                if (other != level && step_of(other, i) <= step_of(level, i))
                    span += step_of(other, i) * (other->count - 1);
            if (step_of(level, i) < span)
                return false;
        }
    return true;
}

enum { CACHE_HALF = 256 << 10 }; /* of the smallest second-level caches in use */

/*
 * The power of two in a stride leaves its blocks only some of a cache's sets. In a transposition,
 * a long run then evicts the lines that the next piece comes back for.
 */
static bool evicts_itself(const struct level *run, const struct level *next)
{
    for (int i = 0; i < SIDES; i++) {
        const size_t step = step_of(run, i);
        if (step_of(next, i) < CACHE_LINE && (step & -step) > CACHE_HALF / run->count)
            return true;
    }
    return false;
}

/* A strip takes a third of the nearest cache. */
static bool stays_in_cache(const struct level *run)
{
    return run->count <= MIN(3 * strip_copies(run->strides), TILE_COPIES);
}

/* Shortens such a run, and goes through all the other levels once for each strip of it. */
static void cut_strips(struct box *box, struct nest *const nests[SIDES])
{
    struct level *run = box->levels;
    if (box->depth < 2 || box->depth == BOX_LEVELS || run->count % BOX_STRIP ||
        !evicts_itself(run, run + 1) || !levels_are_apart(box, nests))
        return;
    struct level *strips = &box->levels[box->depth++];
    *strips = (struct level){.count = run->count / BOX_STRIP};
    for (int i = 0; i < SIDES; i++)
        strips->strides[i] = (ptrdiff_t)((uintptr_t)run->strides[i] * BOX_STRIP);
    run->count = BOX_STRIP;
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
    if (run != box->levels && (!stays_in_cache(run) || !levels_are_apart(box, nests))) {
        run = box->levels;
        if (run_is_slight(run->count, box->piece.bytes))
            return false;
    }
    cut_strips(box, nests);
    box->piece.blocks = box->depth ? run->count : 1;
    for (int i = 0; i < SIDES; i++)
        box->piece.side[i] =
            (struct side){nests[i] ? nests[i]->at : 0, box->depth ? run->strides[i] : 0};
    run->count = 1;
    return true;
}
