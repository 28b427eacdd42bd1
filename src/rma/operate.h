/* SPDX-License-Identifier: BSD-3-Clause */
/* The way from an operation's arguments to its pieces on a path. */
#ifndef ORIEL_RMA_OPERATE_H
#define ORIEL_RMA_OPERATE_H

#include "path/direct.h"
#include "path/message.h"
#include "path/rdma.h"
#include "rma/epoch.h"
#include "rma/follow.h"

struct buffer {
    const void *at; /* not on the target's side */
    size_t count;
    oriel_type_t type;
};

struct call {
    int rank;
    ptrdiff_t disp;
    struct buffer side[SIDES];
    size_t counter;           /* with ACTION_COUNTED */
    oriel_request_t *request; /* or NULL */
};

/* The action's element is filled in from the types. */
oriel_status_t operate(struct oriel_win *win, struct action action, const struct call *call);

#define BUFFER(at, count, type) ((struct buffer){at, count, type})
#define NO_BUFFER BUFFER(NULL, 0, NULL)

/* Sets every member, or GCC clears the struct with a string instruction, which takes 15 ns. */
INLINE oriel_status_t operate_with(struct oriel_win *win, struct action action, int rank,
                                   ptrdiff_t disp, struct buffer target, struct buffer origin,
                                   struct buffer result, size_t counter, oriel_request_t *request)
{
    return operate(win, action,
                   &(struct call){rank, disp, {target, origin, result}, counter, request});
}

/* accumulate.c: says which operations the element takes. */
COLD oriel_status_t action_misfit(struct action action);

static inline oriel_status_t counter_check(const struct hub *hub, size_t counter)
{
    if (counter >= hub->counters)
        return FAIL(ORIEL_ERR_ARG,
                    "there is no counter %zu: the info key oriel_counters gave this window %zu",
                    counter, hub->counters);
    return ORIEL_OK;
}

/* Whether a request form is just its plain twin, which is complete on return. Clears `*request`. */
INLINE bool needs_no_request(const struct oriel_win *win, int rank, oriel_request_t *request)
{
    struct target *target = NULL;
    *request = NULL;
    return is_fast_and_passive(win, rank, &target);
}

/* Where `bytes` at `disp` lie in the target's window, if they do. */
INLINE bool locate(const struct target *target, ptrdiff_t disp, size_t bytes, size_t *offset)
{
    ptrdiff_t at = 0;
    if (UNLIKELY(__builtin_mul_overflow(disp, (ptrdiff_t)target->extent.unit, &at)))
        return false;
    *offset = (size_t)at;
    if (__builtin_constant_p(bytes) && bytes == sizeof(uint64_t))
        return *offset < target->word_end;
    return *offset < target->extent.size && bytes <= target->extent.size - *offset;
}

/* The size of `count` elements without gaps, or 0 for any other type and on overflow. */
INLINE size_t plain_bytes(oriel_type_t type, size_t count)
{
    size_t bytes = 0;
    if (UNLIKELY((uintptr_t)type >= ELEMENTS_DENSE ||
                 __builtin_mul_overflow(count, dense_bytes[(uintptr_t)type], &bytes)))
        return 0;
    return bytes;
}

/* The size and place of a plain block within a direct target, if too small for a sweep; else 0. */
INLINE size_t small_bytes(const void *origin, size_t count, oriel_type_t type,
                          const struct target *direct, ptrdiff_t disp, size_t *at)
{
    const size_t bytes = plain_bytes(type, count);
    const bool fits = bytes && bytes < SWEEP_LEAST && origin && locate(direct, disp, bytes, at);
    return LIKELY(fits) ? bytes : 0;
}

/* For a small block in the region that this rank used last; else false, with nothing done. */
bool operate_attached(struct target *self, struct action action, size_t at, size_t bytes,
                      const void *origin, void *result);

/* What the epoch means for a piece that may go by message. Needs ownership. */
INLINE oriel_status_t prepare_piece(const struct oriel_win *win, struct target *target,
                                    struct action *action, struct side there, size_t bytes,
                                    size_t blocks)
{
    if (target->lock || window_access(win) == ACCESS_FENCE)
        action->flags |= ACTION_AWAITED;
    return wants_vouching(win) ? key_vouch(target, there, bytes, blocks) : ORIEL_OK;
}

