/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The window lock. A writer takes the gate, and waits for the readers to leave. A reader sets its
 * bit if the gate is free, or else passes through the gate. Whoever has waited long enough queues,
 * and the gate then goes round the queue in rank order. Until then anybody may take a free gate,
 * which keeps the lock from waiting for ranks that have no core.
 *
 * Sequentially consistent, unless noted: readers and writers each write, then read the other.
 */
#ifndef ORIEL_PATH_LOCK_H
#define ORIEL_PATH_LOCK_H

#include "path/hub.h"

enum { LOCK_PATIENCE = 256 };

#define WRITING 0x80000000U /* in the gate: its holder has the lock */

/* All but lock_rescue() need no ownership. */

INLINE uint64_t bit_of(int rank)
{
    return (uint64_t)1 << (unsigned)rank % 64;
}

INLINE struct lock_bits *bits_of(struct control *control, int rank)
{
    return &control->lock[(unsigned)rank / 64];
}

/* For the holder of the gate: it has the lock for writing, unless readers are left. */
INLINE bool gate_shut(const struct hub *hub, struct control *control, int rank)
{
    if (UNLIKELY(atomic_load(&control->lock[0].readers)))
        return false;
    for (int first = 64; UNLIKELY(first < hub->ranks); first += 64)
        if (atomic_load(&bits_of(control, first)->readers))
            return false;
    /* Relaxed: it is read only once this rank has failed. */
    atomic_store_explicit(&control->gate, ((unsigned)rank + 1) | WRITING, memory_order_relaxed);
    return true;
}

/* Hands the gate to the next rank that waits, or frees it. */
void gate_pass(const struct hub *hub, struct control *control, int rank);

bool lock_is_held(struct control *control, int rank);

INLINE bool lock_try_shared(struct control *control, int rank)
{
    if (UNLIKELY(atomic_load(&control->gate)))
        return false;
    atomic_fetch_or(&bits_of(control, rank)->readers, bit_of(rank));
    if (LIKELY(!atomic_load(&control->gate)))
        return true;
    atomic_fetch_and(&bits_of(control, rank)->readers, ~bit_of(rank));
    return false;
}

/* It may keep the gate though it fails, so lock_step() or gate_pass() must follow. */
INLINE bool lock_try_exclusive(const struct hub *hub, struct control *control, int rank)
{
    unsigned gate = atomic_load(&control->gate);
    return !gate && atomic_compare_exchange_strong(&control->gate, &gate, (unsigned)rank + 1) &&
           gate_shut(hub, control, rank);
}

/* Either of the two. */
INLINE bool lock_try(const struct hub *hub, struct control *control, oriel_lock_t type)
{
    return type == ORIEL_LOCK_SHARED ? lock_try_shared(control, hub->rank)
                                     : lock_try_exclusive(hub, control, hub->rank);
}

/* One attempt; true when the lock is held. */
bool lock_step(const struct hub *hub, struct control *control, struct claim *claim);

/* Both are full fences. This one makes no call, and leaves the gate if there may be a queue. */
INLINE bool lock_try_release(const struct hub *hub, struct control *control, int rank,
                             bool exclusive)
{
    if (!exclusive)
        atomic_fetch_and(&bits_of(control, rank)->readers, ~bit_of(rank));
    else if (UNLIKELY(hub->ranks > 64 || atomic_load(&control->lock[0].waiting)))
        return false;
    else
        atomic_store(&control->gate, 0);
    return true;
}

INLINE void lock_release(const struct hub *hub, struct control *control, int rank, bool exclusive)
{
    if (!lock_try_release(hub, control, rank, exclusive))
        gate_pass(hub, control, rank);
}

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
