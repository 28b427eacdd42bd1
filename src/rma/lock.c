/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Locks on one target. A lock by message is deferred: it rides on the epoch's first batch. A
 * thread's next lock waits for it first, so threads that lock in a fixed order cannot deadlock.
 */
#include "rma/lock.h"

#include "path/message.h"

static struct list deferred = {&deferred, &deferred};
static THREAD_LOCAL bool has_deferred; /* its address stands for the thread */

static struct target *own_deferred(void)
{
    LIST_EACH (node, &deferred)
        if (OWNER(node, struct target, deferred)->deferred_by == &has_deferred)
            return OWNER(node, struct target, deferred);
    return NULL;
}

/* During a wait, another thread may end the epoch and free its window. Each turn looks again. */
void lock_settle_deferred(void)
{
    if (LIKELY(!has_deferred))
        return;
    has_deferred = false;
    worker_enter();
    unsigned spins = 0;
    for (struct target *target; (target = own_deferred());) {
        /* Its own epoch reports a failure. */
        if (peer_failed(target->peer) || batch_is_confirmed(target)) {
            list_remove(&target->deferred);
        } else {
            batch_ask_reply(target);
            peer_watch(target->peer);
            worker_wait(&spins);
        }
    }
    worker_leave();
}

static NOINLINE oriel_status_t await_direct(struct oriel_win *win, struct target *target,
                                            struct claim *claim)
{
    unsigned spins = 0;
    do {
        if (claim->tries % 64 == 0 || boot_failures()) {
            worker_enter();
            leases_recall(&win->hub, target->control, claim);
            const int holder = lock_rescue(&win->hub, target->control, claim);
            TRY(worker_leave_with(holder < 0 ? target_check(target)
                                             : lock_lost(holder, target->rank)));
        }
        worker_wait_outside(&spins, !win->hub.all_direct);
    } while (!lock_step(&win->hub, target->control, claim));
    return ORIEL_OK;
}

/* Needs ownership. A release that completes nothing needs no answer. */
static enum scope release_by_message(struct target *target)
{
    const bool idle = !target->opening && target_reached(target, SCOPE_REMOTE, UINT64_MAX);
    batch_ship(target, BATCH_UNLOCK | (idle ? 0 : BATCH_REPLY));
    return idle ? SCOPE_SENT : SCOPE_REMOTE;
}

void lock_ask(struct target *target, unsigned flags)
{
    epoch_begin_batches(target, flags);
    target->refused = false;
    target->lost_to = 0;
    target_occupy(target);
}

static oriel_status_t acquire_by_message(struct target *target, oriel_lock_t type, bool defer)
{
    oriel_status_t status = ORIEL_OK;
    worker_enter();
    lock_ask(target, type);
    if (defer) {
        has_deferred = true;
        target->deferred_by = &has_deferred;
        list_append(&deferred, &target->deferred);
    } else if ((status = batch_confirm(target)) != ORIEL_OK) {
        status = first_error(hub_complete(target->hub, target, release_by_message(target)), status);
    }
    return worker_leave_with(status);
}

oriel_status_t lock_acquire(struct oriel_win *win, struct target *target, oriel_lock_t type,
                            bool defer)
{
    struct claim claim = {.rank = win->hub.rank, .exclusive = type == ORIEL_LOCK_EXCLUSIVE};
    TRY(target_check(target));
    if (!target->control)
        return acquire_by_message(target, type, defer);
    TRY(epoch_await_fence(win, target));
    return lock_step(&win->hub, target->control, &claim) ? ORIEL_OK
                                                         : await_direct(win, target, &claim);
}

INLINE void count_locks(struct oriel_win *win, int change)
{
    if (LIKELY(settings.one_thread))
        atomic_store_explicit(&win->locks, window_locks(win) + change, memory_order_relaxed);
    else
        atomic_fetch_add_explicit(&win->locks, change, memory_order_relaxed);
}

INLINE void note_locked(struct oriel_win *win, struct target *target, oriel_lock_t type,
                        bool unchecked)
{
    target->lock = (uint8_t)type;
    target->unchecked = unchecked;
    count_locks(win, 1);
}

INLINE void note_unlocked(struct oriel_win *win, struct target *target)
{
    target_stamp(target, 0);
    target->lock = 0;
    count_locks(win, -1);
}

