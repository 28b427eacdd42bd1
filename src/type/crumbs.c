/* SPDX-License-Identifier: BSD-3-Clause */
/* The walk through irregular layouts, where all the cost is per block. */
#include "type/walk.h"

enum { LIST_LEAST = 32 }; /* blocks, before a list ends early in the hope of a faster way */

/* Where a cursor is in a handful, if it is at the start of a crumb. */
struct grip {
    const struct handful *handful; /* or NULL */
    size_t index;
};

INLINE size_t crumb_size_of(const struct part *part)
{
    return part->handful->crumbs.each ? part->handful->crumbs.each : part->bytes;
}

INLINE struct grip grip_of(const struct cursor *cursor)
{
    const struct part *part = cursor->top->part - 1;
    const size_t passed = (part->count - cursor->blocks) * part->bytes + cursor->used;
    if (!part->handful || (!passed && !part->crumb))
        return (struct grip){part->handful, 0};
    const size_t each = crumb_size_of(part);
    return passed % each == 0 ? (struct grip){part->handful, part->crumb + passed / each}
                              : (struct grip){0};
}

/* Cuts crumbs down to what a cursor can give: by its own list, or else from its block. */
INLINE void fit(const struct cursor *cursor, struct grip *grip, const struct handful *lead,
                struct crumbs *crumbs)
{
    const size_t left = cursor->bytes - cursor->used;
    if (grip->handful &&
        (grip->handful == lead || (crumbs->each && grip->handful->crumbs.each == crumbs->each))) {
        crumbs->count = MIN(crumbs->count, grip->handful->crumbs.count - grip->index);
        return;
    }
    grip->handful = NULL;
    if (left < crumbs->bytes) /* crumbs of several sizes go all or not at all */
        crumbs->count = crumbs->each ? MIN(crumbs->count, left / crumbs->each) : 0;
}

/* Puts the cursor at a later crumb of its handful. */
static void seek(struct cursor *cursor, const struct handful *handful, size_t index)
{
    const struct part *part = cursor->top->part - 1;
    for (const struct part *end = handful->end; end - part > 1;) {
        const struct part *middle = part + (end - part) / 2;
        *(middle->crumb <= index ? &part : &end) = middle;
    }
    const size_t passed = (index - part->crumb) * crumb_size_of(part);
    cursor->top->part = part + 1;
    cursor_enter(cursor, part, cursor->top->base + (uintptr_t)part->offset);
    cursor_pass(cursor, passed / part->bytes);
    cursor->used = passed % part->bytes;
}

INLINE struct trail take(struct cursor *cursor, struct grip grip, const struct crumbs *crumbs)
{
    if (!grip.handful)
        return (struct trail){cursor_take(cursor, crumbs->bytes, 1).at, NULL};
    const int32_t *offsets = grip.handful->offsets + grip.index;
    const struct trail trail = {cursor->block.at + cursor->used - (uintptr_t)*offsets, offsets};
    if (grip.index + crumbs->count < grip.handful->crumbs.count) {
        seek(cursor, grip.handful, grip.index + crumbs->count);
    } else {
        cursor->top->part = grip.handful->end;
        cursor->used = 0;
        cursor_pass(cursor, cursor->blocks);
    }
    return trail;
}

/* Only a handful with blocks of one size can be paired from its middle. */
INLINE struct grip grip_to_pair(const struct cursor *cursor)
{
    const struct grip grip = grip_of(cursor);
    return grip.index && !grip.handful->crumbs.each ? (struct grip){0} : grip;
}

