/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/lease.h"

#include "path/lock.h"
#include "path/message.h"

void shared_locks_release(struct hub *hub, int end)
{
    for (int rank = 0; rank < end; rank++) {
        struct target *target = hub_target(hub, rank);
        if (target->refused)
            continue;
        if (target->control)
            lock_release(hub, target->control, hub->rank, false);
        else
            batch_ship(target, BATCH_UNLOCK);
    }
}

void lease_end(struct hub *hub)
{
    if (!lease_is_held(hub))
        return;
    shared_locks_release(hub, hub->ranks);
    lease_set(hub, false);
}

void lease_take_recall(struct hub *hub)
{
    hub->may_lease = false;
    lease_end(hub);
}

static void recall(struct hub *hub, int rank)
{
    /* At once, so that this rank counts as a holder only if its program is one. */
    if (rank == hub->rank) {
        lease_take_recall(hub);
        return;
    }
    struct target *reader = target_make(hub, rank);
    if (!reader || reader->recalled) /* without memory, a later turn of the wait tries again */
        return;
    const struct header header = header_to(reader, KIND_RECALL);
    reader->recalled = true;
    port_post(reader->peer, &header, NULL, 0);
}

void leases_recall(struct hub *hub, struct control *control)
{
    for (int first = 0; first < hub->ranks; first += 64)
        /* Relaxed: the wait comes here again. */
        for (uint64_t readers =
                 atomic_load_explicit(&bits_of(control, first)->readers, memory_order_relaxed);
             readers; readers &= readers - 1)
            recall(hub, first + __builtin_ctzll(readers));
}
