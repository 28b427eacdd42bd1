/* SPDX-License-Identifier: BSD-3-Clause */
/* Crumbs on memory that is mapped here. */
#include "path/direct.h"

enum { WORDS_MOST = 4 }; /* that cost less one by one than a call to a kernel */

/* Block by block, so that one which comes twice is fetched with its first update. */
INLINE void fetch_and_update(uintptr_t memory, struct action action, struct crumbs crumbs,
                             size_t word)
{
    const bool are_words = is_word_update(action, action.element, word);
    for (size_t i = 0, done = 0; i < crumbs.count; done += crumb_bytes(&crumbs, i++)) {
        const size_t at = trail_at(crumbs.there, i, done), bytes = crumb_bytes(&crumbs, i);
        char *result = (char *)trail_at(crumbs.here, i, done);
        const char *origin = (const char *)trail_at(crumbs.operands, i, done);
        if (LIKELY(are_words && bytes <= WORDS_MOST * word)) {
            for (size_t by = 0; by < bytes; by += word)
                word_update(action, action.element, word, (void *)(memory + at + by), origin + by,
                            origin + by, result + by);
        } else {
            const struct piece piece = piece_of_block(at, bytes, origin, result);
            piece_update(memory, action, &piece);
        }
    }
}

_Static_assert(STRIPES <= 32 && DIRECT_CRUMBS_BYTES <= (size_t)STRIPE_BYTES,
               "a set of stripes fits a word, and a crumb lies in two at most");

INLINE uint32_t stripes_of_block(uint32_t at, uint32_t bytes)
{
    return 1U << at / STRIPE_BYTES % STRIPES | 1U << (at + bytes - 1) / STRIPE_BYTES % STRIPES;
}

VECTORISED static uint32_t stripes_of(const struct crumbs *crumbs)
{
    const crumb_offset *offsets = crumbs->there.offsets;
    const uint32_t at = (uint32_t)crumbs->there.at, each = (uint32_t)crumbs->each;
    uint32_t set = 0;
    if (!offsets)
        return stripes_of_block(at, (uint32_t)crumbs->bytes);
    if (each) {
#pragma omp simd reduction(| : set)
        for (size_t i = 0; i < crumbs->count; i++)
            set |= stripes_of_block(at + (uint32_t)offsets[i], each);
    } else {
#pragma omp simd reduction(| : set)
        for (size_t i = 0; i < crumbs->count; i++)
            set |= stripes_of_block(at + (uint32_t)offsets[i], crumbs->sizes[i]);
    }
    return set;
}

static void update_listed(const struct hub *hub, struct control *control, uintptr_t memory,
                          struct action action, const struct crumbs *crumbs)
{
    const uint32_t stripes = stripes_of(crumbs);
    stripes_lock(hub, control, stripes);
    if (action.verb == VERB_ACCUMULATE)
        elements[action.element].kernels[action.op].listed(memory, crumbs);
    else if (action.op == ORIEL_NO_OP)
        copy_crumbs(crumbs->here, (struct trail){memory + crumbs->there.at, crumbs->there.offsets},
                    crumbs);
    else if (elements[action.element].span == sizeof(uint32_t))
        fetch_and_update(memory, action, *crumbs, sizeof(uint32_t));
    else
        fetch_and_update(memory, action, *crumbs, sizeof(uint64_t));
    stripes_unlock(control, stripes);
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
    else
        update_listed(hub, control, memory, action, crumbs);
}
