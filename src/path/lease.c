/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/lease.h"

#include "path/lock.h"
#include "path/message.h"

/* A recall may wait for a progress thread, so leases that are seldom used get rarer. */
enum { USES_WORTH_A_RECALL = 16, TERM_MOST = 4096 };

static void lease_set(struct hub *hub, bool held)
{
    atomic_store_explicit(&hub->lease.held, held, memory_order_release);
}

void shared_locks_release(struct hub *hub, int end)
{
    for (int rank = 0; rank < end; rank++) {
        struct target *target = hub_target(hub, rank);
        if (target->refused)
            continue;
        if (target->control) {
            lock_release(hub, target->control, hub->rank, false);
        } else if (rank == hub->rank) { /* at once: marks take this bit for the program's lock */
            lock_release(hub, hub->control, rank, false);
            target->granted = 0;
        } else {
            batch_ship(target, BATCH_UNLOCK);
        }
    }
}

bool lease_begin(struct hub *hub)
{
    const bool begins = hub->lease.allowed && !hub->lease.pause;
    hub->lease.pause -= hub->lease.pause > 0;
    lease_set(hub, begins);
    return begins;
}

bool lease_resume(struct hub *hub)
{
    if (UNLIKELY(boot_failures())) /* asking for the locks again reports it */
        lease_end(hub);
    if (!lease_is_held(hub))
        return false;
    hub->lease.uses += hub->lease.uses < USES_WORTH_A_RECALL;
    lease_set(hub, false);
    return true;
}

void lease_end(struct hub *hub)
{
    if (!lease_is_held(hub))
        return;
    shared_locks_release(hub, hub->ranks);
    lease_set(hub, false);
}

/* The pause also ends locks that are in use now, or are just being taken. */
void lease_take_recall(struct hub *hub)
{
    struct lease *lease = &hub->lease;
    if (!lease->pause) {
        lease->term = lease->uses == USES_WORTH_A_RECALL ? 1 : MIN(2 * lease->term + 1, TERM_MOST);
        lease->pause = lease->term;
        lease->uses = 0;
    }
    lease_end(hub);
}

/* False if memory has run out. */
static bool recall(struct hub *hub, int rank)
{
    struct target *reader = target_make(hub, rank);
    if (!reader)
        return false;
    const struct header header = header_to(reader, KIND_RECALL);
    rank == hub->rank ? lease_take_recall(hub) : port_post(reader->peer, &header, NULL, 0);
    return true;
}

void leases_recall(struct hub *hub, struct control *control, struct claim *claim)
{
    /* Whoever has the gate: marks must not take this rank's lease for a lock of its program. */
    if (lease_is_held(hub))
        lease_take_recall(hub);
    if (claim->has_recalled || !hub->lease.allowed ||
        atomic_load(&control->gate) != (unsigned)claim->rank + 1 ||
        !atomic_load(&control->has_had_lock_all))
        return;
    claim->has_recalled = true;
    for (int first = 0; first < hub->ranks; first += 64)
        for (uint64_t readers = atomic_load(&bits_of(control, first)->readers); readers;
             readers &= readers - 1)
            claim->has_recalled &= recall(hub, first + __builtin_ctzll(readers));
}
