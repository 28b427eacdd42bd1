/* SPDX-License-Identifier: BSD-3-Clause */
/* Admits batches at their target. One that must wait for a lock, post or fence is kept. */
#include "path/lease.h"
#include "path/lock.h"
#include "path/reply.h"

/* Claims the lock in the origin's place. False while the batch must wait for it. */
static bool serve_lock(struct target *origin, unsigned flags)
{
    struct hub *hub = origin->hub;
    const bool exclusive = flags & BATCH_EXCLUSIVE;
    if (origin->granted)
        return true;
    if (flags & BATCH_TRY) {
        lease_announce(hub->control);
        origin->granted = lock_try_shared(hub->control, origin->rank) ? ORIEL_LOCK_SHARED : 0;
        if (!origin->granted)
            reply_note(origin, REPLY_REFUSED, "", 0, NULL, 0);
        return true;
    }
    /* Polls may be far apart, so a claim by message queues at once. */
    if (!origin->claiming)
        origin->claim = (struct claim){origin->rank, exclusive, .tries = LOCK_PATIENCE};
    origin->claiming = !lock_step(hub, hub->control, &origin->claim);
    if (!origin->claiming) {
        origin->granted = origin->claim.exclusive ? ORIEL_LOCK_EXCLUSIVE : ORIEL_LOCK_SHARED;
        return true;
    }
    leases_recall(hub, hub->control, &origin->claim);
    if ((origin->denied_by = 1 + lock_rescue(hub, hub->control, &origin->claim))) {
        origin->claiming = false;
        reply_refuse(origin, ORIEL_ERR_PEER_FAILED, 0, 0);
    }
    return !origin->claiming;
}

/* Whether the batch belongs to an epoch that a fence or post of this rank has yet to open. */
static bool is_early(struct target *origin, const struct header *header)
{
    struct hub *hub = origin->hub;
    /* Acquire: this rank's stores before its fence come before the next epoch's operations. */
    const unsigned fences = atomic_load_explicit(&hub->control->fences, memory_order_acquire);
    return (((int16_t)(header->fence - fences) > 0 && !hub->ignores_fences) ||
            (header->flags & BATCH_ACCESS &&
             !pair_is_open(control_pair(hub->control, hub->ranks, origin->rank)))) &&
           !hub->is_closing;
}

static bool may_serve(struct target *origin, const struct header *header)
{
    return !ledger_first(origin, LEDGER_LOANS) && !is_early(origin, header) &&
           (!(header->flags & BATCH_LOCKS) || serve_lock(origin, header->flags));
}

static bool batch_take(struct target *origin, const struct message *message)
{
    struct hub *hub = origin->hub;
    const unsigned flags = message->header->flags;
    if (UNLIKELY(!may_serve(origin, message->header))) {
        if (!list_linked(&origin->stalled))
            list_append(&hub->stalled, &origin->stalled);
        if (origin->claiming)
            chore_schedule(&origin->chore);
        /* What waits for this rank itself has not started, and all before it has been served. */
        if (ledger_first(origin, LEDGER_MARKS) && !ledger_first(origin, LEDGER_LOANS) &&
            (is_early(origin, message->header) || lock_is_held(hub->control, hub->rank)))
            marks_close(origin, tickets);
        return false;
    }
    struct pair *pair = control_pair(hub->control, hub->ranks, origin->rank);
    if (UNLIKELY(!serve_records(origin, message)))
        reply_refuse(origin, ORIEL_ERR_TRANSPORT, 0, 0);
    if (flags & BATCH_UNLOCK) {
        if (origin->granted)
            lock_release(hub, hub->control, origin->rank, origin->granted == ORIEL_LOCK_EXCLUSIVE);
        origin->granted = 0;
        origin->denied_by = 0;
    }
    if (flags & BATCH_COMPLETE)
        count_up(&pair->completes);
    if (flags & BATCH_FENCE) {
        count_up(&pair->barriers);
        count_up(&hub->control->last_batches);
    }
    if (origin->reply || (flags & BATCH_REPLY && reply_open(origin, 0)))
        reply_send(origin, 1);
    /* Release: an origin that sees this in its view goes on by itself, so it must have its lock. */
    if (LIKELY(!origin->denied_by))
        atomic_store_explicit(&pair->served, origin->batches.next + 1, memory_order_release);
    return true;
}

void batch_receive(struct target *origin, const struct message *message)
{
    stream_receive(origin, &origin->batches, message, batch_take);
}

void batches_resume(struct target *origin)
{
    stream_resume(origin, &origin->batches, batch_take);
    if (list_empty(&origin->batches.kept))
        list_remove(&origin->stalled);
}

/* The stamp has changed as that epoch ended, and may have again as the next began. */
static bool has_just_given_much(const struct target *origin)
{
    return origin->gave_much_in && stamp_of(&origin->hub->stamp) - origin->gave_much_in <= 2;
}

void hub_resume(struct hub *hub, bool gets_go_first)
{
    LIST_EACH (node, &hub->stalled) {
        struct target *origin = OWNER(node, struct target, stalled);
        if (gets_go_first && has_just_given_much(origin))
            target_stir(origin);
        else
            batches_resume(origin);
    }
}
