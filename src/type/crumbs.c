/* SPDX-License-Identifier: BSD-3-Clause */
/* The walk through irregular layouts, where all the cost is per block. */
#include "type/walk.h"

/* What is left of a cursor's block, kept in registers; nothing at the cursor's end. */
struct hand {
    uintptr_t at;
    size_t left;
};

INLINE struct hand hand_of(const struct cursor *cursor)
{
    return (struct hand){cursor->block.at + cursor->used,
                         cursor->blocks ? cursor->bytes - cursor->used : 0};
}

/* False if the cursor has ended. */
INLINE bool hand_pass(struct hand *hand, struct cursor *cursor, size_t bytes)
{
    hand->at += bytes;
    if ((hand->left -= bytes))
        return true;
    cursor_pass(cursor, 1);
    *hand = (struct hand){cursor->block.at, cursor->bytes};
    return cursor->blocks;
}

INLINE bool has_run(const struct cursor *cursor, size_t bytes)
{
    return cursor->bytes == bytes ? cursor->blocks >= RUN_LEAST
                                  : cursor->bytes - cursor->used >= RUN_LEAST * bytes;
}

/* Whether the cursor is at the start of a block, with many parts to follow in its frame. */
INLINE bool is_in_list(const struct cursor *cursor)
{
    return !cursor->used && cursor->top->end - cursor->top->part >= RUN_LEAST;
}

enum partner { TWIN, PACKED_HERE, PACKED_THERE };

/*
 * The usual cases go by whole parts of `list`, with nothing to compare: the other side is at the
 * same place in the same layout, or within a long block. Stops before the last part of the frame.
 */
INLINE size_t list_crumbs(struct cursor *list, struct cursor *other, enum partner partner,
                          struct crumb *restrict crumbs)
{
    const struct part *part = list->top->part, *const end = list->top->end;
    const uintptr_t base = list->top->base, apart = other->block.at - list->block.at;
    struct part run = {.stride = list->block.stride, .count = list->blocks, .bytes = list->bytes};
    struct hand packed = hand_of(other);
    struct crumb *crumb = crumbs;
    uintptr_t at = list->block.at;
    for (; part < end && !part->inner && run.bytes <= CRUMB_MOST &&
           run.count <= (size_t)(crumbs + CRUMBS - crumb) &&
           (partner == TWIN || run.count * run.bytes < packed.left);
         run = *part++, at = base + (uintptr_t)run.offset) {
        packed.left -= run.count * run.bytes;
        do {
            *crumb++ = partner == TWIN          ? (struct crumb){at, at + apart, run.bytes}
                       : partner == PACKED_HERE ? (struct crumb){at, packed.at, run.bytes}
                                                : (struct crumb){packed.at, at, run.bytes};
            at += (uintptr_t)run.stride;
            packed.at += run.bytes;
        } while (--run.count);
    }
    list->top->part = part;
    cursor_enter(list, &run, at);
    if (partner == TWIN) {
        other->top->part = part;
        cursor_enter(other, &run, at + apart);
    } else {
        other->used = other->bytes - packed.left;
    }
    return (size_t)(crumb - crumbs);
}

static size_t usual_crumbs(struct cursor *there, struct cursor *here, struct crumb *restrict crumbs)
{
    if (!is_in_list(there))
        return is_in_list(here) ? list_crumbs(here, there, PACKED_THERE, crumbs) : 0;
    if (here->top->part == there->top->part && here->blocks == there->blocks && !here->used)
        return list_crumbs(there, here, TWIN, crumbs);
    return list_crumbs(there, here, PACKED_HERE, crumbs);
}

size_t walk_crumbs(struct cursor *there, struct cursor *here, struct crumb crumbs[restrict CRUMBS])
{
    struct hand far = hand_of(there), near = hand_of(here);
    size_t bytes = MIN(far.left, near.left);
    if (!bytes || bytes > CRUMB_MOST || (has_run(there, bytes) && has_run(here, bytes)))
        return 0;
    struct crumb *crumb = crumbs + usual_crumbs(there, here, crumbs);
    if (crumb > crumbs)
        return (size_t)(crumb - crumbs);
    for (bool goes_on = true; goes_on && bytes <= CRUMB_MOST && crumb < crumbs + CRUMBS;
         bytes = MIN(far.left, near.left)) {
        *crumb++ = (struct crumb){far.at, near.at, bytes};
        goes_on = hand_pass(&far, there, bytes);
        goes_on &= hand_pass(&near, here, bytes);
    }
    there->used = there->bytes - far.left;
    here->used = here->bytes - near.left;
    return (size_t)(crumb - crumbs);
}
