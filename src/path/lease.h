/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A lease is the shared locks of a lock-all, kept after its epoch, so that the unlock-all and the
 * next lock-all cost nothing for the ranks that are not touched. A writer that has the gate, so
 * that no more readers come, recalls the leases of those that it must wait for.
 */
#ifndef ORIEL_PATH_LEASE_H
#define ORIEL_PATH_LEASE_H

#include "path/hub.h"

/* Needs no ownership. Acquire: whoever sees that lease_end() has run sees its releases. */
static inline bool lease_is_held(const struct hub *hub)
{
    return atomic_load_explicit(&hub->lease.held, memory_order_acquire);
}

/* Before a lock-all takes the lock. Needs no ownership; sequentially consistent like the lock. */
static inline void lease_announce(struct control *control)
{
    if (!atomic_load(&control->has_had_lock_all))
        atomic_store(&control->has_had_lock_all, true);
}

/* None of these waits. */

/* Releases the locks of a lock-all: those on the ranks below `end` that were not refused. */
void shared_locks_release(struct hub *hub, int end);

/* At an unlock-all. False if the caller must release the locks. */
bool lease_begin(struct hub *hub);
/* At a lock-all. False if the caller must take the locks. */
bool lease_resume(struct hub *hub);
void lease_end(struct hub *hub);

/* Call now and then after a step of the lock has failed. */
void leases_recall(struct hub *hub, struct control *control, struct claim *claim);
void lease_take_recall(struct hub *hub);

#endif
