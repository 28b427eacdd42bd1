/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Fences. The barrier is a dissemination: in round k a rank tells its partner, 2^k ranks on, that
 * it has arrived. By message, that word rides on the last batch, so a partner's operations need no
 * acknowledgement where the window is lazy. Ranks that take turns on cores would have to
 * run once for each round. They meet at a tally in shared memory instead, which also tells each how
 * many last batches to wait for, so that no operation needs an acknowledgement.
 */
#include "path/message.h"
#include "rma/epoch.h"

/* Batches carry 16 bits of the count of fences, so no rank may get further ahead than this. */
enum { FENCES_PER_BARRIER = 4096 };

enum { CENTRAL_MOST = 32 }; /* direct ranks whose fence may meet in one count */

/* -1 after the last round. */
static int partner_at(const struct hub *hub, int round)
{
    const int64_t distance = (int64_t)1 << round;
    return distance < hub->ranks ? (int)((hub->rank + distance) % hub->ranks) : -1;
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

/* Each rank runs only once, and the last to come waits for no cache line. */
static oriel_status_t meet_at_count(struct oriel_win *win, atomic_uint *count)
{
    /* Release hands this rank's stores over; the others' loads acquire them. */
    atomic_fetch_add_explicit(count, 1, memory_order_release);
    return epoch_await_count(win, -1, count, win->barriers * (unsigned)win->hub.ranks,
                             win->hub.ranks == 2);
}

/* Relaxed: a barrier lies between the additions to this count and its reading, and back. */
static atomic_uint *due_at(struct oriel_win *win, int rank)
{
    return &win->tally->due[rank][win->barriers % 2];
}

/* Ends the batches of this epoch that may be unserved. Gives what the origin must wait for. */
static enum scope announce_last_batches(struct oriel_win *win)
{
    enum scope scope = SCOPE_SENT;
    worker_enter();
    LIST_EACH (node, &win->hub.busy) {
        struct target *target = OWNER(node, struct target, busy);
        if (target->fenced != hub_fences(&win->hub) ||
            target_reached(target, SCOPE_REMOTE, UINT64_MAX))
            continue;
        batch_ship(target, BATCH_FENCE | verdict_flag(target));
        atomic_fetch_add_explicit(due_at(win, target->rank), 1, memory_order_relaxed);
        if (verdict_scope(target) == SCOPE_REMOTE)
            scope = SCOPE_REMOTE;
    }
    worker_leave();
    return scope;
}

static oriel_status_t meet_at_tally(struct oriel_win *win)
{
    struct hub *hub = &win->hub;
    const enum scope scope = announce_last_batches(win);
    oriel_status_t status = meet_at_count(win, &win->tally->arrivals);
    if (status == ORIEL_OK) {
        win->awaited += atomic_exchange_explicit(due_at(win, hub->rank), 0, memory_order_relaxed);
        status = epoch_await_count(win, -1, &hub->control->fence_batches, win->awaited, false);
    }
    worker_enter();
    status = first_error(status, hub_complete(hub, NULL, scope));
    race_end_laps(hub, NULL);
    return worker_leave_with(status);
}

static oriel_status_t barrier(struct oriel_win *win)
{
    struct hub *hub = &win->hub;
    win->barriers++;
    if (hub->all_direct)
        return hub->ranks <= CENTRAL_MOST
                   ? meet_at_count(win, &hub_target(hub, 0)->control->arrivals[0])
                   : disseminate(win);
    if (win->tally)
        return meet_at_tally(win);
    oriel_status_t status = complete_others(win);
    status = first_error(status, disseminate(win));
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
