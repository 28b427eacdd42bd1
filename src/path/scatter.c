/* SPDX-License-Identifier: BSD-3-Clause */
/* Crumbs on memory that is mapped here. */
#include "path/direct.h"

enum { WORDS_MOST = 4 }; /* that cost less one by one than a call to a kernel */

/* `word` is a constant. Where `action` or the crumbs' `each` is too, the loop has fewer tests. */
INLINE void update_crumbs(const struct hub *hub, struct control *control, uintptr_t memory,
                          struct action action, struct crumbs crumbs, size_t each, size_t word)
{
    crumbs.each = each;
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

/* One word in each crumb is the commonest case. */
INLINE void update_as(const struct hub *hub, struct control *control, uintptr_t memory,
                      uint8_t element, uint8_t op, const struct crumbs *crumbs, size_t word)
{
    const struct action action = {VERB_ACCUMULATE, element, op, 0};
    if (crumbs->each == word)
        update_crumbs(hub, control, memory, action, *crumbs, word, word);
    else
        update_crumbs(hub, control, memory, action, *crumbs, crumbs->each, word);
}

/* Apart from the other loops, whose registers it needs. */
static NOINLINE void update_any(const struct hub *hub, struct control *control, uintptr_t memory,
                                struct action action, const struct crumbs *crumbs)
{
    if (elements[action.element].span == sizeof(uint32_t))
        update_crumbs(hub, control, memory, action, *crumbs, crumbs->each, sizeof(uint32_t));
    else
        update_crumbs(hub, control, memory, action, *crumbs, crumbs->each, sizeof(uint64_t));
}

/* Sums and replacements of words have loops of their own. */
INLINE void update_words(const struct hub *hub, struct control *control, uintptr_t memory,
                         struct action action, const struct crumbs *crumbs, size_t word)
{
    const uint8_t real = real_of_size(word),
                  integer = word == sizeof(double) ? ELEMENT_UINT64 : ELEMENT_UINT32;
    const bool is_common =
        action.verb == VERB_ACCUMULATE && is_word_update(action, action.element, word);
    if (is_common && action.op == ORIEL_SUM && action.element == real)
        update_as(hub, control, memory, real, ORIEL_SUM, crumbs, word);
    else if (is_common && action.op == ORIEL_SUM)
        update_as(hub, control, memory, integer, ORIEL_SUM, crumbs, word);
    else if (is_common && action.op == ORIEL_REPLACE)
        update_as(hub, control, memory, integer, ORIEL_REPLACE, crumbs, word);
    else
        update_any(hub, control, memory, action, crumbs);
}

/* Crumbs that are only read, and lie in one stripe, are a copy under its lock. False otherwise. */
static bool fetch_at_once(const struct hub *hub, struct control *control, struct trail target,
                          const struct crumbs *crumbs)
{
    const struct piece span = crumbs_span(crumbs);
    if (!is_in_one_stripe(span.side[SIDE_TARGET].at, span.bytes))
        return false;
    atomic_uint *stripe = stripe_at(control, span.side[SIDE_TARGET].at);
    stripe_lock(hub, stripe);
    copy_crumbs(crumbs->here, target, crumbs);
    stripe_unlock(stripe);
    return true;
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
    const struct trail target = {memory + crumbs->there.at, crumbs->there.offsets};
    if (action.verb == VERB_PUT)
        copy_crumbs(target, crumbs->here, crumbs);
    else if (action.verb == VERB_GET)
        copy_crumbs(crumbs->here, target, crumbs);
    else if (!target.offsets &&
             crumbs->bytes <= (action_fetches(action) ? GATHERED_MOST / 2 : GATHERED_MOST))
        update_gathered(hub, control, memory, action, crumbs);
    else if (action.verb == VERB_FETCH && action.op == ORIEL_NO_OP &&
             fetch_at_once(hub, control, target, crumbs))
        return;
    else if (elements[action.element].span == sizeof(uint32_t))
        update_words(hub, control, memory, action, crumbs, sizeof(uint32_t));
    else
        update_words(hub, control, memory, action, crumbs, sizeof(uint64_t));
}
