/* SPDX-License-Identifier: BSD-3-Clause */
/* What the kinds of epoch share: admitting an access, and waiting for a word. */
#ifndef ORIEL_RMA_EPOCH_H
#define ORIEL_RMA_EPOCH_H

#include "path/completion.h"
#include "path/lease.h"
#include "path/wire.h"
#include "win/window.h"

/* The functions here need the worker to be free. */

INLINE bool stamp_holds(const _Atomic uint64_t *stamp, const struct oriel_win *win)
{
    return stamp_of(stamp) == stamp_of(&win->hub.stamp);
}

/* For short cuts: false if the window or the rank is bad. The target may be `no_target`. */
INLINE bool target_at_hand(const struct oriel_win *win, int rank, struct target **target)
{
    if (UNLIKELY(!win || (unsigned)rank >= (unsigned)win->hub.ranks))
        return false;
    *target = hub_target(&win->hub, rank);
    return true;
}

/* Whether an operation on the target is just loads and stores. */
INLINE bool is_fast(const struct oriel_win *win, int rank, struct target **target)
{
    return target_at_hand(win, rank, target) && LIKELY(stamp_holds(&(*target)->fast_stamp, win));
}

INLINE bool is_fast_and_passive(const struct oriel_win *win, int rank, struct target **target)
{
    return is_fast(win, rank, target) && LIKELY(window_access(win) <= ACCESS_LOCK_ALL);
}

oriel_status_t window_make_target(struct oriel_win *win, int rank, struct target **target);

INLINE oriel_status_t window_target(struct oriel_win *win, int rank, struct target **target)
{
    REQUIRE(win);
    TRY(rank_check(rank, win->hub.ranks));
    *target = hub_target(&win->hub, rank);
    return LIKELY(*target != &no_target) ? ORIEL_OK : window_make_target(win, rank, target);
}

/* Whether there is an access epoch on the target, or with NULL on any. */
oriel_status_t epoch_check(const struct oriel_win *win, const struct target *target);

/* The first access of an epoch: checks that there is one, and waits for a late direct target. */
oriel_status_t epoch_admit_first(struct oriel_win *win, struct target *target);

INLINE oriel_status_t epoch_admit(struct oriel_win *win, int rank, struct target **target)
{
    TRY(window_target(win, rank, target));
    return LIKELY(stamp_holds(&(*target)->stamp, win)) ? ORIEL_OK : epoch_admit_first(win, *target);
}

INLINE void epoch_stamp(struct oriel_win *win, struct target *target)
{
    const uint64_t stamp = stamp_of(&win->hub.stamp);
    stamp_set(&target->stamp, stamp);
    if (target->control && !win->hub.dynamic && !win->hub.ucp_atomics && !settings.stats)
        stamp_set(&target->fast_stamp, stamp);
}

/* Starts or ends an epoch on several targets, and so outdates all stamps. */
static inline void epoch_turn(struct oriel_win *win, enum access access)
{
    const uint64_t stamp = stamp_of(&win->hub.stamp);
    stamp_set(&win->hub.stamp, stamp + 1);
    atomic_store_explicit(&win->access, access, memory_order_relaxed);
}

/* Before any epoch but that of a lock-all: a release must not queue behind a batch that waits. */
static inline void epoch_end_lease(struct oriel_win *win)
{
    if (LIKELY(!lease_is_held(&win->hub)))
        return;
    worker_enter();
    lease_end(&win->hub);
    worker_leave();
}

static inline oriel_status_t check_passive(const struct oriel_win *win)
{
    if (UNLIKELY(window_access(win) != ACCESS_LOCK_ALL && !window_locks(win)))
        return FAIL(ORIEL_ERR_EPOCH,
                    "this call needs the epoch of oriel_win_lock or oriel_win_lock_all");
    return ORIEL_OK;
}

static inline oriel_status_t check_assertions(unsigned given, unsigned allowed, const char *names)
{
    if (UNLIKELY(given & ~allowed))
        return FAIL(ORIEL_ERR_ASSERT, "assertions %#x do not apply here; the call takes %s",
                    given & ~allowed, names);
    return ORIEL_OK;
}

