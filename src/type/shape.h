/* SPDX-License-Identifier: BSD-3-Clause */
/* What the constructors make shapes with. */
#ifndef ORIEL_TYPE_SHAPE_H
#define ORIEL_TYPE_SHAPE_H

#include "type/layout.h"

struct shape *shape_new(size_t capacity); /* NULL if memory has run out */
void shape_release(struct shape *shape);  /* takes NULL too */

static inline struct part part_share(struct part part)
{
    if (part.inner) /* relaxed: the caller is a user already */
        atomic_fetch_add_explicit(&part.inner->users, 1, memory_order_relaxed);
    return part;
}

/* Takes over `part`, and joins it to the last one where they make one block or one stride. */
INLINE void shape_append(struct shape *shape, struct part part)
{
    struct part *last = shape->count ? &shape->parts[shape->count - 1] : NULL;
    if (last && !last->inner && !part.inner && part.count == 1) {
        const uintptr_t step = (uintptr_t)part.offset - (uintptr_t)last->offset;
        if (last->count == 1 && step == last->bytes) {
            last->bytes += part.bytes;
            return;
        }
        if (last->bytes == part.bytes &&
            (last->count == 1 || step == last->count * (uintptr_t)last->stride)) {
            last->stride = last->count == 1 ? (ptrdiff_t)step : last->stride;
            last->count++;
            return;
        }
    }
    shape->parts[shape->count++] = part;
    if (part.inner)
        shape->depth = MAX(shape->depth, part.inner->depth + 1);
}

/* Like part_repeat, but adds a level if it must. */
oriel_status_t part_nest(struct part *part, size_t count, ptrdiff_t stride);

/* Replaces a shape that has no handfuls yet by one with its short inner shapes written out. */
oriel_status_t shape_unroll(struct shape **shape);
/* The same, with handfuls, if a root that repeats at `extent` is or repeats a few structs. */
oriel_status_t root_unroll(struct part *root, ptrdiff_t extent, uint8_t element);

#endif
