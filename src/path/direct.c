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
    for (size_t done = 0, count = 0; done < blocks; done += count) {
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

enum { WORDS_MOST = 4 }; /* that cost less one by one than a call to a kernel */

/* Where `action` or the crumbs' `each` is a constant, the loop has fewer tests. */
INLINE void update_crumbs(const struct hub *hub, struct control *control, uintptr_t memory,
                          struct action action, struct crumbs crumbs, size_t each)
{
    crumbs.each = each;
    const size_t word = sizeof(uint64_t);
    const bool are_words = is_word_update(action, action.element, word);
    atomic_uint *held = NULL;
    for (size_t i = 0, done = 0; i < crumbs.count; done += crumb_bytes(&crumbs, i++)) {
        const size_t at = trail_at(crumbs.there, i, done), bytes = crumb_bytes(&crumbs, i);
        char *here = (char *)trail_at(crumbs.here, i, done);
        const char *origin =
            action.verb == VERB_FETCH ? (const char *)trail_at(crumbs.operands, i, done) : here;
        stripe_switch(hub, &held, is_in_one_stripe(at, bytes) ? stripe_at(control, at) : NULL);
        if (LIKELY(held && are_words && bytes <= WORDS_MOST * word)) {
            for (size_t by = 0; by < bytes; by += word)
                word_update(action, action.element, word, (void *)(memory + at + by), origin + by,
                            origin + by, here + by);
            continue;
        }
        const struct piece piece = piece_of_block(at, bytes, origin, here);
        if (LIKELY(held))
            piece_update(memory, action, &piece);
        else
            direct_update(hub, control, memory, action, &piece);
    }
    stripe_switch(hub, &held, NULL);
}

enum { GATHERED_MOST = 4 * CRUMBS_BYTES };

/* A packed target is one block for the kernel. */
static NOINLINE void update_gathered(const struct hub *hub, struct control *control,
                                     uintptr_t memory, struct action action,
                                     const struct crumbs *crumbs)
{
    char packed[GATHERED_MOST];
    const bool fetches = action_fetches(action);
    const struct trail operands = trail_packed((uintptr_t)packed),
                       old = trail_packed(operands.at + (fetches ? crumbs->bytes : 0));
    if (action_sends(action))
        copy_crumbs(operands, fetches ? crumbs->operands : crumbs->here, crumbs);
    direct_apply_block(hub, control, memory, action, crumbs->there.at, crumbs->bytes, packed,
                       (void *)old.at);
    if (fetches)
        copy_crumbs(crumbs->here, old, crumbs);
}

void direct_apply_crumbs(const struct hub *hub, struct control *control, uintptr_t memory,
                         struct action action, const struct crumbs *crumbs)
{
    const struct action sum = {VERB_ACCUMULATE, ELEMENT_DOUBLE, ORIEL_SUM, 0};
    const struct trail target = {memory + crumbs->there.at, crumbs->there.offsets};
    if (action.verb == VERB_PUT)
        copy_crumbs(target, crumbs->here, crumbs);
    else if (action.verb == VERB_GET)
        copy_crumbs(crumbs->here, target, crumbs);
    else if (!target.offsets &&
             crumbs->bytes <= (action_fetches(action) ? GATHERED_MOST / 2 : GATHERED_MOST))
        update_gathered(hub, control, memory, action, crumbs);
    else if (action.verb != sum.verb || action.element != sum.element || action.op != sum.op)
        update_crumbs(hub, control, memory, action, *crumbs, crumbs->each);
    else if (crumbs->each == sizeof(double))
        update_crumbs(hub, control, memory, sum, *crumbs, sizeof(double));
    else
        update_crumbs(hub, control, memory, sum, *crumbs, crumbs->each);
}
