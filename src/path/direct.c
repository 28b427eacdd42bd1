/* SPDX-License-Identifier: BSD-3-Clause */
/* Accumulates in the CPU's domain: kernels under spin locks that are striped by displacement. */
#include "path/direct.h"

/* A holder never waits for anything, so there is no need to drive progress. */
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
        element->kernels[action.verb == VERB_SWAP ? ORIEL_REPLACE : action.op](
            side_at(target, 0), side_at(origin, 0), span, 1);
    if (UNLIKELY(first != last))
        stripe_unlock(last);
    stripe_unlock(first);
    if (action.verb != VERB_ACCUMULATE)
        action_copier(action)(side_at(result, 0), side_at(old, 0), span, 1);
}

/* How many blocks, from the first, which does, lie wholly in its stripe. */
static size_t blocks_in_stripe(const struct piece *piece)
{
    const struct side *side = &piece->side[SIDE_TARGET];
    const size_t before = side->at % STRIPE_BYTES, after = STRIPE_BYTES - before - piece->bytes;
    if (piece->blocks == 1 || !side->stride)
        return piece->blocks;
    return MIN(piece->blocks, 1 + (side->stride > 0 ? after / (size_t)side->stride
                                                    : before / -(size_t)side->stride));
}

void direct_update(const struct hub *hub, struct control *control, uintptr_t memory,
                   struct action action, const struct piece *piece)
{
    const size_t span = elements[action.element].span;
    const struct side *first = &piece->side[SIDE_TARGET];
    /* The loop would do the same, after a copy of the piece and a division. */
    if (piece->bytes * piece->blocks > span && !piece->used && first->stride >= 0 &&
        is_in_one_stripe(first->at, (piece->blocks - 1) * (size_t)first->stride + piece->bytes)) {
        stripe_update(hub, control, memory, action, piece);
        return;
    }
    for (struct piece rest = *piece; rest.blocks;) {
        const size_t at = rest.side[SIDE_TARGET].at + rest.used;
        const size_t room = STRIPE_BYTES - at % STRIPE_BYTES;
        const bool whole = !rest.used && rest.bytes <= room;
        const struct piece part =
            piece_take(&rest, whole ? rest.bytes * blocks_in_stripe(&rest) : MAX(room, span), span);
        if (part.bytes == span && part.blocks == 1)
            direct_update_one(hub, control, memory, action, at,
                              (const void *)part.side[SIDE_ORIGIN].at,
                              (void *)part.side[SIDE_RESULT].at);
        else
            stripe_update(hub, control, memory, action, &part);
    }
}

/* Neighbouring crumbs share one turn at their stripe. */
INLINE void update_crumbs(const struct hub *hub, struct control *control, uintptr_t memory,
                          struct action action, struct crumbs crumbs)
{
    const bool are_words =
        crumbs.each == sizeof(uint64_t) && is_word_update(action, action.element, sizeof(uint64_t));
    atomic_uint *held = NULL;
    for (size_t i = 0, done = 0; i < crumbs.count; done += crumb_bytes(&crumbs, i++)) {
        const size_t at = trail_at(crumbs.there, i, done), bytes = crumb_bytes(&crumbs, i);
        void *here = (void *)trail_at(crumbs.here, i, done);
        atomic_uint *stripe = is_in_one_stripe(at, bytes) ? stripe_at(control, at) : NULL;
        if (stripe != held) {
            if (held)
                stripe_unlock(held);
            if ((held = stripe))
                stripe_lock(hub, stripe);
        }
        if (LIKELY(held && are_words)) {
            word_update(action, action.element, sizeof(uint64_t), (void *)(memory + at), here, here,
                        here);
            continue;
        }
        const struct piece piece = piece_of_block(at, bytes, here, here);
        if (LIKELY(held))
            piece_update(memory, action, &piece);
        else
            direct_update(hub, control, memory, action, &piece);
    }
    if (held)
        stripe_unlock(held);
}

/* A packed target is one block for the kernel. */
static NOINLINE void update_gathered(const struct hub *hub, struct control *control,
                                     uintptr_t memory, struct action action,
                                     const struct crumbs *crumbs)
{
    char packed[CRUMBS_BYTES];
    copy_crumbs(trail_packed((uintptr_t)packed), crumbs->here, crumbs);
    direct_apply_block(hub, control, memory, action, crumbs->there.at, crumbs->bytes, packed,
                       packed);
}

void direct_apply_crumbs(const struct hub *hub, struct control *control, uintptr_t memory,
                         struct action action, const struct crumbs *crumbs)
{
    const struct trail target = {memory + crumbs->there.at, crumbs->there.offsets};
    if (action.verb == VERB_PUT)
        copy_crumbs(target, crumbs->here, crumbs);
    else if (action.verb == VERB_GET)
        copy_crumbs(crumbs->here, target, crumbs);
    else if (action.verb == VERB_ACCUMULATE && !target.offsets)
        update_gathered(hub, control, memory, action, crumbs);
    else if (action.verb == VERB_ACCUMULATE && action.element == ELEMENT_DOUBLE &&
             action.op == ORIEL_SUM && crumbs->each == sizeof(double)) /* a loop with fewer tests */
        update_crumbs(hub, control, memory,
                      (struct action){VERB_ACCUMULATE, ELEMENT_DOUBLE, ORIEL_SUM, 0}, *crumbs);
    else
        update_crumbs(hub, control, memory, action, *crumbs);
}
