/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A short cut for medium puts and gets within a host. If its target would serve a new batch at
 * once, the origin does that itself, in one copy by the kernel. As all earlier operations are
 * complete by then, and this one is on return, the order of the stream holds.
 *
 * Where system calls are slow, a message to a neighbouring core that polls is twice as fast. Cores
 * move and targets get busy, so messages run a race against the kernel's best time now and then,
 * and go on for as long as they keep up.
 */
#include "path/message.h"
#include "path/rdma.h"

/* A key makes a detach wait for this rank, so only steady use asks for one. */
enum { MISSES_PER_ASK = 8 };

enum {
    TIMED_COPIES = 64,       /* before a race */
    MESSAGES_PER_COPY = 256, /* during one, in case the sizes change */
    LAG_MOST_NS = 3000000,   /* UCX's fragments take about as long to get their pages */
    RETRY_NS = 50000,        /* that a later race may lose, to cold caches or an interrupt */
    LOSS_PER_COPY_NS = 16,   /* a lost race is made up for by copies, of 1 µs or more each, */
    REST_MOST = 65536,       /* but by no more than these */
};

/* The kernel's best time for about that size, whatever the target; or 0. */
static uint64_t *best_copy_ns(size_t bytes)
{
    static uint64_t by_leading_zeros[64];
    return &by_leading_zeros[__builtin_clzll(bytes)];
}

static bool race_takes(struct target *target, size_t bytes)
{
    struct race *race = &target->race;
    if (!target->peer->card->has_thread || race->turn++ < TIMED_COPIES)
        return false;
    if (race->turn == TIMED_COPIES + MESSAGES_PER_COPY)
        race->turn = TIMED_COPIES - 1;
    race->due = clock_ns() + *best_copy_ns(bytes);
    return true;
}

/* A late flush makes the message look slow, which only leaves the work to the kernel. */
void race_score(struct target *target)
{
    int64_t *lag = &target->peer->lag;
    *lag += (int64_t)(clock_ns() - target->race.due);
    *lag = MAX(*lag, 0);
    target->race.due = 0;
    if (*lag > LAG_MOST_NS) {
        const int64_t loss = *lag - LAG_MOST_NS + RETRY_NS;
        target->race.turn = -(int)MIN(loss / LOSS_PER_COPY_NS, REST_MOST);
        *lag -= loss;
    }
}

static bool copy(struct target *target, bool puts, void *here, uintptr_t there, size_t bytes)
{
    const uint64_t start = target->race.turn > 0 ? clock_ns() : 0;
    if (!peer_copy(target->peer, puts, here, there, bytes))
        return false;
    if (start) {
        uint64_t *best = best_copy_ns(bytes), took = clock_ns() - start;
        *best = *best ? MIN(*best, took) : took;
    }
    return true;
}

/* Mirrors may_serve(): the last batch has passed the lock, post and fence that the next must. */
static bool would_be_served(const struct target *target)
{
    return !target->opening && !target->lost_to && target->fenced == hub_fences(target->hub) &&
           target_reached(target, SCOPE_REMOTE, UINT64_MAX);
}

oriel_status_t reach_move(struct target *target, struct action action, const struct piece *piece,
                          bool *moved)
{
    const uintptr_t at = piece->side[SIDE_TARGET].at;
    const bool puts = action.verb == VERB_PUT;
    struct remote place;
    /* The rest of a burst is faster by message, with both cores at work. */
    if (target->reached || !would_be_served(target) || !peer_in_reach(target->peer))
        return ORIEL_OK;
    if (!key_find(target, at, piece->bytes, &place)) {
        const bool asks = !target->hub->dynamic ||
                          (own_card->has_thread && ++target->misses % MISSES_PER_ASK == 0);
        return asks ? batch_add_note(target, VERB_ASK_KEY, at) : ORIEL_OK;
    }
    if (race_takes(target, piece->bytes))
        return ORIEL_OK;
    *moved = copy(target, puts, (void *)piece->side[puts ? SIDE_ORIGIN : SIDE_RESULT].at,
                  place.address, piece->bytes);
    target->reached = puts ? SCOPE_REMOTE : SCOPE_LOCAL;
    target_occupy(target);
    return ORIEL_OK;
}
