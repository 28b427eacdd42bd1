/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A short cut for medium puts and gets within a host. If its target would serve a new batch at
 * once, the origin does that itself, in one copy by the kernel. As all earlier operations are
 * complete by then, and this one is on return, the order of the stream holds.
 */
#include "path/message.h"
#include "path/rdma.h"

/* A key makes a detach wait for this rank, so only steady use asks for one. */
enum { MISSES_PER_ASK = 8 };

/* Mirrors may_serve(): the last batch has passed the lock, post and fence that the next must. */
static bool would_be_served(const struct target *target)
{
    return !target->opening && !target->lost_to && target->fenced == hub_fences(target->hub) &&
           target_reached(target, SCOPE_REMOTE, UINT64_MAX);
}

oriel_status_t reach_find(struct target *target, const struct piece *piece, uintptr_t *there)
{
    const uintptr_t at = piece->side[SIDE_TARGET].at;
    struct remote place;
    /* The rest of a burst is faster by message, with both cores at work. */
    if (target->reached || !would_be_served(target) || !peer_in_reach(target->peer))
        return ORIEL_OK;
    if (key_find(target, at, piece->bytes, &place)) {
        *there = place.address;
        return ORIEL_OK;
    }
    const bool asks =
        !target->hub->dynamic || (own_card->has_thread && ++target->misses % MISSES_PER_ASK == 0);
    return asks ? batch_add_note(target, VERB_ASK_KEY, at) : ORIEL_OK;
}

bool reach_copy(struct target *target, struct action action, const struct piece *piece,
                uintptr_t there)
{
    const bool puts = action.verb == VERB_PUT;
    target->reached = puts ? SCOPE_REMOTE : SCOPE_LOCAL;
    target_occupy(target);
    return peer_copy(target->peer, puts, (void *)piece->side[puts ? SIDE_ORIGIN : SIDE_RESULT].at,
                     there, piece->bytes);
}
