/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Direct operations that need no walk, since each side is packed or has a shallow layout with the
 * same runs of blocks as the others, wherever those lie. Nothing here needs ownership.
 */
#ifndef ORIEL_PATH_RUNS_H
#define ORIEL_PATH_RUNS_H

#include "path/direct.h"

/* `repeats` copies of `count` parts that have no inner shape. */
struct runs {
    const struct part *lead; /* any side's, or NULL while all are packed */
    size_t count, repeats;
    const struct part *parts[SIDES]; /* NULL for a side that is packed */
    struct side copies[SIDES];
};

/* A walk pairs lists of crumbs of one size faster than this could compare them. */
INLINE bool runs_are_alike(const struct part *a, const struct part *b, size_t count)
{
    for (const struct part *end = a + count; a < end; a++, b++)
        if (a->count != b->count || a->bytes != b->bytes || !a->handful != !b->handful ||
            (a->handful &&
             (a->crumb != b->crumb || a->handful->crumbs.each || b->handful->crumbs.each)))
            return false;
    return true;
}

/* Beyond these, it pays to go through copies of a short shape as a tile or a box. */
enum { RUNS_MOST = 32, RUNS_BYTES = 8192 };

/* Adds a side of `bytes`, which must be the size of every side. False if a walk is needed. */
INLINE bool runs_add(struct runs *runs, int side, uintptr_t base, size_t copies,
                     const struct oriel_type *type, enum view view, size_t bytes)
{
    const struct part *root = &type->root[view], *parts = root;
    struct side *place = &runs->copies[side];
    size_t count = 1;
    if (type_is_one_block(type, view, copies)) {
        place->at = base + (uintptr_t)root->offset;
        return true;
    }
    *place = (struct side){base, type->extent};
    if (root->inner) {
        if (root->inner->depth > 1 || (root->count > 1 && copies > 1))
            return false;
        place->at += (uintptr_t)root->offset;
        if (root->count > 1)
            place->stride = root->stride, copies = root->count;
        parts = root->inner->parts, count = root->inner->count;
    }
    runs->parts[side] = parts;
    if (runs->lead)
        return copies == runs->repeats &&
               (parts == runs->lead ||
                (count == runs->count && runs_are_alike(parts, runs->lead, count)));
    runs->lead = parts, runs->count = count, runs->repeats = copies;
    return copies == 1 || count > MEMBERS_MOST ||
           (bytes <= RUNS_BYTES && copies * count <= RUNS_MOST);
}

/* `done` counts the bytes of all earlier runs. */
INLINE struct piece piece_of_run(const struct runs *runs, size_t copy, size_t index, size_t done)
{
    struct piece piece = {.bytes = runs->lead[index].bytes, .blocks = runs->lead[index].count};
#pragma GCC unroll 3
    for (int i = 0; i < SIDES; i++) {
        const struct part *parts = runs->parts[i];
        const struct side copies = runs->copies[i];
        piece.side[i] = parts ? (struct side){copies.at + copy * (uintptr_t)copies.stride +
                                                  (uintptr_t)parts[index].offset,
                                              parts[index].stride}
                              : (struct side){copies.at + done, (ptrdiff_t)piece.bytes};
    }
    return piece;
}

/* The handful that begins with the run at `index`, whose piece is `first`. */
INLINE void apply_handful(const struct target *target, struct action action,
                          const struct runs *runs, size_t index, const struct piece *first)
{
    struct trail trails[SIDES];
    struct crumbs crumbs = runs->lead[index].handful->crumbs;
#pragma GCC unroll 3
    for (int i = 0; i < SIDES; i++)
        trails[i] = (struct trail){first->side[i].at,
                                   runs->parts[i] ? runs->parts[i][index].handful->offsets : NULL};
    crumbs.there = trails[SIDE_TARGET];
    crumbs.here = action_fetches(action) ? trails[SIDE_RESULT] : trails[SIDE_ORIGIN];
    crumbs.operands = trails[SIDE_ORIGIN];
    direct_apply_crumbs(target->hub, target->control, target->memory, action, &crumbs);
}

/* For any call but a swap, and runs that have a lead. */
INLINE void direct_apply_runs(struct target *target, struct action action, const struct runs *runs)
{
    const bool takes_crumbs = !action_is_atomic(action) || action_takes_crumbs(action);
    for (size_t copy = 0, done = 0; copy < runs->repeats; copy++)
        for (size_t index = 0; index < runs->count;) {
            const struct piece piece = piece_of_run(runs, copy, index, done);
            const struct handful *handful = takes_crumbs ? runs->lead[index].handful : NULL;
            if (handful)
                apply_handful(target, action, runs, index, &piece);
            else
                direct_apply_any(target, action, &piece);
            done += handful ? handful->crumbs.bytes : piece.blocks * piece.bytes;
            index = handful ? (size_t)(handful->end - runs->lead) : index + 1;
        }
}

#endif
