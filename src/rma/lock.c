/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Passive-target epochs. A lock by message is deferred: it rides on the epoch's first batch. A
 * thread's next lock waits for it first, so threads that lock in a fixed order cannot deadlock.
 */
#include "path/lock.h"

#include "path/message.h"
#include "rma/epoch.h"

static struct list deferred = {&deferred, &deferred};
static THREAD_LOCAL bool has_deferred; /* its address stands for the thread */

static NOINLINE void settle_deferred(void)
{
    has_deferred = false;
    worker_enter();
    LIST_EACH (node, &deferred) {
        struct target *target = OWNER(node, struct target, deferred);
        if (target->deferred_by == &has_deferred) {
            list_remove(node);
            (void)batch_confirm(target); /* its own epoch reports a failure */
            break;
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

static void ask_by_message(struct target *target, unsigned flags)
{
    /* A batch that is open belongs to the time before this epoch. */
    if (target->open)
        batch_ship(target, 0);
    target->opening = (uint8_t)flags;
    target->refused = false;
    target->lost_to = 0;
    target_occupy(target);
}

static oriel_status_t acquire_by_message(struct target *target, oriel_lock_t type, bool defer)
{
    oriel_status_t status = ORIEL_OK;
    worker_enter();
    ask_by_message(target, type);
    if (defer) {
        has_deferred = true;
        target->deferred_by = &has_deferred;
        list_append(&deferred, &target->deferred);
    } else if ((status = batch_confirm(target)) != ORIEL_OK) {
        status = first_error(hub_complete(target->hub, target, release_by_message(target)), status);
    }
    return worker_leave_with(status);
}

INLINE oriel_status_t acquire(struct oriel_win *win, struct target *target, oriel_lock_t type,
                              bool defer)
{
    struct claim claim = {win->hub.rank, type == ORIEL_LOCK_EXCLUSIVE, false, 0};
    TRY(target_check(target));
    if (!target->control)
        return acquire_by_message(target, type, defer);
    TRY(epoch_await_fence(win, target));
    return lock_step(&win->hub, target->control, &claim) ? ORIEL_OK
                                                         : await_direct(win, target, &claim);
}

static oriel_status_t check_lockable(const struct oriel_win *win, int rank)
{
    if (UNLIKELY(win->no_locks) && win->no_locks[rank])
        return FAIL(ORIEL_ERR_EPOCH, "rank %d cannot be locked: it gave no_locks=true", rank);
    return ORIEL_OK;
}

INLINE void count_locks(struct oriel_win *win, int change)
{
    if (settings.one_thread)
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
    if (!unchecked && target->control && !win->hub.ucp_atomics)
        epoch_stamp(win, target);
}

INLINE void note_unlocked(struct oriel_win *win, struct target *target)
{
    atomic_store_explicit(&target->stamp, 0, memory_order_relaxed);
    atomic_store_explicit(&target->fast_stamp, 0, memory_order_relaxed);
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
    if (UNLIKELY(has_deferred))
        settle_deferred();
    /* Loads and stores may follow at once on oneself, and in a shared window. */
    if (!assertions)
        TRY(acquire(win, locked, type,
                    target != win->hub.rank && win->flavor != ORIEL_FLAVOR_SHARED));
    if (UNLIKELY(access == ACCESS_FENCE))
        atomic_store_explicit(&win->access, ACCESS_NONE, memory_order_relaxed);
    note_locked(win, locked, type, assertions);
    window_reconcile(win, MODEL_IN);
    return ORIEL_OK;
}

/* The short cut is for a free lock on a direct target, when nothing else needs seeing to. */
oriel_status_t oriel_win_lock(oriel_lock_t type, int target, unsigned assertions, oriel_win_t win)
{
    struct target *locked = NULL;
    if (!target_at_hand(win, target, &locked))
        return lock_any(type, target, assertions, win);
    const struct hub *hub = &win->hub;
    struct control *control = locked->control;
    if (UNLIKELY(!control || assertions || locked->lock || window_access(win) != ACCESS_NONE ||
                 win->no_locks || win->gated || win->separate || has_deferred || boot_failures() ||
                 !(type == ORIEL_LOCK_EXCLUSIVE
                       ? lock_try_exclusive(hub, control, hub->rank)
                       : type == ORIEL_LOCK_SHARED && lock_try_shared(control, hub->rank))))
        return lock_any(type, target, assertions, win);
    note_locked(win, locked, type, false);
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
    if (!target->control && !target->unchecked &&
        target_wait(target, SCOPE_RDMA, tickets) == ORIEL_OK)
        scope = release_by_message(target);
    return worker_leave_with(hub_complete(target->hub, target, scope));
}

static NOINLINE oriel_status_t unlock_any(int target, oriel_win_t win)
{
    struct target *locked = NULL;
    oriel_status_t status = ORIEL_OK;
    TRY(window_target(win, target, &locked));
    if (UNLIKELY(!locked->lock))
        return FAIL(ORIEL_ERR_EPOCH, "rank %d has not been locked by oriel_win_lock", target);
    window_reconcile(win, MODEL_OUT);
    if (locked->control && !locked->unchecked)
        lock_release(&win->hub, locked->control, win->hub.rank,
                     locked->lock == ORIEL_LOCK_EXCLUSIVE);
    else if (locked->control)
        full_fence();
    if (!locked->control || UNLIKELY(boot_failures()))
        status = unlock_owned(locked);
    note_unlocked(win, locked);
    return first_error(status, nudge_after(locked));
}

oriel_status_t oriel_win_unlock(int target, oriel_win_t win)
{
    struct target *locked = NULL;
    if (UNLIKELY(!target_at_hand(win, target, &locked) || !locked->control || !locked->lock ||
                 locked->unchecked || win->separate || boot_failures()))
        return unlock_any(target, win);
    lock_release(&win->hub, locked->control, win->hub.rank, locked->lock == ORIEL_LOCK_EXCLUSIVE);
    note_unlocked(win, locked);
    return nudge_after(locked);
}

/* Releases the shared locks of a lock-all: those on the ranks below `end` that were not refused. */
static void release_all(struct hub *hub, int end)
{
    for (int rank = 0; rank < end; rank++) {
        struct target *target = hub_target(hub, rank);
        if (target->control && !target->refused)
            lock_release(hub, target->control, hub->rank, false);
    }
    if (hub->all_direct)
        return;
    worker_enter();
    for (int rank = 0; rank < end; rank++)
        if (!hub_target(hub, rank)->control && !hub_target(hub, rank)->refused)
            batch_ship(hub_target(hub, rank), BATCH_UNLOCK);
    /* A rank that has failed has no lock to give back. */
    for (int rank = 0; rank < end; rank++)
        (void)target_wait(hub_target(hub, rank), SCOPE_SENT, tickets);
    worker_leave();
}

/* Asks all ranks at once. Unless all grant the lock, it is released again. */
static bool try_all(struct oriel_win *win)
{
    struct hub *hub = &win->hub;
    bool granted = true;
    for (int rank = 0; rank < hub->ranks; rank++) {
        struct target *target = hub_target(hub, rank);
        if (target->control) {
            target->refused = target_check(target) != ORIEL_OK ||
                              epoch_await_fence(win, target) != ORIEL_OK ||
                              !lock_try_shared(target->control, hub->rank);
            granted &= !target->refused;
            continue;
        }
        worker_enter();
        ask_by_message(target, BATCH_SHARED | BATCH_TRY);
        batch_ask_reply(target);
        worker_leave();
    }
    if (!hub->all_direct) {
        worker_enter();
        for (int rank = 0; rank < hub->ranks; rank++) {
            struct target *target = hub_target(hub, rank);
            granted &= target->control || (batch_confirm(target) == ORIEL_OK && !target->refused);
        }
        worker_leave();
    }
    if (!granted)
        release_all(hub, hub->ranks);
    return granted;
}

static oriel_status_t acquire_all(struct oriel_win *win)
{
    struct target *target = NULL;
    for (int rank = 0; rank < win->hub.ranks; rank++)
        TRY(window_target(win, rank, &target));
    if (try_all(win))
        return ORIEL_OK;
    for (int rank = 0; rank < win->hub.ranks; rank++) {
        target = hub_target(&win->hub, rank);
        const oriel_status_t status = acquire(win, target, ORIEL_LOCK_SHARED, false);
        if (status != ORIEL_OK) {
            const struct complaint cause = complaint_of(status);
            release_all(&win->hub, rank);
            return FAIL(status, "%s", cause.cause);
        }
        target->refused = false;
    }
    return ORIEL_OK;
}

oriel_status_t oriel_win_lock_all(unsigned assertions, oriel_win_t win)
{
    REQUIRE(win);
    TRY(check_assertions(assertions, ORIEL_MODE_NOCHECK, "NOCHECK"));
    TRY(window_check_closed(win, false, "oriel_win_lock_all"));
    TRY(window_check_fenced(win, "oriel_win_lock_all"));
    for (int rank = 0; win->no_locks && rank < win->hub.ranks; rank++)
        TRY(check_lockable(win, rank));
    if (has_deferred)
        settle_deferred();
    if (!assertions)
        TRY(acquire_all(win));
    win->unchecked = assertions;
    epoch_turn(win, ACCESS_LOCK_ALL);
    window_reconcile(win, MODEL_IN);
    return ORIEL_OK;
}

oriel_status_t oriel_win_unlock_all(oriel_win_t win)
{
    REQUIRE(win);
    if (window_access(win) != ACCESS_LOCK_ALL)
        return FAIL(ORIEL_ERR_EPOCH, "oriel_win_unlock_all needs the epoch of oriel_win_lock_all");
    window_reconcile(win, MODEL_OUT);
    const oriel_status_t status = oriel_win_flush_all(win);
    if (!win->unchecked)
        release_all(&win->hub, win->hub.ranks);
    epoch_turn(win, ACCESS_NONE);
    return status;
}
