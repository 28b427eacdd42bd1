/* SPDX-License-Identifier: BSD-3-Clause */
#include "type/walk.h"

INLINE void cursor_enter(struct cursor *cursor, const struct part *part, uintptr_t at)
{
    cursor->block = (struct side){at, part->stride};
    cursor->bytes = part->bytes;
    cursor->blocks = part->count;
}

/* Finds the next part that is made of blocks; leaves `blocks` 0 at the end. */
static void cursor_descend(struct cursor *cursor)
{
    struct frame *top = cursor->top;
    for (;;) {
        if (top->part == top->end) {
            if (top == cursor->frames)
                break;
            top--;
            continue;
        }
        const struct part *part = top->part;
        const uintptr_t at =
            top->base + (uintptr_t)part->offset + top->index * (uintptr_t)part->stride;
        if (!part->inner || ++top->index == part->count) {
            top->part++;
            top->index = 0;
        }
        if (!part->inner) {
            cursor_enter(cursor, part, at);
            break;
        }
        *++top = (struct frame){part->inner->parts, part->inner->parts + part->inner->count, 0, at};
    }
    cursor->top = top;
}

/* Starts the next copy of a type whose repeats did not merge into its root. */
static void cursor_advance(struct cursor *cursor)
{
    cursor_descend(cursor);
    if (cursor->blocks || !cursor->outer.count)
        return;
    cursor->frames[0] =
        (struct frame){&cursor->root, &cursor->root + 1, 0, (uintptr_t)cursor->outer.offset};
    cursor->outer.offset =
        (ptrdiff_t)((uintptr_t)cursor->outer.offset + (uintptr_t)cursor->outer.stride);
    cursor->outer.count--;
    cursor_descend(cursor);
}

void cursor_start(struct cursor *cursor, uintptr_t base, size_t count,
                  const struct oriel_type *type, enum view view)
{
    cursor->root = type->root[view];
    cursor->outer.offset = (ptrdiff_t)base;
    cursor->outer.stride = type->extent;
    cursor->outer.count = part_repeat(&cursor->root, count, type->extent) ? 1 : count;
    cursor->used = cursor->blocks = 0;
    cursor->top = cursor->frames;
    cursor->top->part = cursor->top->end = NULL;
    cursor_advance(cursor);
}

/* How many blocks of `bytes` lie at one stride from here: the rest of a run, or cuts of a block. */
static size_t cursor_room(const struct cursor *cursor, size_t bytes, size_t wanted)
{
    if (cursor->bytes == bytes)
        return MIN(wanted, cursor->blocks);
    return wanted == 1 ? 1 : MIN(wanted, (cursor->bytes - cursor->used) / bytes);
}

/* Passes `blocks` whole blocks of the run. Mostly, the next run is just the next part. */
INLINE void cursor_pass(struct cursor *cursor, size_t blocks)
{
    struct frame *top = cursor->top;
    side_skip(&cursor->block, blocks);
    if ((cursor->blocks -= blocks))
        return;
    const struct part *part = top->part;
    if (UNLIKELY(part == top->end || part->inner)) {
        cursor_advance(cursor);
        return;
    }
    top->part++;
    cursor_enter(cursor, part, top->base + (uintptr_t)part->offset);
}

INLINE struct side cursor_take(struct cursor *cursor, size_t bytes, size_t blocks)
{
    struct side side = cursor->block;
    if (cursor->bytes != bytes) {
        side = (struct side){side.at + cursor->used, (ptrdiff_t)bytes};
        cursor->used += bytes * blocks;
        if (cursor->used < cursor->bytes)
            return side;
        cursor->used = 0;
        blocks = 1;
    }
    cursor_pass(cursor, blocks);
    return side;
}

bool walk_next(struct cursor *const cursors[SIDES], struct piece *piece)
{
    size_t bytes = SIZE_MAX, blocks = SIZE_MAX;
#pragma GCC unroll 3
    for (int i = 0; i < SIDES; i++) {
        if (cursors[i] && !cursors[i]->blocks)
            return false;
        if (cursors[i])
            bytes = MIN(bytes, cursors[i]->bytes - cursors[i]->used);
    }
#pragma GCC unroll 3
    for (int i = 0; i < SIDES; i++)
        if (cursors[i])
            blocks = cursor_room(cursors[i], bytes, blocks);
    piece->bytes = bytes;
    piece->blocks = blocks;
    piece->used = 0;
#pragma GCC unroll 3
    for (int i = 0; i < SIDES; i++)
        piece->side[i] = cursors[i] ? cursor_take(cursors[i], bytes, blocks) : (struct side){0};
    return true;
}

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
