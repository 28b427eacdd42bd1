/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Fences. The ranks of a crew meet at a count in shared memory. Their leader comes last, once it
 * has met the other leaders in a dissemination: in round k each tells its partner, 2^k places on,
 * that its crew has arrived. By message, that word rides on the last batch.
 *
 * In a window with dues, no operation needs an acknowledgement. An origin notes at its leader to
 * whom a last batch is due, the rounds carry those notes to the targets' leaders, and each target
 * waits for as many as are due to it.
 */
#include "path/message.h"
#include "rma/epoch.h"

/* Batches carry 16 bits of the count of fences, so no rank may get further ahead than this. */
enum { FENCES_PER_BARRIER = 4096 };

static void send_last_batch(struct target *target)
{
    batch_ship(target, BATCH_FENCE | verdict_flag(target));
    target->closed = target->shipped;
    target->holds_batch = false;
}

static bool is_closed(const struct target *target)
{
    return !target->open && target->closed == target->shipped;
}

static void send_last_batches(struct oriel_win *win)
{
    LIST_EACH (node, &win->hub.busy) {
        struct target *target = OWNER(node, struct target, busy);
        const struct parcel *open = target->open;
        if (crew_has_partner(&win->crew, target->rank)) {
            /* A few puts wait for its round, which saves a message. */
            target->holds_batch = open && !open->fetched && open->used <= SMALL_MOST;
        } else if (!is_closed(target) && !target_reached(target, SCOPE_REMOTE, UINT64_MAX)) {
            send_last_batch(target);
            due_add(win->crew.control, win->hub.ranks, target->rank, win->barriers, 1);
        }
    }
}

/* A partner that has had only rounds needs no acknowledgement. */
static oriel_status_t complete_operations(struct oriel_win *win)
{
    for (int round = 0; round < win->crew.round_count; round++) {
        struct target *partner = hub_target(&win->hub, win->crew.rounds[round].to);
        if (!stamp_holds(&partner->stamp, win))
            list_remove(&partner->busy);
    }
    return hub_complete(&win->hub, NULL, SCOPE_REMOTE);
}

static oriel_status_t pass_dues_on(struct oriel_win *win, struct target *partner, int round)
{
    const struct action note = {VERB_DUE, ELEMENT_BYTE, ORIEL_NO_OP, 0};
    const int ranks = win->hub.ranks;
    for (int rank = 0; rank < ranks; rank++) {
        const unsigned due = crew_passes_on(&win->crew, rank, round)
                                 ? due_take(win->crew.control, ranks, rank, win->barriers)
                                 : 0;
        if (due && partner->control)
            due_add(partner->control, ranks, rank, win->barriers, due);
        else if (due)
            TRY(batch_add_small(partner, note, 2 * (size_t)rank + win->barriers % 2, due, NULL,
                                NULL));
    }
    return ORIEL_OK;
}

static oriel_status_t tell_partner(struct oriel_win *win, int round)
{
    struct target *partner = NULL;
    TRY(window_target(win, win->crew.rounds[round].to, &partner));
    worker_enter();
    oriel_status_t status = batch_await_credit(partner);
    if (win->has_dues && status == ORIEL_OK)
        status = pass_dues_on(win, partner, round);
    if (status != ORIEL_OK) /* the partner must not take its dues for complete */
        return worker_leave_with(status);
    if (partner->control)
        count_up(&control_pair(partner->control, win->hub.ranks, win->hub.rank)->barriers);
    else
        send_last_batch(partner);
    return worker_leave_with(ORIEL_OK);
}

static oriel_status_t disseminate(struct oriel_win *win)
{
    struct hub *hub = &win->hub;
    for (int round = 0; round < win->crew.round_count; round++) {
        const int from = win->crew.rounds[round].from;
        TRY(tell_partner(win, round));
        TRY(epoch_await_count(win, -1, &control_pair(hub->control, hub->ranks, from)->barriers,
                              win->barriers, false));
        win->last_batches += !hub_target(hub, from)->control;
    }
    return ORIEL_OK;
}

static oriel_status_t check_members(struct oriel_win *win)
{
    if (LIKELY(!boot_failures()))
        return ORIEL_OK;
    worker_enter();
    return worker_leave_with(roster_check(win->hub.port.roster));
}

/* With one count, each rank runs only once, and the last to come waits for no cache line. */
static oriel_status_t meet(struct oriel_win *win)
{
    const struct crew *crew = &win->crew;
    if (crew->size == 1)
        return disseminate(win);
    struct bell *arrivals = &crew->control->arrivals;
    const unsigned all = win->barriers * (unsigned)crew->size;
    if (crew->round_count) {
        TRY(epoch_await_count(win, -1, &arrivals->count, all - 1, false));
        TRY(disseminate(win));
        bell_ring(arrivals);
        return ORIEL_OK;
    }
    /* Release hands this rank's stores over; the others' loads acquire them. */
    atomic_fetch_add_explicit(&arrivals->count, 1, memory_order_release);
    /* Rounds of messages take long, and the leader needs a core for them. */
    if (crew->count > 1 && !win->hub.all_direct)
        return epoch_await_bell(win, arrivals, all);
    return epoch_await_count(win, -1, &arrivals->count, all, win->hub.ranks == 2);
}

