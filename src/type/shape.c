/* SPDX-License-Identifier: BSD-3-Clause */
/* Makes and frees shapes, and writes short inner ones out. */
#include "type/shape.h"

struct shape *shape_new(size_t capacity)
{
    struct shape *shape = capacity > PTRDIFF_MAX / sizeof(struct part)
                              ? NULL
                              : malloc(sizeof *shape + capacity * sizeof *shape->parts);
    if (shape) {
        atomic_init(&shape->users, 1);
        shape->depth = 1;
        shape->count = 0;
    }
    return shape;
}

void shape_release(struct shape *shape) /* NOLINT(misc-no-recursion): depth is limited */
{
    /* Acquire and release: every user's reads come before the free. */
    if (!shape || atomic_fetch_sub_explicit(&shape->users, 1, memory_order_acq_rel) > 1)
        return;
    for (size_t i = 0; i < shape->count; i++) {
        if (shape->parts[i].inner)
            shape_release(shape->parts[i].inner);
        if (shape->parts[i].handful && !shape->parts[i].crumb)
            free(shape->parts[i].handful);
    }
    free(shape);
}

static oriel_status_t part_wrap(struct part *part, size_t count, ptrdiff_t stride)
{
    struct shape *level = shape_new(1);
    if (!level)
        return OUT_OF_MEMORY("a layout");
    shape_append(level, *part);
    *part = (struct part){.stride = stride, .count = count, .inner = level};
    return ORIEL_OK;
}

oriel_status_t part_nest(struct part *part, size_t count, ptrdiff_t stride)
{
    return part_repeat(part, count, stride) ? ORIEL_OK : part_wrap(part, count, stride);
}

/*
 * A walk that enters a struct for every few blocks takes up to ten times as long as handfuls or a
 * tile do. These bound the memory that avoids it: the runs for one part, and those added to a
 * shape.
 */
enum { UNROLLED_MOST = 48, ADDED_MOST = 1 << 18 };

/* The runs that a part unrolls into, or 0 if it stays. */
static size_t runs_of(const struct part *part)
{
    const struct shape *inner = part->inner;
    return inner && inner->depth == 1 && part->count <= UNROLLED_MOST / inner->count
               ? part->count * inner->count
               : 0;
}

static void append_runs(struct shape *shape, const struct part *part)
{
    const struct part *const first = part->inner->parts, *const end = first + part->inner->count;
    uintptr_t at = (uintptr_t)part->offset;
    for (size_t copy = 0; copy < part->count; copy++, at += (uintptr_t)part->stride)
        for (const struct part *run = first; run < end; run++)
            shape_append(shape, (struct part){.offset = (ptrdiff_t)(at + (uintptr_t)run->offset),
                                              .stride = run->stride,
                                              .count = run->count,
                                              .bytes = run->bytes});
}

oriel_status_t shape_unroll(struct shape **shape)
{
    const struct part *const first = (*shape)->parts, *const end = first + (*shape)->count;
    size_t added = 0;
    for (const struct part *part = first; (*shape)->depth > 1 && part < end; part++)
        added += runs_of(part);
    if (!added || added > ADDED_MOST)
        return ORIEL_OK;
    struct shape *unrolled = shape_new((*shape)->count + added);
    if (!unrolled)
        return OUT_OF_MEMORY("a layout");
    for (const struct part *part = first; part < end; part++)
        if (runs_of(part))
            append_runs(unrolled, part);
        else
            shape_append(unrolled, part_share(*part));
    shape_release(*shape);
    *shape = unrolled;
    return ORIEL_OK;
}

/* Nested loops do not count, since they are best left for a box. */
static bool is_a_few_structs(const struct part *part)
{
    return runs_of(part) && part->inner->count > 1;
}

oriel_status_t root_unroll(struct part *root, ptrdiff_t extent, uint8_t element)
{
    /* If copies of the layout continue the root's own, all of them make one tile as they are. */
    struct part twice = *root;
    if (is_a_few_structs(root) && !part_repeat(&twice, 2, extent))
        TRY(part_wrap(root, 1, 0));
    if (!root->inner || root->inner->count > 1 || !is_a_few_structs(root->inner->parts))
        return ORIEL_OK;
    TRY(shape_unroll(&root->inner));
    return shape_list_handfuls(root->inner, element);
}
