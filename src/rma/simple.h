/* SPDX-License-Identifier: BSD-3-Clause */
/* The short cuts for puts, gets and accumulates with layouts. */
#ifndef ORIEL_RMA_SIMPLE_H
#define ORIEL_RMA_SIMPLE_H

#include "path/runs.h"
#include "rma/operate.h"

/* The size of `count` of a type if they are one block from its start, or else 0. */
INLINE size_t block_bytes(oriel_type_t type, size_t count)
{
    size_t bytes = 0;
    if ((uintptr_t)type < LAYOUT_LEAST)
        return plain_bytes(type, count);
    const struct part *root = &type->root[VIEW_BYTES];
    if (!type_is_one_block(type, VIEW_BYTES, count) || root->offset || settings.contiguous_only ||
        __builtin_mul_overflow(count, root->bytes, &bytes))
        return 0;
    return bytes;
}

INLINE uintptr_t element_of(oriel_type_t type)
{
    return (uintptr_t)type < LAYOUT_LEAST ? (uintptr_t)type : type->element;
}

/* The size of `count` of a type, and the bounds of their data. 0 for all that is not in order. */
INLINE size_t buffer_bytes(oriel_type_t handle, size_t count, const struct oriel_type **type,
                           ptrdiff_t *low, ptrdiff_t *high)
{
    ptrdiff_t bytes = 0;
    if ((uintptr_t)handle >= ELEMENTS_DENSE && (uintptr_t)handle < LAYOUT_LEAST)
        return 0;
    *type = type_is_predefined(handle) ? &predefined_types[(uintptr_t)handle] : handle;
    *low = (*type)->first, *high = (*type)->end;
    if (LIKELY(count == 1))
        return (*type)->size[VIEW_BYTES];
    return __builtin_mul_overflow(count, (*type)->size[VIEW_BYTES], &bytes) ||
                   !span_repeat(low, high, count, (*type)->extent)
               ? 0
               : (size_t)bytes;
}

/*
 * Either both sides are one block, or they have the same runs and the target is direct. False, with
 * nothing done, for all that operate() must see to.
 */
INLINE bool operate_simply(struct action action, const void *origin, size_t origin_count,
                           oriel_type_t origin_type, int target, ptrdiff_t disp,
                           size_t target_count, oriel_type_t target_type, oriel_win_t win,
                           oriel_status_t *status)
{
    if (action_is_atomic(action)) {
        const uintptr_t element = element_of(target_type);
        action.element = (uint8_t)element;
        if (element >= ELEMENTS_DENSE || element != element_of(origin_type) || !action_fits(action))
            return false;
    }
    const size_t block = block_bytes(target_type, target_count);
    if (block && block == block_bytes(origin_type, origin_count))
        return operate_plain(win, action, target, disp,
                             action_is_atomic(action) ? block / dense_bytes[action.element] : block,
                             (oriel_type_t)(uintptr_t)action.element, origin, (void *)origin,
                             status);
    struct target *direct = NULL;
    /* An empty operation has nothing to do but to begin its epoch. */
    if (UNLIKELY(!(origin_count | target_count)))
        return origin_type == target_type && plain_bytes(target_type, 1) &&
               target_at_hand(win, target, &direct) && stamp_holds(&direct->stamp, win);
    if (!is_fast(win, target, &direct) || !origin || settings.contiguous_only)
        return false;
    const struct oriel_type *here = NULL, *there = NULL;
    ptrdiff_t low = 0, high = 0;
    size_t at = 0;
    struct runs runs = {0};
    const size_t bytes = buffer_bytes(origin_type, origin_count, &here, &low, &high);
    if (!bytes || bytes != buffer_bytes(target_type, target_count, &there, &low, &high) ||
        low < 0 || !locate(direct, disp, (size_t)high, &at) ||
        !runs_add(&runs, SIDE_TARGET, at, target_count, there, VIEW_BYTES, bytes) ||
        !runs_add(&runs, action_fetches(action) ? SIDE_RESULT : SIDE_ORIGIN, (uintptr_t)origin,
                  origin_count, here, VIEW_BYTES, bytes) ||
        !runs.lead)
        return false;
    const uint32_t stripes =
        stripes_hold(direct, &action, at + (size_t)low, at + (size_t)high, bytes);
    direct_apply_runs(direct, action, &runs);
    stripes_unlock(direct->control, stripes);
    *status = action_is_atomic(action) ? nudge_after(direct) : ORIEL_OK;
    return true;
}

#endif
