/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Fences. The ranks of a crew meet at a count in shared memory. Their leader comes last, once it
 * has met the other leaders in a dissemination: in round k each tells its partner, 2^k places on,
 * that its crew has arrived.
 *
 * By message that word rides on the last batch, and a crew's tally tells each member how many last
 * batches the others have sent it. So where the window is lazy, operations on a partner or on a
 * member need no acknowledgement.
 */
#include "path/message.h"
#include "rma/epoch.h"

/* Batches carry 16 bits of the count of fences, so no rank may get further ahead than this. */
enum { FENCES_PER_BARRIER = 4096 };

/* The targets by message that the barrier itself takes care of. */
struct spared {
    struct target *targets[CREW_MOST + ROUNDS_MOST];
    int count;
};

/* Relaxed: a barrier lies between the additions to it and its reading, and another before more. */
static atomic_uint *due_to(const struct oriel_win *win, int seat)
{
    return &win->crew.tally->due[seat][win->barriers % 2];
}

static void tell_members(struct oriel_win *win, struct spared *spared)
{
    for (int seat = 0; win->crew.tally && seat < win->crew.size; seat++) {
        struct target *member = hub_target(&win->hub, win->crew.members[seat]);
        if (member->control || !list_linked(&member->busy))
            continue;
        list_remove(&member->busy);
        spared->targets[spared->count++] = member;
        if (member->fenced != hub_fences(&win->hub) ||
            target_reached(member, SCOPE_REMOTE, UINT64_MAX))
            continue;
        batch_ship(member, BATCH_FENCE | verdict_flag(member));
        atomic_fetch_add_explicit(due_to(win, seat), 1, memory_order_relaxed);
    }
}

/* A few puts wait for their round, which saves a message. */
static oriel_status_t spare_partners(struct oriel_win *win, struct spared *spared)
{
    for (int round = 0; round < win->crew.round_count; round++) {
        struct target *partner = target_make(&win->hub, win->crew.rounds[round].to);
        if (!partner)
            return OUT_OF_MEMORY("a target");
        if (partner->control)
            continue;
        spared->targets[spared->count++] = partner;
        if (!win->lazy && stamp_holds(&partner->stamp, win))
            continue;
        const struct parcel *open = partner->open;
        partner->holds_batch = open && !open->fetched && open->used <= SMALL_MOST;
        list_remove(&partner->busy);
    }
    return ORIEL_OK;
}

static oriel_status_t complete_others(struct oriel_win *win, struct spared *spared)
{
    worker_enter();
    if (win->lazy)
        tell_members(win, spared);
    const oriel_status_t status = spare_partners(win, spared);
    return worker_leave_with(first_error(status, hub_complete(&win->hub, NULL, SCOPE_REMOTE)));
}

static oriel_status_t tell_partner(struct oriel_win *win, int rank)
{
    struct target *partner = NULL;
    TRY(window_target(win, rank, &partner));
    if (partner->control) {
        count_up(&control_pair(partner->control, win->hub.ranks, win->hub.rank)->barriers);
        return ORIEL_OK;
    }
    worker_enter();
    const oriel_status_t status = batch_await_credit(partner);
    batch_ship(partner, BATCH_FENCE | verdict_flag(partner));
    return worker_leave_with(status);
}

static oriel_status_t complete_spared(const struct spared *spared)
{
    oriel_status_t status = ORIEL_OK;
    worker_enter();
    for (int i = 0; i < spared->count; i++) {
        struct target *target = spared->targets[i];
        target->holds_batch = false;
        target_occupy(target);
        status = first_error(status, hub_complete(target->hub, target, verdict_scope(target)));
        race_end_lap(target);
    }
    return worker_leave_with(status);
}

static oriel_status_t disseminate(struct oriel_win *win)
{
    struct hub *hub = &win->hub;
    for (int i = 0; i < win->crew.round_count; i++) {
        const struct round round = win->crew.rounds[i];
        TRY(tell_partner(win, round.to));
        TRY(epoch_await_count(win, -1,
                              &control_pair(hub->control, hub->ranks, round.from)->barriers,
                              win->barriers, false));
        win->last_batches += !hub_target(hub, round.from)->control;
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
    if (!crew->tally)
        return disseminate(win);
    TRY(check_members(win)); /* after a fence that failed, this would stand in for a late rank */
    atomic_uint *arrivals = &crew->tally->arrivals;
    const unsigned all = win->barriers * (unsigned)crew->size;
    if (crew->round_count) {
        TRY(epoch_await_count(win, -1, arrivals, all - 1, false));
        TRY(disseminate(win));
    }
    /* Release hands this rank's stores over; the others' loads acquire them. */
    atomic_fetch_add_explicit(arrivals, 1, memory_order_release);
    TRY(epoch_await_count(win, -1, arrivals, all, win->hub.ranks == 2));
    if (win->hub.all_direct)
        return ORIEL_OK;
    win->last_batches += atomic_exchange_explicit(due_to(win, crew->seat), 0, memory_order_relaxed);
    return epoch_await_count(win, -1, &win->hub.control->last_batches, win->last_batches, false);
}

static oriel_status_t barrier(struct oriel_win *win)
{
    win->barriers++;
    if (win->hub.all_direct)
        return meet(win);
    struct spared spared;
    spared.count = 0; /* an initializer would clear the list too */
    oriel_status_t status = complete_others(win, &spared);
    status = first_error(status, meet(win));
    return first_error(status, complete_spared(&spared));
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
    status = status == ORIEL_OK ? check_members(win) : status;
    window_reconcile(win, MODEL_IN);
    count_up(&hub->control->fences);
    win->gated = status == ORIEL_OK && (skips || (win->lazy && !hub->all_direct));
    atomic_store_explicit(&win->fence_used, false, memory_order_relaxed);
    epoch_turn(win, assertions & ORIEL_MODE_NOSUCCEED ? ACCESS_NONE : ACCESS_FENCE);
    epoch_open_to_messages(win);
    return first_error(status, worker_nudge(NUDGE_LIGHT));
}
