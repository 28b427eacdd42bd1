/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Direct operations between layouts of small blocks that end at different places. Pairing those
 * costs a step for every cut, so the data is packed on the stack, and each side keeps its own pace.
 */
#include "path/direct.h"

enum {
    STAGE_BYTES = 8192, /* stay in the nearest cache, while the sides stream through that */
    STAGED_MOST = 1024, /* of a block that is worth a second copy */
};

/* The sides of an operation that are packed. */
struct packed {
    uintptr_t operands, results;
    size_t bytes;
};

/* `cursor` is the target's side. Gives the bytes done; if it `leads`, it may stop early. */
INLINE size_t apply_packed(const struct target *target, uintptr_t memory, struct action action,
                           struct cursor *cursor, struct packed packed, bool leads)
{
    size_t done = 0;
    while (cursor->blocks && done < packed.bytes &&
           !(leads && done && cursor->bytes > STAGED_MOST)) {
        const size_t room = packed.bytes - done;
        struct crumbs crumbs;
        if (cursor_handful(cursor) && cursor_take_crumbs(cursor, room, &crumbs)) {
            crumbs.operands = trail_packed(packed.operands + done);
            crumbs.here =
                action_fetches(action) ? trail_packed(packed.results + done) : crumbs.operands;
            direct_apply_crumbs(target->hub, target->control, memory, action, &crumbs);
            done += crumbs.bytes;
            continue;
        }
        struct piece piece = cursor_take_piece(cursor, room);
        piece.side[SIDE_ORIGIN] = (struct side){packed.operands + done, (ptrdiff_t)piece.bytes};
        piece.side[SIDE_RESULT] = (struct side){packed.results + done, (ptrdiff_t)piece.bytes};
        direct_apply(target->hub, target->control, memory, action, &piece);
        done += piece.bytes * piece.blocks;
    }
    return done;
}

static size_t pack(const struct target *target, uintptr_t memory, struct cursor *cursor,
                   struct packed packed, bool leads)
{
    return apply_packed(target, memory, (struct action)GET_ACTION(0), cursor, packed, leads);
}

static void unpack(const struct target *target, uintptr_t memory, struct cursor *cursor,
                   struct packed packed)
{
    apply_packed(target, memory, (struct action)PUT_ACTION(0), cursor, packed, false);
}

void direct_stage(const struct target *target, struct action action,
                  struct cursor *const cursors[SIDES])
{
    _Alignas(CACHE_LINE) char stage[STAGE_BYTES];
    struct cursor *there = cursors[SIDE_TARGET], *origin = cursors[SIDE_ORIGIN],
                  *result = cursors[SIDE_RESULT];
    const uintptr_t first = (uintptr_t)stage;
    size_t bytes = origin && result ? STAGE_BYTES / 2 : STAGE_BYTES;
    if (action.element >= ELEMENTS_DENSE) /* their sizes are no powers of two */
        bytes -= bytes % elements[action.element].span;
    const uintptr_t last = first + STAGE_BYTES - bytes;
    if (origin)
        bytes = pack(target, 0, origin, (struct packed){0, first, bytes}, true);
    const struct packed packed = {first, last, bytes};
    if (action.verb == VERB_PUT)
        unpack(target, target->memory, there, packed);
    else if (action.verb == VERB_GET)
        bytes = pack(target, target->memory, there, packed, true);
    else
        bytes = apply_packed(target, target->memory, action, there, packed, !origin);
    if (result)
        unpack(target, 0, result, (struct packed){last, 0, bytes});
}

void stage_pack(const struct target *target, struct cursor *cursor, char *into, size_t bytes)
{
    pack(target, 0, cursor, (struct packed){0, (uintptr_t)into, bytes}, false);
}
