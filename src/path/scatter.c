/* SPDX-License-Identifier: BSD-3-Clause */
/* Crumbs on memory that is mapped here. */
#include "path/direct.h"

_Static_assert(STRIPES <= 16 && DIRECT_CRUMBS_BYTES <= (size_t)STRIPE_BYTES,
               "two sets of stripes fit a word, and a crumb lies in two at most");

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
    const uint32_t stripes = action.flags & ACTION_HOLDS ? 0 : stripes_of(crumbs);
    stripes_lock(hub, control, stripes);
    if (action.op == ORIEL_NO_OP)
        copy_crumbs(crumbs->here, (struct trail){memory + crumbs->there.at, crumbs->there.offsets},
                    crumbs);
    else
        elements[action.element].kernels[action.op].listed(memory, crumbs, action_fetches(action));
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
