/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Large pieces on the direct path. Of data that outgrows a cache, only the part that was touched
 * last is still there, so a thread that uses a buffer again works from the front and from the back
 * by turns. Data that is in no cache comes up to a tenth faster forwards.
 */
#include "path/direct.h"

/* Within a chunk the work goes forwards, as prefetchers and string instructions like it. */
enum { CHUNK = SWEEP_LEAST / 2 };

bool piece_has_free_order(uintptr_t memory, struct action action, const struct piece *piece)
{
    struct range spans[SIDES];
    for (int i = 0, count = 0; i < SIDES; i++) {
        if (!action_uses(action, i))
            continue;
        const struct side side = piece->side[i];
        const size_t step = (size_t)labs(side.stride), reach = step * (piece->blocks - 1);
        if (piece->blocks > 1 && step < piece->bytes)
            return false;
        spans[count] = (struct range){side.at + (i == SIDE_TARGET ? memory : 0) -
                                          (side.stride < 0 ? reach : 0),
                                      reach + piece->bytes};
        for (int other = 0; other < count; other++)
            if (by_range(&spans[other], &spans[count]) == 0)
                return false;
        count++;
    }
    return true;
}

struct piece piece_take_last(struct piece *rest, size_t bytes, size_t grain)
{
    struct piece last = *rest;
    if (rest->blocks > 1) {
        rest->blocks -= MIN(rest->blocks, MAX(bytes / block_weight(rest->bytes), 1));
        piece_skip(&last, rest->blocks);
        return last;
    }
    rest->bytes -= MIN(rest->bytes, bytes);
    rest->bytes -= rest->bytes % (grain * CACHE_LINE);
    rest->blocks = rest->bytes > 0;
    return piece_slice(&last, rest->bytes, last.bytes - rest->bytes);
}

static struct piece turned_round(struct piece piece)
{
    for (struct side *side = piece.side; side < piece.side + SIDES; side++) {
        side_skip(side, piece.blocks - 1);
        side->stride = -side->stride;
    }
    return piece;
}

/*
 * Between epochs a program uses its data, front first. Zen 4 then loses a twentieth if the front is
 * still in the copying core's own cache.
 */
static bool may_have_been_used(const struct hub *hub)
{
    static THREAD_LOCAL uint64_t last_stamp;
    const uint64_t before = last_stamp;
    last_stamp = stamp_of(&hub->stamp);
    return last_stamp != before && is_zen_3_or_4();
}

static bool goes_backwards(const struct target *target, struct action action,
                           const struct piece *piece)
{
    const uintptr_t memory = target->memory;
    static THREAD_LOCAL uintptr_t last_there, last_here;
    static THREAD_LOCAL bool backwards;
    const uintptr_t there = memory + piece->side[SIDE_TARGET].at,
                    here = piece->side[action_sends(action) ? SIDE_ORIGIN : SIDE_RESULT].at;
    backwards = !may_have_been_used(target->hub) && !backwards &&
                (there == last_there || here == last_here) &&
                piece_has_free_order(memory, action, piece);
    last_there = there, last_here = here;
    return backwards;
}

void direct_sweep(const struct target *target, struct action action, const struct piece *piece)
{
    if (!goes_backwards(target, action, piece)) {
        direct_apply(target->hub, target->control, target->memory, action, piece);
        return;
    }
    /* In a small piece, chunks would cost half of the gain. */
    if (piece->blocks * block_weight(piece->bytes) < SWEEP_LEAST) {
        const struct piece turned = turned_round(*piece);
        direct_apply(target->hub, target->control, target->memory, action, &turned);
        return;
    }
    for (struct piece rest = *piece; rest.blocks;) {
        const struct piece last = piece_take_last(&rest, CHUNK, element_grain(action.element));
        direct_apply(target->hub, target->control, target->memory, action, &last);
    }
}
