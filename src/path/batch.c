/* SPDX-License-Identifier: BSD-3-Clause */
/* The origin's side of the message path: filling batches, and sending them within a credit. */
#include "path/lock.h"
#include "path/message.h"

enum {
    CHARGE_LEAST = 4096,
    LONG_BURST = 8, /* unacknowledged batches */
    RECORD_HEAD = sizeof(struct record) + sizeof(struct repeat),
};

_Static_assert(sizeof(struct landing) <= RECORD_BYTES, "landings come from the pool of records");
_Static_assert(sizeof(struct header) + RECORD_HEAD + UNCUT_MOST <= PIECE_LEAST,
               "what is uncut fits an empty batch");

static struct parcel *batch_open(struct target *target)
{
    ring_expect_send(target->peer);
    struct receipt *receipt = peer_failed(target->peer) ? NULL : pool_get(&records);
    struct parcel *parcel = receipt ? parcel_new(target, KIND_BATCH) : NULL;
    if (UNLIKELY(!parcel)) {
        if (receipt)
            pool_put(&records, receipt);
        else if (!peer_failed(target->peer))
            peer_give_up(target->peer, "there was no memory here for a message to it");
        return NULL;
    }
    ledger_add(target, LEDGER_RECEIPTS, &receipt->item);
    target_occupy(target);
    parcel->after = target->hold_until;
    parcel->header.sequence = target->shipped;
    parcel->header.flags = target->opening;
    target->fenced = hub_fences(target->hub);
    parcel->header.fence = (uint16_t)target->fenced;
    if (target->opening)
        target->opened_at = tickets;
    target->opening = 0;
    target->seen_served = target->has_paused = false;
    return target->open = parcel;
}

static bool may_leave(const struct parcel *parcel, const struct target *target)
{
    return LIKELY(!parcel->after) || target_reached(target, SCOPE_RDMA, parcel->after);
}

void batch_ship(struct target *target, unsigned flags)
{
    struct parcel *parcel = target->open ? target->open : batch_open(target);
    if (UNLIKELY(!parcel))
        return;
    const size_t charge = CHARGE_LEAST + parcel->used + parcel->tail_bytes + parcel->fetched;
    OWNER(target->ledgers[LEDGER_RECEIPTS].prev, struct receipt, item.link)->charge = charge;
    target->open = NULL;
    target->shipped++;
    target->owed += charge;
    target->unasked += charge;
    if (flags & BATCH_REPLY || parcel->fetched || target->unasked > CREDIT / 4) {
        flags |= BATCH_REPLY;
        target->asked = target->shipped;
        target->unasked = 0;
    }
    parcel->header.flags |= (uint8_t)flags;
    const enum ledger ledger = parcel->tail ? LEDGER_TAILS : LEDGER_COPIES;
    if (LIKELY(list_empty(&target->held)) && may_leave(parcel, target)) {
        parcel_send(parcel, ledger);
    } else {
        ledger_add(target, ledger, &parcel->flight.item);
        list_append(&target->held, &parcel->link);
    }
}

void batch_release_held(struct target *target)
{
    while (!list_empty(&target->held) &&
           may_leave(OWNER(target->held.next, struct parcel, link), target))
        parcel_send(OWNER(list_take(&target->held), struct parcel, link), LEDGERS);
}

void batch_ask_reply(struct target *target)
{
    if (target->open || target->opening || target->asked != target->shipped)
        batch_ship(target, BATCH_REPLY);
}

static bool reply_is_due(const struct target *target)
{
    return (int32_t)(target->asked - target->acked) > 0;
}

void batch_hurry(struct target *target)
{
    if (target->open && !reply_is_due(target))
        batch_ship(target, 0);
}

oriel_status_t batch_confirm(struct target *target)
{
    if (target->opening)
        batch_ship(target, BATCH_REPLY);
    TRY(target_wait(target, SCOPE_REMOTE, target->opened_at));
    if (target->lost_to)
        return lock_lost(target->lost_to - 1, target->rank);
    target->opened_at = 0;
    return ORIEL_OK;
}

struct parcel *batch_renew(struct target *target)
{
    if (target->open)
        batch_ship(target, 0);
    /* The next poll sends it. Till then the progress thread need only look in now and then. */
    chore_schedule(&target->chore);
    worker.polled = worker.traffic = true;
    return batch_open(target);
}

