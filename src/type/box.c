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

/* Whether the next piece comes back for this one's lines, as in a transposition. */
static bool shares_lines(const struct level *run, const struct level *next)
{
    for (int i = 0; i < SIDES; i++)
        if (step_of(next, i) < CACHE_LINE && step_of(run, i) >= CACHE_LINE)
            return true;
    return false;
}

/* Shortens the run, and goes through all the other levels once for each strip of it. */
static void cut_strips(struct box *box, struct level *run, size_t strip)
{
    struct level *strips = &box->levels[box->depth++];
    *strips = (struct level){.count = (run->count - 1) / strip + 1};
    for (int i = 0; i < SIDES; i++)
        strips->strides[i] = (ptrdiff_t)((uintptr_t)run->strides[i] * strip);
    box->shortfall = strips->count * strip - run->count;
    run->count = strip;
}

/* Of pieces that come back for the same lines: all of a level that fits the cache, or a strip. */
static size_t run_length(const struct level *level, size_t piece_cost)
{
    if (level->count <= (size_t)STRIPS_PER_CACHE * RUN_LEAST) /* spares small boxes a division */
        return level->count;
    const size_t strip = strip_copies(level->strides), most = MIN(level->count, TILE_COPIES);
    return level->count <= STRIPS_PER_CACHE * strip ? most : MIN(most, strip * piece_cost);
}

enum {
    TINY_RUN_LEAST = 64, /* blocks under a cache line that are worth a piece */
    LEVEL_GAIN = 2,      /* so many times longer pieces are worth another level, */
    STRIP_GAIN = 3,      /* or strips, each of which goes through the other levels again */
};

/*
 * The level that pieces run along, or NULL if there is no good one. An outer level may make fewer
 * pieces than the innermost, but each of those goes through the same memory.
 */
static struct level *choose_run(struct box *box, struct nest *const nests[SIDES], size_t piece_cost)
{
    struct level *const innermost = box->levels, *run = innermost;
    const size_t bytes = box->piece.bytes, enough = bytes < CACHE_LINE ? TINY_RUN_LEAST : RUN_LEAST;
    if (box->depth < 2)
        return innermost;
    size_t length = shares_lines(run, run + 1) ? run_length(run, piece_cost) : run->count;
    for (struct level *level = run + 1; length < enough && level < innermost + box->depth;
         level++) {
        const size_t longer = run_length(level, piece_cost);
        if (longer == level->count ? longer >= LEVEL_GAIN * length
                                   : longer >= STRIP_GAIN * length && bytes <= CRUMB_MOST)
            run = level, length = longer;
    }
    const bool has_strips = length < run->count;
    if (run == innermost && !has_strips)
        return innermost;
    if ((has_strips && box->depth == BOX_LEVELS) || !levels_are_apart(box, nests))
        return run_is_slight(innermost->count, bytes) ? NULL : innermost;
    if (has_strips)
        cut_strips(box, run, length);
    return run;
}

bool box_start(struct box *box, struct nest *const nests[SIDES], size_t piece_cost)
{
    struct level block;
    if (!level_take(&block, nests))
        return false;
    box->piece.bytes = block.count;
    box->piece.used = box->shortfall = 0;
    for (box->depth = 0; nests[SIDE_TARGET]->depth; box->depth++)
        if (box->depth == BOX_LEVELS || !level_take(&box->levels[box->depth], nests))
            return false;
    struct level *run = choose_run(box, nests, piece_cost);
    if (!run)
        return false;
    box->piece.blocks = box->depth ? run->count : 1;
    for (int i = 0; i < SIDES; i++)
        box->piece.side[i] =
            (struct side){nests[i] ? nests[i]->at : 0, box->depth ? run->strides[i] : 0};
    run->count = 1;
    return true;
}