static NOINLINE oriel_status_t lock_any(oriel_lock_t type, int target, unsigned assertions,
                                        oriel_win_t win)
{
    struct target *locked = NULL;
    if (UNLIKELY(type != ORIEL_LOCK_SHARED && type != ORIEL_LOCK_EXCLUSIVE))
        return FAIL(ORIEL_ERR_LOCK_TYPE, "%d is neither ORIEL_LOCK_SHARED nor ORIEL_LOCK_EXCLUSIVE",
                    (int)type);
    TRY(check_assertions(assertions, ORIEL_MODE_NOCHECK, "NOCHECK"));
    TRY(window_target(win, target, &locked));
    TRY(check_lockable(win, target));
    const enum access access = window_access(win);
    if (UNLIKELY(access == ACCESS_FENCE))
        TRY(window_check_fenced(win, "oriel_win_lock"));
    else if (UNLIKELY(access != ACCESS_NONE))
        return window_check_closed(win, false, "oriel_win_lock");
    if (UNLIKELY(locked->lock))
        return FAIL(ORIEL_ERR_EPOCH, "rank %d is locked already; call oriel_win_unlock first",
                    target);
    lock_settle_deferred();
    epoch_end_lease(win);
    if (!assertions)
        (void)fence_settle(win); /* only the target's failure counts */
    /* Loads and stores may follow at once on oneself, and in a shared window. */
    if (!assertions)
        TRY(lock_acquire(win, locked, type,
                         target != win->hub.rank && win->flavor != ORIEL_FLAVOR_SHARED));
    if (UNLIKELY(access == ACCESS_FENCE))
        atomic_store_explicit(&win->access, ACCESS_NONE, memory_order_relaxed);
    note_locked(win, locked, type, assertions);
    if (!assertions && locked->control && !win->hub.ucp_atomics)
        epoch_stamp(win, locked);
    window_reconcile(win, MODEL_IN);
    return ORIEL_OK;
}

/* Whether locking and unlocking the target need see to nothing but its lock words. */
INLINE bool has_plain_lock(const struct oriel_win *win, int rank, struct target **target)
{
    return target_at_hand(win, rank, target) && LIKELY(stamp_holds(&(*target)->lock_stamp, win)) &&
           LIKELY(!boot_failures());
}

/* False, with nothing done, if the lock is busy or an argument is bad. */
INLINE bool try_plain_lock(const struct hub *hub, struct control *control, oriel_lock_t type,
                           unsigned assertions)
{
    if (UNLIKELY(type != ORIEL_LOCK_SHARED && type != ORIEL_LOCK_EXCLUSIVE))
        return false;
    if (UNLIKELY(assertions))
        return assertions == ORIEL_MODE_NOCHECK;
    return LIKELY(lock_try(hub, control, type));
}

oriel_status_t oriel_win_lock(oriel_lock_t type, int target, unsigned assertions, oriel_win_t win)
{
    struct target *locked = NULL;
    if (UNLIKELY(!has_plain_lock(win, target, &locked) || locked->lock || win->no_locks ||
                 has_deferred))
        return lock_any(type, target, assertions, win);
    const uint64_t stamp = stamp_of(&locked->lock_stamp);
    if (!try_plain_lock(&win->hub, locked->control, type, assertions))
        return lock_any(type, target, assertions, win);
    target_stamp(locked, stamp);
    note_locked(win, locked, type, assertions);
    return ORIEL_OK;
}

static NOINLINE oriel_status_t unlock_owned(struct target *target)
{
    enum scope scope = SCOPE_REMOTE;
    worker_enter();
    if (list_linked(&target->deferred) && target->deferred_by == &has_deferred)
        has_deferred = false;
    list_remove(&target->deferred);
    /* A failure here is reported below. */
    if (!target->control && !target->unchecked && !target->locked_in_view &&
        target_wait(target, SCOPE_RDMA, tickets) == ORIEL_OK)
        scope = release_by_message(target);
    const oriel_status_t status = hub_complete(target->hub, target, scope);
    view_unlock(target);
    return worker_leave_with(status);
}

static NOINLINE oriel_status_t unlock_any(int target, oriel_win_t win)
{
    struct target *locked = NULL;
    TRY(window_target(win, target, &locked));
    if (UNLIKELY(!locked->lock))
        return FAIL(ORIEL_ERR_EPOCH, "rank %d has not been locked by oriel_win_lock", target);
    oriel_status_t status = epoch_publish(win, locked);
    if (locked->control && !locked->unchecked)
        lock_release(&win->hub, locked->control, win->hub.rank,
                     locked->lock == ORIEL_LOCK_EXCLUSIVE);
    else if (locked->control)
        full_fence();
    if (!locked->control || UNLIKELY(boot_failures()))
        status = first_error(status, unlock_owned(locked));
    stamp_set(&locked->lock_stamp, win->separate ? 0 : stamp_of(&locked->fast_stamp));
    note_unlocked(win, locked);
    return first_error(status, nudge_after(locked));
}

oriel_status_t oriel_win_unlock(int target, oriel_win_t win)
{
    struct target *locked = NULL;
    if (UNLIKELY(!has_plain_lock(win, target, &locked) || !locked->lock))
        return unlock_any(target, win);
    if (UNLIKELY(locked->unchecked))
        full_fence();
    else if (UNLIKELY(!lock_try_release(&win->hub, locked->control, win->hub.rank,
                                        locked->lock == ORIEL_LOCK_EXCLUSIVE)))
        return unlock_any(target, win);
    note_unlocked(win, locked);
    return nudge_after(locked);
}
