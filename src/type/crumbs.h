/* SPDX-License-Identifier: BSD-3-Clause */
/* Crumbs: a list of small blocks at irregular places, which would cost far more as pieces. */
#ifndef ORIEL_TYPE_CRUMBS_H
#define ORIEL_TYPE_CRUMBS_H

#include "type/element.h"

enum {
    CRUMB_MOST = 256, /* bytes of one block in a handful */
    CRUMBS = 378,
    CRUMBS_BYTES = 2016, /* with their offsets, crumbs of one size then fit a message of a ring */
    DIRECT_CRUMBS_BYTES = 8 * CRUMBS_BYTES, /* those that are applied at once need fit no message */
};

/* What a path means for a walk. */
struct walk_limits {
    size_t block, bytes; /* of a list that the walk makes as it goes */
    size_t piece_cost;   /* in direct pieces */
};

/* A larger block may go by RDMA, and each piece is a record. */
#define LIMITS_BY_MESSAGE ((struct walk_limits){1023, CRUMBS_BYTES, 4})
#define LIMITS_DIRECT ((struct walk_limits){COPY_LARGE, DIRECT_CRUMBS_BYTES, 1})

/* Lists are read straight from messages. */
typedef int32_t LOOSE crumb_offset;
typedef uint16_t LOOSE crumb_size;

/* Where the blocks of one side lie. Without offsets, they are packed. */
struct trail {
    uintptr_t at;
    const crumb_offset *offsets;
};

struct crumbs {
    size_t count, bytes;
    size_t each; /* the size of every block, or 0 if `sizes` gives them */
    const crumb_size *sizes;
    struct trail there, here; /* the target's side, and the other */
    struct trail operands;    /* only if `here` is the result of a call that updates too */
};

/* Room for the lists of any crumbs. */
struct crumb_lists {
    int32_t there[CRUMBS], here[CRUMBS];
    uint16_t sizes[CRUMBS];
};

INLINE size_t crumb_bytes(const struct crumbs *crumbs, size_t index)
{
    return crumbs->each ? crumbs->each : crumbs->sizes[index];
}

/* `before` counts the bytes of the earlier blocks. */
INLINE uintptr_t trail_at(struct trail trail, size_t index, size_t before)
{
    return trail.at + (trail.offsets ? (uintptr_t)trail.offsets[index] : before);
}

INLINE struct trail trail_packed(uintptr_t at)
{
    return (struct trail){at, NULL};
}

/* Whether a list can hold this difference of two addresses. */
static inline bool is_crumb_offset(uintptr_t difference)
{
    return (intptr_t)difference == (int32_t)difference;
}

/* The largest grain that blocks of both sizes can be cut into. */
static inline size_t common_divisor(size_t a, size_t b)
{
    while (a != b && b) {
        const size_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* copy.c. Takes only the sizes from `crumbs`. */
void copy_crumbs(struct trail into, struct trail from, const struct crumbs *crumbs);

#endif
