/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A view of the control words of a target that is in reach. With it an origin passes the lock, post
 * or fence by itself, as a direct one does, so that an epoch's first operation needs no batch;
 * and it sees that its batches are served, where a local flush has asked for no acknowledgement.
 * Unlike a direct origin it waits only briefly for an idle target: a batch can do that in its
 * place.
 */
#include "path/lock.h"
#include "path/message.h"

/* A post or the end of a fence often lags by one message, or by a copy as large as this one. */
enum { PATIENCE_NS = 1500, BYTES_PER_NS = 16 };

void view_open(struct target *target, struct place place)
{
    if (!target->view && target->peer->by_memory)
        target->view = (struct control *)(void *)place_in_arena(&place);
}

/* Mirrors is_early(). The first acquire makes the count of completes current. */
static bool has_caught_up(const struct target *target)
{
    const struct hub *hub = target->hub;
    struct pair *pair = control_pair(target->view, hub->ranks, hub->rank);
    return count_reached(&pair->served, target->shipped) &&
           count_reached(&target->view->fences, hub_fences(hub)) &&
           (!(target->opening & BATCH_ACCESS) || pair_is_open(pair));
}

static bool catches_up_soon(const struct target *target, size_t bytes)
{
    if (has_caught_up(target))
        return true;
    if (target->hub->is_crowded) /* it may need this core */
        return false;
    atomic_uint *served =
        &control_pair(target->view, target->hub->ranks, target->hub->rank)->served;
    unsigned seen = 0;
    do { /* A batch would have to queue behind those that the target is working through. */
        seen = atomic_load_explicit(served, memory_order_relaxed);
        for (const uint64_t end = clock_ns() + PATIENCE_NS + bytes / BYTES_PER_NS;
             clock_ns() < end;)
            if (has_caught_up(target))
                return true;
    } while (seen != atomic_load_explicit(served, memory_order_relaxed));
    return false;
}

static bool try_lock(const struct target *target)
{
    const struct hub *hub = target->hub;
    if (lock_try(hub, target->view, (oriel_lock_t)target->opening))
        return true;
    if (atomic_load(&target->view->gate) == (unsigned)hub->rank + 1)
        gate_pass(hub, target->view, hub->rank);
    return false;
}

bool view_admits(struct target *target, size_t bytes)
{
    const bool locks = target->opening & BATCH_LOCKS;
    if (!catches_up_soon(target, bytes) || (locks && !try_lock(target)))
        return false;
    target->locked_in_view |= locks;
    target->opening = 0;
    target->fenced = hub_fences(target->hub);
    target->seen_served = true;
    return true;
}

void view_unlock(struct target *target)
{
    if (!target->locked_in_view)
        return;
    if (peer_visit_begin(target->peer))
        lock_release(target->hub, target->view, target->hub->rank,
                     target->lock == ORIEL_LOCK_EXCLUSIVE);
    peer_visit_end(target->peer);
    target->locked_in_view = false;
}
