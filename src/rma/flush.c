/* SPDX-License-Identifier: BSD-3-Clause */
/* Flushes, flush requests, order, and the calls that reconcile a window's copies. */
#include "path/message.h"
#include "path/rdma.h"
#include "rma/epoch.h"

static void end_laps(struct hub *hub, struct target *target)
{
    if (target)
        race_end_lap(target);
    else
        LIST_EACH (node, &hub->busy)
            race_end_lap(OWNER(node, struct target, busy));
}

/* A flush that finds nothing to wait for may be what a program spins on. */
static oriel_status_t complete(struct oriel_win *win, struct target *target, enum scope scope)
{
    struct hub *hub = &win->hub;
    if (settled_directly(hub, target, scope))
        return worker_nudge(target ? target->nudge : NUDGE_LIGHT);
    worker_enter();
    const bool idle = target ? !target->opening && target_reached(target, scope, UINT64_MAX)
                             : list_empty(&hub->busy);
    const int weight = idle && !(target && target->reached) ? NUDGE_HEAVY : NUDGE_LIGHT;
    oriel_status_t status = ORIEL_OK;
    if (!idle || UNLIKELY(boot_failures() || (target && target->fault.status)))
        status = hub_complete(hub, target, scope);
    else if (target)
        target_end_burst(target, scope);
    if (scope == SCOPE_LOCAL)
        end_laps(hub, target);
    TRY(worker_leave_with(status));
    return worker_nudge(weight);
}

static oriel_status_t find_passive(struct oriel_win *win, int rank, bool or_all,
                                   struct target **target)
{
    REQUIRE(win);
    const bool all = or_all && rank == ORIEL_ALL_TARGETS;
    TRY(all ? ORIEL_OK : rank_check(rank, win->hub.ranks));
    TRY(check_passive(win));
    *target = NULL;
    if (all)
        return ORIEL_OK;
    const oriel_status_t status = epoch_admit(win, rank, target);
    /* Completing reports the failure too, and spares later flushes of all from doing so again. */
    return status == ORIEL_ERR_PEER_FAILED ? ORIEL_OK : status;
}

static NOINLINE oriel_status_t flush(struct oriel_win *win, int rank, bool or_all, enum scope scope)
{
    struct target *target = NULL;
    TRY(find_passive(win, rank, or_all, &target));
    return complete(win, target, scope);
}

INLINE oriel_status_t flush_one(struct oriel_win *win, int rank, enum scope scope)
{
    struct target *target = NULL;
    if (UNLIKELY(!is_fast_and_passive(win, rank, &target) || boot_failures()))
        return flush(win, rank, false, scope);
    if (scope == SCOPE_REMOTE)
        full_fence();
    return nudge_after(target);
}

oriel_status_t oriel_win_flush(int target, oriel_win_t win)
{
    return flush_one(win, target, SCOPE_REMOTE);
}

oriel_status_t oriel_win_flush_local(int target, oriel_win_t win)
{
    return flush_one(win, target, SCOPE_LOCAL);
}

oriel_status_t oriel_win_flush_all(oriel_win_t win)
{
    return flush(win, ORIEL_ALL_TARGETS, true, SCOPE_REMOTE);
}

oriel_status_t oriel_win_flush_local_all(oriel_win_t win)
{
    return flush(win, ORIEL_ALL_TARGETS, true, SCOPE_LOCAL);
}

static oriel_status_t flush_request(struct oriel_win *win, int rank, enum scope scope,
                                    oriel_request_t *request)
{
    struct target *target = NULL;
    REQUIRE(request);
    *request = NULL;
    TRY(find_passive(win, rank, true, &target));
    return request_for(&win->hub, target, scope, request);
}

oriel_status_t oriel_win_rflush(int target, oriel_win_t win, oriel_request_t *request)
{
    return flush_request(win, target, SCOPE_REMOTE, request);
}

oriel_status_t oriel_win_rflush_local(int target, oriel_win_t win, oriel_request_t *request)
{
    return flush_request(win, target, SCOPE_LOCAL, request);
}

oriel_status_t oriel_win_order(int target, oriel_win_t win)
{
    struct target *one = NULL;
    REQUIRE(win);
    if (target != ORIEL_ALL_TARGETS)
        TRY(window_target(win, target, &one));
    TRY(epoch_check(win, one));
    full_fence();
    if (!(win->hub.paths & ORIEL_PATH_RDMA))
        return ORIEL_OK;
    worker_enter();
    if (one)
        route_order(one);
    else
        LIST_EACH (node, &win->hub.busy)
            route_order(OWNER(node, struct target, busy));
    return worker_leave_with(ORIEL_OK);
}

static oriel_status_t reconcile(struct oriel_win *win, unsigned directions)
{
    REQUIRE(win);
    if (directions & MODEL_IN && !win->hub.all_direct)
        oriel_progress();
    window_reconcile(win, directions);
    full_fence();
    return worker_nudge(directions & MODEL_IN ? NUDGE_HEAVY / 4 : NUDGE_LIGHT);
}

oriel_status_t oriel_win_sync(oriel_win_t win)
{
    return reconcile(win, MODEL_OUT | MODEL_IN);
}

oriel_status_t oriel_win_out(oriel_win_t win)
{
    return reconcile(win, MODEL_OUT);
}

oriel_status_t oriel_win_in(oriel_win_t win)
{
    return reconcile(win, MODEL_IN);
}