/* Writes the record and, unless it is large, its data. */
INLINE void record_write(struct parcel *parcel, struct action action, const struct piece *piece,
                         bool large)
{
    char *at = parcel->body + parcel->used;
    const bool strided = piece->blocks > 1;
    const size_t bytes = action_sends(action) * piece->bytes;
    *(struct record *)at =
        (struct record){action.verb,
                        action.element,
                        action.op,
                        (uint8_t)((action.flags & (ACTION_COUNTED | ACTION_IN_FRAGMENTS)) |
                                  (strided ? RECORD_STRIDED : 0) | (large ? RECORD_LARGE : 0)),
                        (uint32_t)piece->bytes,
                        piece->side[SIDE_TARGET].at};
    at += sizeof(struct record);
    if (strided) {
        *(struct repeat *)at = (struct repeat){piece->side[SIDE_TARGET].stride, piece->blocks};
        at += sizeof(struct repeat);
    }
    if (bytes && large) {
        parcel->tail = (const void *)piece->side[SIDE_ORIGIN].at;
        parcel->tail_bytes = bytes;
    } else if (bytes) {
        if (strided)
            copy_blocks(side_at(at, bytes), piece->side[SIDE_ORIGIN], bytes, piece->blocks);
        else
            copy_bytes(at, (const void *)piece->side[SIDE_ORIGIN].at, bytes);
        at += bytes * piece->blocks;
    }
    parcel->used = (size_t)(at - parcel->body);
}

/*
 * Whether a block gets a message of its own, which saves a copy. Across a network a message costs
 * more than that, so the smaller of such blocks share messages in a long burst.
 */
static bool goes_alone(const struct target *target, const struct piece *rest)
{
    const struct peer *peer = target->peer;
    return rest->bytes - rest->used >= peer->piece / 2 &&
           (peer->by_memory || rest->bytes >= peer->piece / 4 * 3 ||
            target->shipped - target->acked < LONG_BURST);
}

/* Adds one record. If it packs no more than `part` though more would fit, the batch leaves. */
static oriel_status_t batch_append(struct target *target, struct action action, struct piece *rest,
                                   size_t part)
{
    const size_t sends = action_sends(action), left = rest->bytes - rest->used;
    const bool large = (sends || action.verb == VERB_GET) && goes_alone(target, rest);
    const size_t least =
        action.flags & ACTION_UNCUT ? sends * left * rest->blocks : MIN(sends * left, GRAIN_MOST);
    struct parcel *parcel = target->open;
    if ((!parcel || batch_has_fetched_enough(parcel, action) ||
         (large ? parcel->used > HEAD_MOST - RECORD_HEAD - sizeof(struct header)
                : parcel_room(parcel, target) < RECORD_HEAD + least)) &&
        !(parcel = batch_renew(target)))
        return target_check(target);
    struct landing *landing = NULL;
    if (action_fetches(action) && UNLIKELY(!(landing = pool_get(&records))))
        return OUT_OF_MEMORY("an operation");
    const bool may_refer = action.verb == VERB_PUT && is_worth_a_reference(action, left);
    size_t room = FETCH_MOST;
    if (sends && large)
        room = parcel_tail_room(parcel, target, may_refer) - RECORD_HEAD;
    else if (sends)
        room = parcel_room(parcel, target) - RECORD_HEAD;
    const bool cut = sends && !large && part < room;
    if (large || cut)
        room = MIN(room, large ? left : part);
    const struct piece piece = piece_take(rest, room, element_grain(action.element));
    record_write(parcel, action, &piece, large);
    if (landing) {
        landing->rest = piece;
        landing_start(target, landing, action, piece.bytes * piece.blocks);
    }
    /* A flush is likely to follow a large operation; asking now saves it a message. */
    if (large || cut || parcel->fetched >= FETCH_MOST)
        batch_ship(target, rest->blocks || reply_is_due(target) ? 0 : BATCH_REPLY);
    return ORIEL_OK;
}

oriel_status_t batch_add(struct target *target, struct action action, const struct piece *piece)
{
    struct piece rest = *piece;
    for (size_t part = parcel_first_part(target, piece); rest.blocks; part = SIZE_MAX) {
        TRY(batch_await_credit(target));
        TRY(batch_append(target, action, &rest, part));
    }
    return target_check(target);
}
