/* SPDX-License-Identifier: BSD-3-Clause */
/* Layouts: trees whose size follows their description, with regular levels merged. */
#ifndef ORIEL_TYPE_LAYOUT_H
#define ORIEL_TYPE_LAYOUT_H

#include "type/crumbs.h"

/* The blocks of several slight parts of a shape, as ready crumbs. */
struct handful {
    const struct part *end;
    struct crumbs crumbs; /* without their trails */
    int32_t offsets[];    /* from the first block */
};

/* `count` copies, `stride` apart, of the shape `inner` or, without one, of a block of `bytes`. */
struct part {
    ptrdiff_t offset, stride;
    size_t count, bytes;
    struct shape *inner;
    struct handful *handful; /* that it belongs to, if any; its first part owns it */
    size_t crumb;            /* the index of its first there */
};

enum {
    RUN_LEAST = 8,        /* small blocks that are worth a piece */
    TINY_BLOCK_MOST = 16, /* bytes of a block that costs as much as a larger one */
};

static inline bool run_is_slight(size_t blocks, size_t bytes)
{
    return blocks < RUN_LEAST && bytes <= CRUMB_MOST;
}

/* A sequence of parts. Immutable, and shared by the layouts that are built from it. */
struct shape {
    atomic_size_t users;
    size_t depth, count;
    struct part parts[];
};

/* handful.c. `element` is the layout's. */
oriel_status_t shape_list_handfuls(struct shape *shape, uint8_t element);

/* Puts and gets must skip the gap inside a pair, but accumulates need each element whole. */
enum view { VIEW_BYTES, VIEW_ELEMENTS, VIEWS };

struct oriel_type {
    struct part root[VIEWS];
    size_t size[VIEWS];
    ptrdiff_t lower, extent;
    ptrdiff_t first, end; /* the bounds of its data */
    uint8_t element;      /* ELEMENT_NONE if it has several */
    bool resized;         /* its bounds were set, and so outrank those of its neighbours */
};

extern INTERNAL struct oriel_type predefined_types[ELEMENTS];

enum { LAYOUT_LEAST = 4096 }; /* as a handle, which is its address */

static inline bool type_is_predefined(oriel_type_t type)
{
    return (uintptr_t)type < ELEMENTS;
}

static inline oriel_status_t type_resolve(oriel_type_t handle, const struct oriel_type **type)
{
    if (UNLIKELY(!handle || (!type_is_predefined(handle) && (uintptr_t)handle < LAYOUT_LEAST)))
        return FAIL(ORIEL_ERR_TYPE, "%zu is neither a predefined type nor a layout",
                    (size_t)handle);
    *type = type_is_predefined(handle) ? &predefined_types[(uintptr_t)handle] : handle;
    return ORIEL_OK;
}

static inline bool type_is_one_block(const struct oriel_type *type, enum view view, size_t count)
{
    const struct part *root = &type->root[view];
    return root->count == 1 && !root->inner &&
           (count <= 1 || type->extent == (ptrdiff_t)root->bytes);
}

/* Turns `part` into `count` copies of itself, if that needs no new level. */
static inline bool part_repeat(struct part *part, size_t count, ptrdiff_t stride)
{
    ptrdiff_t period = 0;
    if (count == 1 || !part->count)
        return true;
    if (part->count == 1 && !part->inner && stride == (ptrdiff_t)part->bytes) {
        part->bytes *= count;
    } else if (part->count == 1) {
        part->count = count;
        part->stride = stride;
    } else if (!__builtin_mul_overflow(part->count, part->stride, &period) && period == stride) {
        part->count *= count;
    } else {
        return false;
    }
    return true;
}

/* Widens [*low, *high) to cover `count` copies, `stride` apart. False on overflow. */
static inline bool span_repeat(ptrdiff_t *low, ptrdiff_t *high, size_t count, ptrdiff_t stride)
{
    ptrdiff_t reach = 0;
    if (__builtin_mul_overflow(count - 1, stride, &reach))
        return false;
    ptrdiff_t *edge = reach < 0 ? low : high;
    return !__builtin_add_overflow(*edge, reach, edge);
}

#endif
