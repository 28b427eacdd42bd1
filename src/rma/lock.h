/* SPDX-License-Identifier: BSD-3-Clause */
/* What lock_all.c takes from lock.c. */
#ifndef ORIEL_RMA_LOCK_H
#define ORIEL_RMA_LOCK_H

#include "path/lock.h"
#include "rma/epoch.h"

/* Waits for the lock that this thread has deferred, if any. */
void lock_settle_deferred(void);

/* Has the target's next batch ask for a lock. Needs ownership. */
void lock_ask(struct target *target, unsigned flags);

oriel_status_t lock_acquire(struct oriel_win *win, struct target *target, oriel_lock_t type,
                            bool defer);

static inline oriel_status_t check_lockable(const struct oriel_win *win, int rank)
{
    if (UNLIKELY(win->no_locks) && win->no_locks[rank])
        return FAIL(ORIEL_ERR_EPOCH, "rank %d cannot be locked: it gave no_locks=true", rank);
    return ORIEL_OK;
}

#endif