static oriel_status_t await_last_batches(struct oriel_win *win)
{
    struct hub *hub = &win->hub;
    win->last_batches += due_take(win->crew.control, hub->ranks, hub->rank, win->barriers);
    return epoch_await_count(win, -1, &hub->control->last_batches, win->last_batches, false);
}

static struct target *first_unvouched(struct hub *hub)
{
    LIST_EACH (node, &hub->busy)
        if (OWNER(node, struct target, busy)->unvouched)
            return OWNER(node, struct target, busy);
    return NULL;
}

static oriel_status_t complete_at_origin(struct hub *hub)
{
    oriel_status_t status = ORIEL_OK;
    for (struct target *target; (target = first_unvouched(hub));) /* a wait may change the list */
        status = first_error(status, hub_complete(hub, target, verdict_scope(target)));
    return first_error(status, hub_complete(hub, NULL, SCOPE_SENT));
}

/* A target whose last batch was an earlier fence's has served all, and need cost no more. */
static void tidy_targets(struct oriel_win *win, bool has_met)
{
    LIST_EACH (node, &win->hub.busy) {
        struct target *target = OWNER(node, struct target, busy);
        target->holds_batch = false; /* if a failure has cut the rounds short */
        race_end_lap(target);
        if (has_met && win->has_dues && is_closed(target) &&
            target->fenced != hub_fences(&win->hub) && !target->fault.status)
            list_remove(node);
    }
}

static oriel_status_t barrier(struct oriel_win *win)
{
    /* After a failure, a rank must not stand in for a late one, nor write to a freed leader. */
    oriel_status_t met = check_members(win), status = ORIEL_OK;
    win->barriers++;
    if (win->hub.all_direct)
        return met == ORIEL_OK ? meet(win) : met;
    worker_enter();
    if (!win->has_dues)
        status = complete_operations(win);
    else if (met == ORIEL_OK)
        send_last_batches(win);
    worker_leave();
    met = met == ORIEL_OK ? meet(win) : met;
    met = met == ORIEL_OK ? await_last_batches(win) : met;
    worker_enter();
    status = first_error(first_error(status, met), complete_at_origin(&win->hub));
    epoch_send_replies(win);
    tidy_targets(win, met == ORIEL_OK);
    return worker_leave_with(status);
}

static oriel_status_t skip_barrier(struct hub *hub)
{
    if (hub->all_direct)
        return ORIEL_OK;
    worker_enter();
    for (int rank = 0; UNLIKELY(hub->signals_due) && rank < hub->ranks; rank++)
        epoch_await_signals(hub_target(hub, rank));
    return worker_leave_with(ORIEL_OK);
}

static bool has_skipped(const struct oriel_win *win)
{
    return atomic_load_explicit(&win->has_skipped, memory_order_relaxed);
}

/* A batch is answered once its target has caught up, and by a thread however busy that is. */
static oriel_status_t await_fence_of(struct oriel_win *win, int rank)
{
    struct target *target = NULL;
    TRY(window_target(win, rank, &target));
    if (target->control || !win->hub.lease.allowed)
        return epoch_await_fence(win, target);
    worker_enter();
    if (!has_skipped(win)) /* another thread was faster, and its lock may hold batches up */
        return worker_leave_with(ORIEL_OK);
    batch_ship(target, BATCH_REPLY);
    return worker_leave_with(target_wait(target, SCOPE_REMOTE, tickets));
}

NOINLINE oriel_status_t fence_settle(struct oriel_win *win)
{
    oriel_status_t status = ORIEL_OK;
    if (LIKELY(!has_skipped(win)))
        return ORIEL_OK;
    for (int rank = 0; rank < win->hub.ranks; rank++)
        status = first_error(status, await_fence_of(win, rank));
    atomic_store_explicit(&win->has_skipped, false, memory_order_relaxed);
    return status;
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
    const oriel_status_t published = epoch_publish(win, NULL);
    oriel_status_t status = skips ? skip_barrier(hub) : barrier(win);
    status = status == ORIEL_OK ? check_members(win) : status;
    window_reconcile(win, MODEL_IN);
    count_up(&hub->control->fences);
    win->gated = status == ORIEL_OK && (skips || (win->lazy && !hub->all_direct));
    atomic_store_explicit(&win->has_skipped, skips && status == ORIEL_OK, memory_order_relaxed);
    atomic_store_explicit(&win->fence_used, false, memory_order_relaxed);
    epoch_turn(win, assertions & ORIEL_MODE_NOSUCCEED ? ACCESS_NONE : ACCESS_FENCE);
    epoch_open_to_messages(win, !(assertions & ORIEL_MODE_NOSUCCEED));
    if (UNLIKELY(skips) && window_has_pointers(win))
        status = first_error(status, fence_settle(win));
    return first_error(first_error(published, status), worker_nudge(NUDGE_LIGHT));
}