/* Crumbs that take no step for each block: those of a handful. */
static bool take_at_once(struct cursor *there, struct cursor *here, struct crumbs *crumbs)
{
    struct grip far = grip_to_pair(there), near = grip_to_pair(here);
    const struct handful *lead = far.handful ? far.handful : near.handful;
    if (!lead)
        return false;
    *crumbs = lead->crumbs;
    fit(there, &far, lead, crumbs);
    fit(here, &near, lead, crumbs);
    /* Against short blocks, it would go a few at a time. */
    if ((!far.handful || !near.handful) && crumbs->count < RUN_LEAST)
        return false;
    if (crumbs->each)
        crumbs->bytes = crumbs->count * crumbs->each;
    crumbs->there = take(there, far, crumbs);
    crumbs->here = take(here, near, crumbs);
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

/* Where a handful, a tile or a long run may begin. */
INLINE bool is_at_landmark(const struct cursor *cursor, size_t long_run)
{
    const struct part *part = cursor->top->part - 1;
    return !part->crumb && cursor->blocks == part->count &&
           (part->handful || part->count >= long_run || cursor_copies(cursor) >= RUN_LEAST);
}

/* False if the cursor has ended or, for one that `looks_out`, come to a landmark. */
INLINE bool hand_pass(struct hand *hand, struct cursor *cursor, size_t bytes, bool looks_out,
                      size_t long_run)
{
    hand->at += bytes;
    if ((hand->left -= bytes))
        return true;
    cursor->used = 0;
    cursor_pass(cursor, 1);
    *hand = (struct hand){cursor->block.at, cursor->bytes};
    return cursor->blocks &&
           !((looks_out || cursor->blocks >= long_run) && is_at_landmark(cursor, long_run));
}

INLINE bool has_run(const struct cursor *cursor, size_t bytes)
{
    return cursor->bytes == bytes ? cursor->blocks >= RUN_LEAST
                                  : cursor->bytes - cursor->used >= RUN_LEAST * bytes;
}

static bool list_blocks(struct cursor *there, struct cursor *here, struct walk_limits most,
                        struct crumb_lists *restrict lists, struct crumbs *crumbs)
{
    const struct hand far_start = hand_of(there), near_start = hand_of(here);
    struct hand far = far_start, near = near_start;
    const size_t first = MIN(far.left, near.left);
    if (first > most.block || (has_run(there, first) && has_run(here, first)))
        return false;
    const size_t long_run = most.piece_cost * RUN_LEAST;
    size_t count = 0, total = 0, bytes = first, differences = 0;
    for (bool goes_on = true;
         goes_on && bytes <= most.block && count < CRUMBS && total + bytes <= most.bytes &&
         is_crumb_offset(far.at - far_start.at) && is_crumb_offset(near.at - near_start.at);
         bytes = MIN(far.left, near.left)) {
        lists->there[count] = (int32_t)(far.at - far_start.at);
        lists->here[count] = (int32_t)(near.at - near_start.at);
        lists->sizes[count++] = (uint16_t)bytes;
        total += bytes;
        differences |= bytes ^ first;
        /* A block that is too large for a handful often lies between two. */
        const bool looks_out = count >= LIST_LEAST || bytes > CRUMB_MOST;
        goes_on = hand_pass(&far, there, bytes, looks_out, long_run);
        goes_on &= hand_pass(&near, here, bytes, looks_out, long_run);
    }
    there->used = there->bytes - far.left;
    here->used = here->bytes - near.left;
    *crumbs = (struct crumbs){count,
                              total,
                              differences ? 0 : first,
                              lists->sizes,
                              {far_start.at, total > far_start.left ? lists->there : NULL},
                              {near_start.at, total > near_start.left ? lists->here : NULL},
                              {0}};
    return true;
}

bool walk_crumbs(struct cursor *there, struct cursor *here, struct walk_limits most,
                 struct crumb_lists *lists, struct crumbs *crumbs)
{
    return there->blocks && here->blocks &&
           (take_at_once(there, here, crumbs) || list_blocks(there, here, most, lists, crumbs));
}

bool cursor_take_crumbs(struct cursor *cursor, size_t room, struct crumbs *crumbs)
{
    const struct grip grip = grip_of(cursor);
    if (!grip.handful)
        return false;
    *crumbs = grip.handful->crumbs;
    if (grip.index || crumbs->bytes > room) {
        const size_t left = crumbs->count - grip.index;
        size_t count = crumbs->each ? MIN(left, room / crumbs->each) : 0,
               bytes = count * crumbs->each;
        if (!crumbs->each)
            for (crumbs->sizes += grip.index; count < left && bytes + crumbs->sizes[count] <= room;)
                bytes += crumbs->sizes[count++];
        if (!count)
            return false;
        crumbs->count = count, crumbs->bytes = bytes;
    }
    crumbs->there = take(cursor, grip, crumbs);
    return true;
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