/* After a direct call. One on oneself may be polling for what only a message can bring. */
INLINE oriel_status_t nudge_after(const struct target *target)
{
    return worker_nudge(target->nudge);
}

/* One turn of a wait for a control word that depends on `rank`, or with -1 on all. */
oriel_status_t epoch_await(struct oriel_win *win, int rank, unsigned *spins);

/*
 * With `in_turns`, two ranks have the count's cache line to themselves, and write to it by turns.
 * The one that waits then polls it as its owner, so that it moves once in each turn, not twice.
 */
oriel_status_t epoch_await_count(struct oriel_win *win, int rank, atomic_uint *count, unsigned goal,
                                 bool in_turns);
/* For a long wait, which may sleep. */
oriel_status_t epoch_await_bell(struct oriel_win *win, struct bell *bell, unsigned goal);

/* Waits until a direct target has finished the fences that this rank has. */
static inline oriel_status_t epoch_await_fence(struct oriel_win *win, struct target *target)
{
    if (LIKELY(!win->gated) || !target->control)
        return ORIEL_OK;
    return epoch_await_count(win, -1, &target->control->fences, hub_fences(&win->hub), false);
}

/*
 * The end of an active epoch needs no answer, unless only the target can tell whether an operation
 * was in range. These give the flag for the last batch, then what to wait for; both need ownership.
 */
static inline unsigned verdict_flag(struct target *target)
{
    target->unvouched &= !target_reached(target, SCOPE_REMOTE, UINT64_MAX);
    return target->unvouched ? BATCH_REPLY : 0;
}

static inline enum scope verdict_scope(struct target *target)
{
    const bool asked = target->unvouched;
    target->unvouched = false;
    return asked ? SCOPE_REMOTE : SCOPE_SENT;
}

static inline bool wants_vouching(const struct oriel_win *win)
{
    return UNLIKELY(win->hub.dynamic) && window_access(win) >= ACCESS_FENCE;
}

/*
 * Before a batch can come to wait at the target, for a lock, post or fence: a signal behind it
 * might be what the target waits for. Needs ownership. The epoch reports a failure.
 */
static inline void epoch_await_signals(struct target *target)
{
    for (unsigned spins = 0;
         UNLIKELY(target->signals_due) && target_await(target, &spins) == ORIEL_OK;)
        continue;
}

/* Gives the target's next batch the flags that open an epoch. Needs ownership. */
void epoch_begin_batches(struct target *target, unsigned opening);

/*
 * fence.c: if the last fence skipped its barrier, waits for all ranks to come to it. Else a lock
 * might hold up one of them, while its holder waits for that one.
 */
oriel_status_t fence_settle(struct oriel_win *win);

/* pscw.c: waits for the posts of all started targets. The epoch's end reports a failure. */
void pscw_await_posts(struct oriel_win *win);

/* For a target at the end of an active epoch; needs ownership. Its origins wait for their data. */
static inline void epoch_send_replies(struct oriel_win *win)
{
    if (UNLIKELY(!own_card->has_thread))
        hub_await_loans(&win->hub);
}

/* Window-out, after the gets from the target (NULL: from all), which may store to the window. */
oriel_status_t epoch_publish_now(struct oriel_win *win, struct target *target);

static inline oriel_status_t epoch_publish(struct oriel_win *win, struct target *target)
{
    return UNLIKELY(win->separate) ? epoch_publish_now(win, target) : ORIEL_OK;
}

/* Serves the batches that waited for a post or a fence of this rank. */
void epoch_open_to_messages(struct oriel_win *win, bool gets_may_follow);

/* Whether all that was issued to the target, or with NULL to all, is known to be complete. */
INLINE bool settled_directly(const struct hub *hub, const struct target *target, enum scope scope)
{
    if (scope != SCOPE_LOCAL && (!target || target->control))
        full_fence();
    return LIKELY(!boot_failures()) && (target ? target->control != NULL : hub->all_direct);
}

/* request.c: sets `*request` to wait for all that was issued to `target`, or with NULL to all. */
oriel_status_t request_for(struct hub *hub, struct target *target, enum scope scope,
                           oriel_request_t *request);

#endif
