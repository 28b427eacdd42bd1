/* SPDX-License-Identifier: BSD-3-Clause */
/* The origin's side of the message path: opening batches, and sending them within a credit. */
#include "path/lock.h"
#include "path/message.h"

enum {
    CHARGE_LEAST = 4096,
    FRAGMENT_NS = 4000, /* a target that takes longer over each lags */
};

_Static_assert(sizeof(struct landing) <= RECORD_BYTES, "landings come from the pool of records");

static struct parcel *batch_open(struct target *target)
{
    ring_expect_send(target->peer);
    struct receipt *receipt = peer_failed(target->peer) ? NULL : pool_get(&records);
    struct parcel *parcel = receipt ? parcel_new(target, KIND_BATCH) : NULL;
    if (UNLIKELY(!parcel)) {
        if (receipt)
            pool_put(&records, receipt);
        else if (!peer_failed(target->peer))
            peer_give_up(target->peer, "there was no memory here for a message to it");
        return NULL;
    }
    ledger_add(target, LEDGER_RECEIPTS, &receipt->item);
    target_occupy(target);
    parcel->after = target->hold_until;
    parcel->header.sequence = target->shipped;
    parcel->header.flags = target->opening;
    target->fenced = hub_fences(target->hub);
    parcel->header.fence = (uint16_t)target->fenced;
    if (target->opening)
        target->opened_at = tickets;
    target->opening = 0;
    target->seen_served = target->has_paused = false;
    return target->open = parcel;
}

static bool may_leave(const struct parcel *parcel, const struct target *target)
{
    return LIKELY(!parcel->after) || target_reached(target, SCOPE_RDMA, parcel->after);
}

/* Replies come several at a time, so they count for one more than they fill. */
static size_t load_of(const struct parcel *parcel)
{
    if (parcel->refers)
        return 0;
    return parcel->fetched > SMALL_MOST ? parcel->fetched / PIECE_LOCAL + 2 : 1;
}

/* Gives whether the batch must ask for a reply, so that credit comes back before it is needed. */
static bool charge(struct target *target, const struct parcel *parcel)
{
    struct receipt *receipt =
        OWNER(target->ledgers[LEDGER_RECEIPTS].prev, struct receipt, item.link);
    const size_t bytes = parcel->used + parcel->tail_bytes + parcel->linked + parcel->fetched;
    receipt->charge = CHARGE_LEAST + bytes;
    receipt->load = bytes > SMALL_MOST && target->peer->by_memory ? load_of(parcel) : 0;
    target->owed += receipt->charge;
    target->unasked += receipt->charge;
    target->load += receipt->load;
    return target->unasked > CREDIT / 4 || (target->load > LOAD_MOST / 2 && !reply_is_due(target));
}

static void ship(struct target *target, unsigned flags)
{
    struct parcel *parcel = target->open ? target->open : batch_open(target);
    if (UNLIKELY(!parcel))
        return;
    target->open = NULL;
    target->shipped++;
    if (charge(target, parcel) || flags & BATCH_REPLY || parcel->fetched) {
        flags |= BATCH_REPLY;
        target->asked = target->shipped;
        target->unasked = 0;
    }
    parcel->header.flags |= (uint8_t)flags;
    const enum ledger ledger = parcel_borrows(parcel) ? LEDGER_TAILS : LEDGER_COPIES;
    if (LIKELY(list_empty(&target->held)) && may_leave(parcel, target)) {
        parcel_send(parcel, ledger);
    } else {
        parcel_enter(parcel, ledger);
        list_append(&target->held, &parcel->link);
    }
}

void batch_ship(struct target *target, unsigned flags)
{
    /* A batch that closes an epoch is answered with copies, which many gets had better avoid. */
    if (UNLIKELY(flags & BATCH_CLOSINGS && target->open &&
                 target->open->fetched >= FETCH_MOST / 2) &&
        target->peer->by_tcp)
        ship(target, 0);
    if (flags & BATCH_CLOSINGS)
        habit_note_completion(&target->habit, flags & BATCH_UNLOCK);
    ship(target, flags);
}

void batch_release_held(struct target *target)
{
    while (!list_empty(&target->held) &&
           may_leave(OWNER(target->held.next, struct parcel, link), target))
        parcel_send(OWNER(list_take(&target->held), struct parcel, link), LEDGERS);
}

void batch_ask_reply(struct target *target)
{
    if (target->open || target->opening || target->asked != target->shipped)
        batch_ship(target, BATCH_REPLY);
}

/*
 * An origin that runs ahead of its target overflows the outbox, and then UCX's queue, into memory
 * that is cold or new. So it waits, unless the target is busy with other things or needs this core.
 */
static oriel_status_t keep_step(struct target *target)
{
    target->lags = target->hub->is_crowded || peer_is_away(target->peer);
    const uint64_t end = clock_ns() + target->load * FRAGMENT_NS;
    oriel_status_t status = ORIEL_OK;
    target->holds_batch = true;
    for (unsigned spins = 0; target->load > LOAD_MOST && !target->lags && status == ORIEL_OK;) {
        if (!reply_is_due(target))
            batch_ask_reply(target);
        status = target_await(target, &spins);
        target->lags = target->load > LOAD_MOST && clock_ns() > end;
    }
    target->holds_batch = false;
    return status;
}

oriel_status_t batch_wait_for_credit(struct target *target)
{
    /* Where it must wait anyway, the origin tries to get back in step. */
    if (target->load > LOAD_MOST && (!target->lags || target->owed > CREDIT))
        TRY(keep_step(target));
    for (unsigned spins = 0; target->owed > CREDIT;)
        TRY(target_await(target, &spins));
    return ORIEL_OK;
}

oriel_status_t batch_confirm(struct target *target)
{
    if (target->opening)
        batch_ship(target, BATCH_REPLY);
    const uint64_t ticket = target->opened_at;
    TRY(target_wait(target, SCOPE_REMOTE, ticket));
    if (target->lost_to)
        return lock_lost(target->lost_to - 1, target->rank);
    if (target->opened_at == ticket) /* another thread may have begun the next epoch */
        target->opened_at = 0;
    return ORIEL_OK;
}

struct parcel *batch_renew(struct target *target)
{
    if (target->open)
        batch_ship(target, 0);
    habit_note_batch(&target->habit);
    /* The next poll sends it. Till then the progress thread need only look in now and then. */
    chore_schedule(&target->chore);
    worker.polled = worker.traffic = true;
    return batch_open(target);
}
