/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The window lock. A writer takes the gate, and waits for the readers to leave. A reader sets its
 * bit if the gate is free, or else passes through the gate. Whoever has waited long enough queues,
 * and the gate then goes round the queue in rank order. Until then anybody may take a free gate,
 * which keeps the lock from waiting for ranks that have no core.
 */
#ifndef ORIEL_PATH_LOCK_H
#define ORIEL_PATH_LOCK_H

#include "path/hub.h"

enum { LOCK_PATIENCE = 256 };

/* These four need no ownership. */
bool lock_is_held(struct control *control, int rank);
bool lock_try_shared(struct control *control, int rank);
/* One attempt; true when the lock is held. */
bool lock_step(const struct hub *hub, struct control *control, struct claim *claim);
/* Also a full fence. */
void lock_release(const struct hub *hub, struct control *control, int rank, bool exclusive);

/*
 * Call after a step that has failed. Clears away failed ranks that stand in the way. Returns the
 * one that held the lock for writing, which nobody will get again, or -1.
 */
int lock_rescue(const struct hub *hub, struct control *control, const struct claim *claim);

static inline oriel_status_t lock_lost(int holder, int target)
{
    return FAIL(ORIEL_ERR_PEER_FAILED, "rank %d has failed while holding the lock on rank %d",
                holder, target);
}

#endif
