/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A lease is the shared locks of a lock-all, kept after its epoch, so that the unlock-all and the
 * next lock-all cost nothing for the ranks that are not touched. Whoever has to wait for a lock
 * recalls the leases of its readers. A rank that has been recalled leases no more in that window.
 */
#ifndef ORIEL_PATH_LEASE_H
#define ORIEL_PATH_LEASE_H

#include "path/hub.h"

/* Needs no ownership. Acquire: once it is false, this rank's bits in the lock words are clear. */
static inline bool lease_is_held(const struct hub *hub)
{
    return atomic_load_explicit(&hub->leased, memory_order_acquire);
}

static inline void lease_set(struct hub *hub, bool held)
{
    atomic_store_explicit(&hub->leased, held, memory_order_release);
}

/* None of these waits. */

/* Releases the locks of a lock-all: those on the ranks below `end` that were not refused. */
void shared_locks_release(struct hub *hub, int end);

void lease_end(struct hub *hub);
void lease_take_recall(struct hub *hub);
void leases_recall(struct hub *hub, struct control *control);

#endif