/* Needs ownership. An accumulate call's block must be small. */
INLINE oriel_status_t issue_plain(const struct oriel_win *win, struct target *target,
                                  struct action action, size_t at, size_t bytes, const void *origin,
                                  void *result)
{
    TRY(batch_await_credit(target));
    TRY(prepare_piece(win, target, &action, (struct side){at, 0}, bytes, 1));
    if (action_is_atomic(action) || block_is_a_record(target, action, bytes))
        return batch_add_small(target, action, at, bytes, origin, result);
    const struct piece block = piece_of_block(at, bytes, origin, result);
    return route_block(target, action, &block);
}

/* The size and place of a call's one block, and its action's element; 0 if anything is amiss. */
INLINE size_t plain_check(const struct target *target, struct action *action, ptrdiff_t disp,
                          size_t count, oriel_type_t type, const void *origin, const void *result,
                          size_t *at)
{
    const size_t bytes = plain_bytes(type, count);
    if (action_is_atomic(*action))
        action->element = (uint8_t)(uintptr_t)type;
    if (UNLIKELY(!bytes || !locate(target, disp, bytes, at) ||
                 (action_is_atomic(*action) && !action_fits(*action)) ||
                 (!origin && action_sends(*action)) || (!result && action_fetches(*action))))
        return 0;
    return bytes;
}

/* Whether issue_plain() may take a block. Relaxed: the limit is set once, and 0 is always safe. */
INLINE bool goes_plainly(const struct target *target, struct action action, size_t bytes)
{
    return bytes <= atomic_load_explicit(&target->plain_most, memory_order_relaxed) &&
           (!action_is_atomic(action) || bytes <= SMALL_MOST);
}

/*
 * The short cut for a plain call: one block, on the direct path or the message path.
 * False, with nothing done, for all that operate() must see to.
 */
INLINE bool operate_plain(struct oriel_win *win, struct action action, int rank, ptrdiff_t disp,
                          size_t count, oriel_type_t type, const void *origin, void *result,
                          oriel_status_t *status)
{
    struct target *target = NULL;
    size_t at = 0;
    if (!target_at_hand(win, rank, &target))
        return false;
    const size_t bytes = plain_check(target, &action, disp, count, type, origin, result, &at);
    if (UNLIKELY(!bytes))
        return false;
    if (UNLIKELY(!stamp_holds(&target->stamp, win)) &&
        (*status = epoch_admit_first(win, target)) != ORIEL_OK)
        return true;
    if (stamp_holds(&target->fast_stamp, win) && bytes < SWEEP_LEAST) {
        if (action.verb == VERB_PUT && bypass_is_due(target, 1, bytes))
            (void)bypass_put_block(target, at, bytes, origin);
        else
            direct_apply_block(&win->hub, target->control, target->memory, action, at, bytes,
                               origin, result);
        *status = action_is_atomic(action) ? nudge_after(target) : ORIEL_OK;
        return true;
    }
    if (UNLIKELY(target->control))
        return win->hub.dynamic && operate_attached(target, action, at, bytes, origin, result);
    if (!goes_plainly(target, action, bytes))
        return false;
    worker_enter();
    *status = worker_leave_with(issue_plain(win, target, action, at, bytes, origin, result));
    return true;
}

/* The same for a request form on the message path, once its epoch has begun. */
INLINE bool request_plain(struct oriel_win *win, struct action action, int rank, ptrdiff_t disp,
                          size_t count, oriel_type_t type, const void *origin, void *result,
                          oriel_request_t *request, oriel_status_t *status)
{
    struct target *target = NULL;
    struct follower follower;
    size_t at = 0;
    if (!target_at_hand(win, rank, &target) || !stamp_holds(&target->stamp, win) ||
        window_access(win) > ACCESS_LOCK_ALL || target->control)
        return false;
    const size_t bytes = plain_check(target, &action, disp, count, type, origin, result, &at);
    if (!bytes || !goes_plainly(target, action, bytes))
        return false;
    worker_enter();
    if ((*status = follow_begin(&follower, target, action)) == ORIEL_OK)
        *status = follow_end(&follower, target, action,
                             issue_plain(win, target, action, at, bytes, origin, result), request);
    worker_leave();
    return true;
}

#endif
