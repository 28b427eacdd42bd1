/* SPDX-License-Identifier: BSD-3-Clause */
#include "type/walk.h"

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

static void cursor_begin_copy(struct cursor *cursor)
{
    cursor->frames[0] =
        (struct frame){&cursor->root, &cursor->root + 1, 0, (uintptr_t)cursor->outer.offset};
    cursor->outer.offset =
        (ptrdiff_t)((uintptr_t)cursor->outer.offset + (uintptr_t)cursor->outer.stride);
    cursor->outer.count--;
    cursor_descend(cursor);
}

/* Also starts the next copy of a type whose repeats did not merge into its root. */
void cursor_advance(struct cursor *cursor)
{
    cursor_descend(cursor);
    if (!cursor->blocks && cursor->outer.count)
        cursor_begin_copy(cursor);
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
    cursor_begin_copy(cursor);
}

/* How many blocks of `bytes` lie at one stride from here: the rest of a run, or cuts of a block. */
static size_t cursor_room(const struct cursor *cursor, size_t bytes, size_t wanted)
{
    if (cursor->bytes == bytes)
        return MIN(wanted, cursor->blocks);
    const size_t left = cursor->bytes - cursor->used;
    size_t all = 0; /* mostly they fit, which spares a division */
    return !__builtin_mul_overflow(wanted, bytes, &all) && all <= left ? wanted : left / bytes;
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
