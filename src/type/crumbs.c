/* SPDX-License-Identifier: BSD-3-Clause */
/* The walk through irregular layouts, where all the cost is per block. */
#include "type/walk.h"

enum { LIST_LEAST = 32 }; /* blocks, before a list ends early in the hope of a faster way */

static const struct handful *handful_ahead(const struct cursor *cursor)
{
    return cursor_begins_part(cursor) ? cursor->top->part[-1].handful : NULL;
}

/* `own` is the handful at the cursor, if any. Without the same, it needs a block that holds all. */
static bool can_take(const struct cursor *cursor, const struct handful *own,
                     const struct handful *handful)
{
    return own == handful || cursor->bytes - cursor->used >= handful->crumbs.bytes;
}

static struct trail take(struct cursor *cursor, const struct handful *own,
                         const struct handful *handful)
{
    if (own != handful)
        return (struct trail){cursor_take(cursor, handful->crumbs.bytes, 1).at, NULL};
    const struct trail trail = {cursor->block.at, handful->offsets};
    cursor->top->part += handful->parts - 1;
    cursor_pass(cursor, cursor->blocks);
    return trail;
}

static bool take_handful(struct cursor *there, struct cursor *here, struct crumbs *crumbs)
{
    const struct handful *far = handful_ahead(there), *near = handful_ahead(here);
    const struct handful *handful = far ? far : near;
    if (!handful || !can_take(there, far, handful) || !can_take(here, near, handful))
        return false;
    *crumbs = handful->crumbs;
    crumbs->there = take(there, far, handful);
    crumbs->here = take(here, near, handful);
    return true;
}

/* What is left of a cursor's block, kept in registers. */
struct hand {
    uintptr_t at;
    size_t left;
};

INLINE struct hand hand_of(const struct cursor *cursor)
{
    return (struct hand){cursor->block.at + cursor->used, cursor->bytes - cursor->used};
}

/* False if the cursor has ended or, for one that `looks_out`, come to a handful or a repeat. */
INLINE bool hand_pass(struct hand *hand, struct cursor *cursor, size_t bytes, bool looks_out)
{
    hand->at += bytes;
    if ((hand->left -= bytes))
        return true;
    cursor->used = 0;
    cursor_pass(cursor, 1);
    *hand = (struct hand){cursor->block.at, cursor->bytes};
    return cursor->blocks &&
           !(looks_out && (handful_ahead(cursor) || cursor_copies(cursor) >= RUN_LEAST));
}

INLINE bool has_run(const struct cursor *cursor, size_t bytes)
{
    return cursor->bytes == bytes ? cursor->blocks >= RUN_LEAST
                                  : cursor->bytes - cursor->used >= RUN_LEAST * bytes;
}

static bool list_blocks(struct cursor *there, struct cursor *here,
                        struct crumb_lists *restrict lists, struct crumbs *crumbs)
{
    const struct hand far_start = hand_of(there), near_start = hand_of(here);
    struct hand far = far_start, near = near_start;
    const size_t first = MIN(far.left, near.left);
    if (first > CRUMB_MOST || (has_run(there, first) && has_run(here, first)))
        return false;
    size_t count = 0, total = 0, bytes = first, differences = 0;
    for (bool goes_on = true;
         goes_on && bytes <= CRUMB_MOST && count < CRUMBS && total + bytes <= CRUMBS_BYTES &&
         is_crumb_offset(far.at - far_start.at) && is_crumb_offset(near.at - near_start.at);
         bytes = MIN(far.left, near.left)) {
        lists->there[count] = (int32_t)(far.at - far_start.at);
        lists->here[count] = (int32_t)(near.at - near_start.at);
        lists->sizes[count++] = (uint16_t)bytes;
        total += bytes;
        differences |= bytes ^ first;
        goes_on = hand_pass(&far, there, bytes, count >= LIST_LEAST);
        goes_on &= hand_pass(&near, here, bytes, count >= LIST_LEAST);
    }
    there->used = there->bytes - far.left;
    here->used = here->bytes - near.left;
    *crumbs = (struct crumbs){count,
                              total,
                              differences ? 0 : first,
                              lists->sizes,
                              {far_start.at, total > far_start.left ? lists->there : NULL},
                              {near_start.at, total > near_start.left ? lists->here : NULL}};
    return true;
}

bool walk_crumbs(struct cursor *there, struct cursor *here, struct crumb_lists *lists,
                 struct crumbs *crumbs)
{
    return there->blocks && here->blocks &&
           (take_handful(there, here, crumbs) || list_blocks(there, here, lists, crumbs));
}

VECTORISED struct piece crumbs_span(const struct crumbs *crumbs)
{
    const crumb_offset *offsets = crumbs->there.offsets;
    int32_t low = offsets ? offsets[0] : 0, last = low;
    int64_t high = offsets ? INT64_MIN : (int64_t)crumbs->bytes;
    if (offsets && crumbs->each) {
#pragma omp simd reduction(min : low) reduction(max : last)
        for (size_t i = 0; i < crumbs->count; i++)
            low = MIN(low, offsets[i]), last = MAX(last, offsets[i]);
        high = last + (int64_t)crumbs->each;
    } else if (offsets) {
#pragma omp simd reduction(min : low) reduction(max : high)
        for (size_t i = 0; i < crumbs->count; i++)
            low = MIN(low, offsets[i]), high = MAX(high, (int64_t)offsets[i] + crumbs->sizes[i]);
    }
    return (struct piece){(size_t)(high - low), 1,
                          .side[SIDE_TARGET].at = crumbs->there.at + (uintptr_t)low};
}
