/* SPDX-License-Identifier: BSD-3-Clause */
/* Shared locks on all ranks, taken at once or in rank order, and then kept as a lease. */
#include "path/message.h"
#include "rma/lock.h"

static void release_all(struct hub *hub, int end)
{
    shared_locks_release(hub, end);
    /* A rank that has failed has no lock to give back. */
    for (int rank = 0; !hub->all_direct && rank < end; rank++)
        (void)target_wait(hub_target(hub, rank), SCOPE_SENT, tickets);
}

static void give_up(struct hub *hub, int end)
{
    worker_enter();
    release_all(hub, end);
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
            lease_announce(target->control);
            target->refused = target_check(target) != ORIEL_OK ||
                              epoch_await_fence(win, target) != ORIEL_OK ||
                              !lock_try_shared(target->control, hub->rank);
            granted &= !target->refused;
            continue;
        }
        worker_enter();
        lock_ask(target, BATCH_SHARED | BATCH_TRY);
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
        give_up(hub, hub->ranks);
    return granted;
}

static oriel_status_t acquire_all(struct oriel_win *win)
{
    struct target *target = NULL;
    (void)fence_settle(win); /* the locks report a failure */
    for (int rank = 0; rank < win->hub.ranks; rank++)
        TRY(window_target(win, rank, &target));
    if (try_all(win))
        return ORIEL_OK;
    for (int rank = 0; rank < win->hub.ranks; rank++) {
        target = hub_target(&win->hub, rank);
        const oriel_status_t status = lock_acquire(win, target, ORIEL_LOCK_SHARED, false);
        if (status != ORIEL_OK) {
            const struct complaint cause = complaint_of(status);
            give_up(&win->hub, rank);
            return FAIL(status, "%s", cause.cause);
        }
        target->refused = false;
    }
    return ORIEL_OK;
}

static bool resume_lease(struct hub *hub)
{
    worker_enter();
    const bool held = lease_resume(hub);
    worker_leave();
    return held;
}

oriel_status_t oriel_win_lock_all(unsigned assertions, oriel_win_t win)
{
    REQUIRE(win);
    TRY(check_assertions(assertions, ORIEL_MODE_NOCHECK, "NOCHECK"));
    TRY(window_check_closed(win, false, "oriel_win_lock_all"));
    TRY(window_check_fenced(win, "oriel_win_lock_all"));
    for (int rank = 0; win->no_locks && rank < win->hub.ranks; rank++)
        TRY(check_lockable(win, rank));
    lock_settle_deferred();
    if (assertions)
        epoch_end_lease(win);
    else if (!resume_lease(&win->hub))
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
    const oriel_status_t status = oriel_win_flush_all(win);
    window_reconcile(win, MODEL_OUT); /* after the gets, which may store to the window */
    if (!win->unchecked) {
        worker_enter();
        if (!lease_begin(&win->hub))
            release_all(&win->hub, win->hub.ranks);
        worker_leave();
    }
    epoch_turn(win, ACCESS_NONE);
    return status;
}
