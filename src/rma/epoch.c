/* SPDX-License-Identifier: BSD-3-Clause */
#include "rma/epoch.h"

#include "path/message.h"
#include "path/rdma.h"

oriel_status_t window_make_target(struct oriel_win *win, int rank, struct target **target)
{
    worker_enter();
    *target = target_make(&win->hub, rank);
    return worker_leave_with(*target ? ORIEL_OK : OUT_OF_MEMORY("a target"));
}

oriel_status_t epoch_await(struct oriel_win *win, int rank, unsigned *spins)
{
    struct hub *hub = &win->hub;
    if (UNLIKELY(boot_failures()) || (!hub->all_direct && *spins % 64 == 63)) {
        worker_enter();
        struct target *target = rank < 0 ? NULL : target_make(hub, rank);
        if (target)
            peer_watch(target->peer);
        TRY(worker_leave_with(target ? target_check(target) : port_watch(&hub->port)));
    }
    worker_wait_outside(spins, !hub->all_direct);
    return ORIEL_OK;
}

INLINE oriel_status_t await_count(struct oriel_win *win, int rank, atomic_uint *count,
                                  unsigned goal, bool in_turns, struct bell *bell)
{
    for (unsigned spins = 0;;) {
        if (bell)
            worker_doze(bell, goal, spins);
        if (in_turns)
            line_claim(count);
        if (count_reached(count, goal))
            return ORIEL_OK;
        /* The other rank gets time to write, before the line is taken back. */
        if (in_turns && !spins)
            cpu_pause();
        const oriel_status_t status = epoch_await(win, rank, &spins);
        if (status != ORIEL_OK && !count_reached(count, goal))
            return status;
    }
}

oriel_status_t epoch_await_count(struct oriel_win *win, int rank, atomic_uint *count, unsigned goal,
                                 bool in_turns)
{
    return await_count(win, rank, count, goal, in_turns, NULL);
}

oriel_status_t epoch_await_bell(struct oriel_win *win, struct bell *bell, unsigned goal)
{
    return await_count(win, -1, &bell->count, goal, false, bell);
}

void epoch_begin_batches(struct target *target, unsigned opening)
{
    epoch_await_signals(target);
    /* A batch that is open belongs to the time before this epoch. */
    if (target->open)
        batch_ship(target, 0);
    target->opening = (uint8_t)opening;
}

void epoch_open_to_messages(struct oriel_win *win, bool gets_may_follow)
{
    if (win->hub.all_direct)
        return;
    worker_enter();
    hub_resume(&win->hub, gets_may_follow && !worker.thread_asleep);
    worker_leave();
}

oriel_status_t epoch_publish_now(struct oriel_win *win, struct target *target)
{
    worker_enter();
    const oriel_status_t status = worker_leave_with(hub_complete(&win->hub, target, SCOPE_LOCAL));
    window_reconcile_now(win, MODEL_OUT);
    return status;
}

oriel_status_t epoch_check(const struct oriel_win *win, const struct target *target)
{
    const enum access access = window_access(win);
    if (access == ACCESS_START && target && !target->started)
        return FAIL(ORIEL_ERR_EPOCH, "rank %d is not in the group of oriel_win_start",
                    target->rank);
    if (access == ACCESS_NONE && target && !target->lock && window_locks(win))
        return FAIL(ORIEL_ERR_EPOCH, "rank %d is not among the ranks that are locked",
                    target->rank);
    if (access == ACCESS_NONE && !window_locks(win))
        return FAIL(ORIEL_ERR_EPOCH, "there is no epoch; start one with oriel_win_fence, "
                                     "oriel_win_start, oriel_win_lock or oriel_win_lock_all");
    return ORIEL_OK;
}

oriel_status_t epoch_admit_first(struct oriel_win *win, struct target *target)
{
    struct hub *hub = &win->hub;
    const enum access access = window_access(win);
    TRY(epoch_check(win, target));
    TRY(target_check(target));
    TRY(epoch_await_fence(win, target));
    if (access == ACCESS_START && target->control && !win->unchecked) {
        struct pair *pair = control_pair(target->control, hub->ranks, hub->rank);
        TRY(epoch_await_count(win, target->rank, &pair->posts,
                              atomic_load_explicit(&pair->completes, memory_order_relaxed) + 1,
                              pairs_are_apart(hub->ranks)));
    }
    if ((!target->control || hub->ucp_atomics) &&
        !atomic_load_explicit(&target->plain_most, memory_order_relaxed)) {
        worker_enter();
        TRY(worker_leave_with(route_decide(target)));
    }
    if (access == ACCESS_FENCE)
        atomic_store_explicit(&win->fence_used, true, memory_order_relaxed);
    epoch_stamp(win, target);
    return ORIEL_OK;
}
