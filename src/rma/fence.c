/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Fences. The barrier is a dissemination: in round k a rank tells its partner, 2^k ranks on, that
 * it has arrived. By message, that word rides on the last batch, so a partner's operations need no
 * acknowledgement where the window is lazy. Where ranks take turns on cores, the word goes up a
 * wide tree and down again instead, so that a leaf need run only once.
 */
#include "path/message.h"
#include "rma/epoch.h"

/* Batches carry 16 bits of the count of fences, so no rank may get further ahead than this. */
enum { FENCES_PER_BARRIER = 4096 };

enum { CENTRAL_MOST = 32 }; /* direct ranks whose fence may meet in one count */
enum { BRANCHES = 7 };

/* The ranks that this one tells, in order, or -1 after the last. In a tree, its parent is first. */
static int partner_at(const struct hub *hub, int index)
{
    if (!hub->tree) {
        const int64_t distance = (int64_t)1 << index;
        return distance < hub->ranks ? (int)((hub->rank + distance) % hub->ranks) : -1;
    }
    const int branch = hub->rank ? index : index + 1, child = hub->rank * BRANCHES + branch;
    if (!branch)
        return (hub->rank - 1) / BRANCHES;
    return branch <= BRANCHES && child < hub->ranks ? child : -1;
}

static oriel_status_t complete_others(struct oriel_win *win)
{
    struct hub *hub = &win->hub;
    worker_enter();
    for (int i = 0, rank = 0; (rank = partner_at(hub, i)) >= 0; i++) {
        struct target *partner = hub_target(hub, rank);
        if (win->lazy || !stamp_holds(&partner->stamp, win))
            list_remove(&partner->busy);
    }
    return worker_leave_with(hub_complete(hub, NULL, SCOPE_REMOTE));
}

static oriel_status_t tell_partner(struct oriel_win *win, int round)
{
    struct target *partner = NULL;
    TRY(window_target(win, partner_at(&win->hub, round), &partner));
    if (partner->control) {
        /* Release hands this rank's stores over; the partner's load acquires them. */
        atomic_store_explicit(&partner->control->arrivals[round], win->barriers,
                              memory_order_release);
        return ORIEL_OK;
    }
    worker_enter();
    const oriel_status_t status = batch_await_credit(partner);
    batch_ship(partner, BATCH_FENCE | verdict_flag(partner));
    target_occupy(partner);
    return worker_leave_with(status);
}

static oriel_status_t complete_partners(struct oriel_win *win)
{
    struct hub *hub = &win->hub;
    oriel_status_t status = ORIEL_OK;
    worker_enter();
    for (int i = 0, rank = 0; (rank = partner_at(hub, i)) >= 0; i++) {
        struct target *partner = hub_target(hub, rank);
        if (partner == &no_target || partner->control)
            continue;
        status = first_error(status, hub_complete(hub, partner, verdict_scope(partner)));
        race_end_lap(partner);
    }
    return worker_leave_with(status);
}

static oriel_status_t disseminate(struct oriel_win *win)
{
    for (int round = 0; (int64_t)1 << round < win->hub.ranks; round++) {
        TRY(tell_partner(win, round));
        TRY(epoch_await_count(win, -1, &win->hub.control->arrivals[round], win->barriers, false));
    }
    return ORIEL_OK;
}

static oriel_status_t meet_in_tree(struct oriel_win *win)
{
    struct hub *hub = &win->hub;
    atomic_uint *arrivals = hub->control->arrivals;
    const int first = hub->rank > 0;
    int children = 0;
    oriel_status_t status = ORIEL_OK;
    while (partner_at(hub, first + children) >= 0)
        children++;
    TRY(epoch_await_count(win, -1, &arrivals[FROM_CHILDREN], win->barriers * (unsigned)children,
                          false));
    if (hub->rank) {
        TRY(tell_partner(win, 0));
        TRY(epoch_await_count(win, -1, &arrivals[FROM_PARENT], win->barriers, false));
    }
    for (int i = first; i < first + children; i++)
        status = first_error(status, tell_partner(win, i));
    return status;
}

static oriel_status_t barrier(struct oriel_win *win)
{
    struct hub *hub = &win->hub;
    win->barriers++;
    /* With one count, each rank runs only once, and the last to come waits for no cache line. */
    if (hub->all_direct && hub->ranks <= CENTRAL_MOST) {
        atomic_uint *count = &hub_target(hub, 0)->control->arrivals[0];
        atomic_fetch_add_explicit(count, 1, memory_order_release);
        return epoch_await_count(win, -1, count, win->barriers * (unsigned)hub->ranks,
                                 hub->ranks == 2);
    }
    if (hub->all_direct)
        return disseminate(win);
    oriel_status_t status = complete_others(win);
    status = first_error(status, hub->tree ? meet_in_tree(win) : disseminate(win));
    return first_error(status, complete_partners(win));
}

oriel_status_t oriel_win_fence(unsigned assertions, oriel_win_t win)
{
    REQUIRE(win);
    TRY(check_assertions(assertions,
                         ORIEL_MODE_NOSTORE | ORIEL_MODE_NOPUT | ORIEL_MODE_NOPRECEDE |
                             ORIEL_MODE_NOSUCCEED,
                         "NOSTORE, NOPUT, NOPRECEDE and NOSUCCEED"));
    TRY(window_check_closed(win, true, "oriel_win_fence"));
    if (assertions & ORIEL_MODE_NOPRECEDE)
        TRY(window_check_fenced(win, "ORIEL_MODE_NOPRECEDE"));
    struct hub *hub = &win->hub;
    const bool skips = assertions & ORIEL_MODE_NOPRECEDE && win->lazy &&
                       (hub_fences(hub) + 1) % FENCES_PER_BARRIER;
    epoch_end_lease(win);
    window_reconcile(win, MODEL_OUT);
    oriel_status_t status = skips ? ORIEL_OK : barrier(win);
    if (UNLIKELY(boot_failures()) && status == ORIEL_OK) {
        worker_enter();
        status = worker_leave_with(roster_check(hub->port.roster));
    }
    window_reconcile(win, MODEL_IN);
    count_up(&hub->control->fences);
    win->gated = status == ORIEL_OK && (skips || (win->lazy && !hub->all_direct));
    atomic_store_explicit(&win->fence_used, false, memory_order_relaxed);
    epoch_turn(win, assertions & ORIEL_MODE_NOSUCCEED ? ACCESS_NONE : ACCESS_FENCE);
    epoch_open_to_messages(win);
    return first_error(status, worker_nudge(NUDGE_LIGHT));
}
