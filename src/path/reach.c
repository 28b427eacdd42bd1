/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A short cut for puts and gets within a host. If its target would serve a new batch at once, the
 * origin does that itself, in one copy by the kernel. As all earlier operations are complete by
 * then, and this one is on return, the order of the stream holds.
 */
#include "path/message.h"
#include "path/rdma.h"

/* A key makes a detach wait for this rank, so only steady use asks for one. */
enum { MISSES_PER_ASK = 8 };
/* Rings win any longer one, to one target or to many. */
enum { SHORT_BURST = 4 };
/* A longer one wakes a computing target in spite of its copies, so this many then make none. */
enum { REST_BURSTS = 128 };

/* Copies hold the worker, so others are served after so many bytes. A call counts as some. */
enum { PART_MOST = 1 << 20, CALL_BYTES = 16 << 10 };

static size_t unpolled_bytes;

/* Unless the target is known to serve a new batch at once, only its control words can tell. */
static bool needs_view(const struct target *target)
{
    return batch_meets_gate(target) ||
           !(target->seen_served || target_reached(target, SCOPE_REMOTE, UINT64_MAX));
}

/*
 * Only a burst's start is worth a look, and nothing may be left to send or fetch. What fits a ring
 * gains only where it saves a lock's round trip.
 */
static bool may_look(const struct target *target, size_t bytes)
{
    return (target->has_paused || batch_meets_gate(target)) &&
           (bytes > SMALL_MOST || target->opening & BATCH_LOCKS) && !target->open &&
           target_reached(target, SCOPE_LOCAL, UINT64_MAX);
}

static bool is_worth_reaching(const struct target *target, struct action action, size_t bytes)
{
    if (bytes <= SMALL_MOST && target->hub->copies >= SHORT_BURST)
        return false;
    const bool looks = needs_view(target);
    /* Two cores copy a reference. But a get would wait for the last, and a lock for the target. */
    if (action.verb == VERB_PUT && (target->reached || (looks && !target->lock)) &&
        is_worth_a_reference(action, bytes) && !peer_is_absent(target->peer))
        return false;
    return !looks || may_look(target, bytes);
}

oriel_status_t reach_find(struct target *target, struct action action, const struct piece *piece,
                          uintptr_t *there)
{
    const uintptr_t at = piece->side[SIDE_TARGET].at;
    struct remote place;
    if (unpolled_bytes >= PART_MOST) { /* here, since a race times the copy */
        unpolled_bytes = 0;
        worker_catch_up();
    }
    if (target->lost_to || !is_worth_reaching(target, action, piece->bytes) ||
        !peer_in_reach(target->peer))
        return ORIEL_OK;
    if (key_find(target, at, piece->bytes, &place)) {
        *there = target->view || !needs_view(target) ? place.address : 0;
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
    void *here = (void *)piece->side[puts ? SIDE_ORIGIN : SIDE_RESULT].at;
    const bool copied = peer_visit_begin(target->peer) &&
                        (!needs_view(target) || view_admits(target, piece->bytes)) &&
                        peer_copy(target->peer, puts, here, there, piece->bytes);
    peer_visit_end(target->peer);
    if (!copied)
        return false;
    target->hub->copies++;
    target->reached = true;
    target_occupy(target);
    worker_hasten_nudge(NUDGE_HEAVY / 4);
    unpolled_bytes += CALL_BYTES + piece->bytes;
    return true;
}

oriel_status_t reach_large(struct target *target, struct action action, struct piece *rest)
{
    while (rest->bytes && peer_is_absent(target->peer)) {
        const struct piece part = piece_slice(rest, 0, MIN(rest->bytes, PART_MOST));
        uintptr_t there = 0;
        TRY(reach_find(target, action, &part, &there));
        if (!there || !reach_copy(target, action, &part, there))
            break;
        *rest = piece_slice(rest, part.bytes, rest->bytes - part.bytes);
    }
    return ORIEL_OK;
}

oriel_status_t reach_small(struct target *target, struct action action, const struct piece *piece,
                           bool *copied)
{
    struct small_copies *small = &target->small_copies;
    uintptr_t there = 0;
    if (small->count == SHORT_BURST)
        *small = (struct small_copies){.rest = REST_BURSTS};
    if (small->rest) {
        small->rest--;
        return ORIEL_OK;
    }
    TRY(reach_find(target, action, piece, &there));
    if ((*copied = there && reach_copy(target, action, piece, there))) {
        small->count++;
        small->has_get |= action.verb == VERB_GET;
    }
    return ORIEL_OK;
}
