/* SPDX-License-Identifier: BSD-3-Clause */
/* Accumulates in the CPU's domain: kernels under spin locks that are striped by displacement. */
#include "path/direct.h"

/* A holder waits for nothing but a higher stripe, so there is no need to drive progress. */
void stripe_contend(const struct hub *hub, atomic_uint *stripe)
{
    for (unsigned spins = 1;; spins++) {
        unsigned holder = atomic_load_explicit(stripe, memory_order_relaxed);
        const bool is_dead =
            holder && boot_failures() && boot.dead &&
            atomic_load_explicit(&boot.dead[roster_id(hub->port.roster, (int)holder - 1)],
                                 memory_order_relaxed);
        if ((!holder || is_dead) &&
            atomic_compare_exchange_weak_explicit(stripe, &holder, (unsigned)hub->rank + 1,
                                                  memory_order_acq_rel, memory_order_relaxed))
            return;
        spin_turn(spins);
    }
}

void direct_update_one(const struct hub *hub, struct control *control, uintptr_t memory,
                       struct action action, size_t at, const void *origin, void *result)
{
    const struct element *element = &elements[action.element];
    const size_t span = element->span;
    atomic_uint *first = stripe_at(control, at), *last = stripe_at(control, at + span - 1);
    void *target = (void *)(memory + at);
    char old[SPAN_MOST];
    if (LIKELY(is_word_update(action, action.element, sizeof(uint64_t)) && first == last)) {
        stripe_lock(hub, first);
        word_update(action, action.element, sizeof(uint64_t), target, origin,
                    (const void *)((uintptr_t)origin + span), result);
        stripe_unlock(first);
        return;
    }
    stripe_lock(hub, MIN(first, last));
    if (UNLIKELY(first != last))
        stripe_lock(hub, MAX(first, last));
    if (action.verb != VERB_ACCUMULATE)
        copy_bytes(old, target, span);
    if (action.verb == VERB_SWAP ? memcmp(old, (const char *)origin + span, span) == 0
                                 : action.op != ORIEL_NO_OP)
        element->kernels[action.verb == VERB_SWAP ? ORIEL_REPLACE : action.op].strided(
            side_at(target, 0), side_at(origin, 0), span, 1);
    if (UNLIKELY(first != last))
        stripe_unlock(last);
    stripe_unlock(first);
    if (action.verb != VERB_ACCUMULATE)
        action_copier(action)(side_at(result, 0), side_at(old, 0), span, 1);
}

/* How many of `blocks`, from the first, which does, lie wholly in its stripe. */
INLINE size_t blocks_in_stripe(struct side side, size_t bytes, size_t blocks)
{
    const size_t before = side.at % STRIPE_BYTES, step = (size_t)labs(side.stride);
    const size_t slack = side.stride < 0 ? before : STRIPE_BYTES - before - bytes;
    return step * (blocks - 1) <= slack ? blocks : step > slack ? 1 : 1 + slack / step;
}

/* One block of the piece, which lies in several stripes. */
static NOINLINE void update_block(const struct hub *hub, struct control *control, uintptr_t memory,
                                  struct action action, const struct piece *piece, size_t index)
{
    const size_t span = elements[action.element].span;
    struct piece rest = *piece;
    piece_skip(&rest, index);
    for (rest.blocks = 1; rest.blocks;) {
        const size_t at = rest.side[SIDE_TARGET].at + rest.used;
        const struct piece part =
            piece_take(&rest, MAX(STRIPE_BYTES - at % STRIPE_BYTES, span), span);
        if (part.bytes == span)
            direct_update_one(hub, control, memory, action, at,
                              (const void *)part.side[SIDE_ORIGIN].at,
                              (void *)part.side[SIDE_RESULT].at);
        else
            stripe_update(hub, control, memory, action, &part);
    }
}

INLINE struct side side_after(struct side side, size_t blocks)
{
    side_skip(&side, blocks);
    return side;
}

/* Whether the blocks would take each stripe twice or more, as a column of a large matrix does. */
INLINE bool goes_round(const struct piece *piece, size_t blocks)
{
    const size_t turns = (size_t)2 * STRIPES;
    return blocks >= turns &&
           blocks * (size_t)labs(piece->side[SIDE_TARGET].stride) >= turns * STRIPE_BYTES;
}

/* Holds all stripes, but for no more data than a list has. Gives the blocks that it has done. */
static NOINLINE size_t update_sparse(const struct hub *hub, struct control *control,
                                     uintptr_t memory, struct action action,
                                     const struct piece *piece)
{
    const size_t most = DIRECT_CRUMBS_BYTES / piece->bytes;
    struct piece rest = *piece;
    while (goes_round(&rest, MIN(rest.blocks, most))) {
        const struct piece part = piece_take(&rest, DIRECT_CRUMBS_BYTES, 1);
        stripes_lock(hub, control, ALL_STRIPES);
        piece_update(memory, action, &part);
        stripes_unlock(control, ALL_STRIPES);
    }
    return piece->blocks - rest.blocks;
}

void direct_update(const struct hub *hub, struct control *control, uintptr_t memory,
                   struct action action, const struct piece *piece)
{
    const size_t bytes = piece->bytes, blocks = piece->blocks;
    if (bytes * blocks == elements[action.element].span) {
        direct_update_one(hub, control, memory, action, piece->side[SIDE_TARGET].at,
                          (const void *)piece->side[SIDE_ORIGIN].at,
                          (void *)piece->side[SIDE_RESULT].at);
        return;
    }
    size_t done = UNLIKELY(goes_round(piece, blocks))
                      ? update_sparse(hub, control, memory, action, piece)
                      : 0;
    for (size_t count = 0; done < blocks; done += count) {
        const struct side target = side_after(piece->side[SIDE_TARGET], done);
        if (UNLIKELY(!is_in_one_stripe(target.at, bytes))) {
            update_block(hub, control, memory, action, piece, done);
            count = 1;
            continue;
        }
        count = blocks_in_stripe(target, bytes, blocks - done);
        stripe_update(hub, control, memory, action,
                      &(struct piece){bytes,
                                      count,
                                      {target, side_after(piece->side[SIDE_ORIGIN], done),
                                       side_after(piece->side[SIDE_RESULT], done)},
                                      0});
    }
}
