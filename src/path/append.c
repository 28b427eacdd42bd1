/* SPDX-License-Identifier: BSD-3-Clause */
/* Cuts a piece into the records of batches, and chooses how their data travels. */
#include "path/message.h"

enum {
    LONG_BURST = 8,    /* unacknowledged batches */
    PROMPT_BLOCKS = 2, /* of a burst: their sends may overlap what the caller does next */
    RECORD_HEAD = sizeof(struct record) + sizeof(struct repeat),
};

_Static_assert(sizeof(struct header) + RECORD_HEAD + UNCUT_MOST <= PIECE_LEAST,
               "what is uncut fits an empty batch");
_Static_assert((size_t)UNCUT_MOST < HALVES_FROM_BYTES, "and does not go in halves");
_Static_assert((size_t)UNCUT_MOST < LINK_FROM, "what is staged is gone when its call returns");

/* Data is copied into the body, sent as if it had been, or sent as the tail. */
enum way { PACKED, LINKED, ALONE };

INLINE void record_write(struct parcel *parcel, struct action action, const struct piece *piece,
                         enum way way)
{
    char *at = parcel->body + parcel->used;
    const bool strided = piece->blocks > 1;
    const size_t bytes = action_sends(action) * piece->bytes;
    *(struct record *)at = (struct record){
        action.verb,
        action.element,
        action.op,
        (uint8_t)((action.flags & (ACTION_COUNTED | ACTION_IN_FRAGMENTS)) |
                  (strided ? RECORD_STRIDED : 0) | (way == ALONE ? RECORD_LARGE : 0)),
        (uint32_t)piece->bytes,
        piece->side[SIDE_TARGET].at};
    at += sizeof(struct record);
    if (strided) {
        *(struct repeat *)at = (struct repeat){piece->side[SIDE_TARGET].stride, piece->blocks};
        at += sizeof(struct repeat);
    }
    parcel->used = (size_t)(at - parcel->body);
    if (way == LINKED) {
        parcel_enter(parcel, LEDGER_TAILS);
        parcel_link(parcel, (const void *)piece->side[SIDE_ORIGIN].at, bytes);
    } else if (bytes && way == ALONE) {
        parcel->tail = (const void *)piece->side[SIDE_ORIGIN].at;
        parcel->tail_bytes = bytes;
    } else if (bytes) {
        if (strided)
            copy_blocks(side_at(at, bytes), piece->side[SIDE_ORIGIN], bytes, piece->blocks);
        else
            copy_bytes(at, (const void *)piece->side[SIDE_ORIGIN].at, bytes);
        parcel->used += bytes * piece->blocks;
    }
}

/* Into the open batch, which has room. */
INLINE oriel_status_t record_add(struct target *target, struct action action,
                                 const struct piece *piece, enum way way)
{
    if (action_fetches(action)) {
        struct landing *landing = pool_get(&records);
        if (UNLIKELY(!landing))
            return OUT_OF_MEMORY("an operation");
        landing->rest = *piece;
        landing_start(target, landing, action, piece->bytes * piece->blocks);
    }
    record_write(target->open, action, piece, way);
    return ORIEL_OK;
}

/*
 * Whether a block is a whole operation, so not staged, and begins a burst. The end of an epoch
 * would have shared its message.
 */
static bool may_stay_single(const struct target *target, struct action action)
{
    return !(action.flags & ACTION_SCATTERED) && target_is_idle(target) &&
           !batch_meets_gate(target);
}

/*
 * Whether a block gets a message of its own, which saves a copy. Across a network a message costs
 * more than that, so the smaller of such blocks share messages in a long burst.
 */
static bool goes_alone(const struct target *target, struct action action, const struct piece *rest)
{
    const struct peer *peer = target->peer;
    const size_t left = rest->bytes - rest->used;
    if (left < peer->piece / 2)
        return peer->by_memory && left > SMALL_MOST && may_stay_single(target, action);
    return peer->by_memory || rest->bytes >= peer->piece / 4 * 3 ||
           target->shipped - target->acked < LONG_BURST;
}

/* Counts a block that is worth linking, and tells whether it goes on with a burst of those. */
static bool joins_burst(struct target *target, const struct piece *rest)
{
    if (!is_worth_linking(target->peer, rest->bytes) || rest->bytes - rest->used < LINK_FROM)
        return false;
    if (!rest->used && target->burst_blocks <= PROMPT_BLOCKS)
        target->burst_blocks++;
    return target->burst_blocks > PROMPT_BLOCKS && (target->open || reply_is_due(target));
}

/* The target links what a packed get fetches, if it can. */
static enum way choose_way(struct target *target, struct action action, const struct piece *rest)
{
    if (!action_sends(action) && action.verb != VERB_GET)
        return PACKED;
    if (joins_burst(target, rest))
        return action_sends(action) ? LINKED : PACKED;
    return goes_alone(target, action, rest) ? ALONE : PACKED;
}

/* Whether the open batch can take a record that needs `least` bytes if it is packed. */
static bool has_room(const struct parcel *parcel, enum way way, size_t least)
{
    if (way == ALONE)
        return !parcel->linked && parcel->used <= HEAD_MOST - RECORD_HEAD - sizeof(struct header);
    return way == LINKED ? parcel_link_room(parcel, RECORD_HEAD) != 0
                         : parcel_room(parcel) >= RECORD_HEAD + least;
}

/* Within a host, a record only fills its batch up, or the replies might overflow an outbox. */
static size_t fetch_room(const struct target *target, const struct parcel *parcel)
{
    const size_t taken = target->peer->by_memory ? parcel->fetched : 0;
    return MAX(batch_fetch_most(target) - taken, UNCUT_MOST);
}

/* Adds one record. If it packs no more than `part` though more would fit, the batch leaves. */
static oriel_status_t batch_append(struct target *target, struct action action, struct piece *rest,
                                   size_t part)
{
    const size_t sends = action_sends(action), left = rest->bytes - rest->used;
    const enum way way = choose_way(target, action, rest);
    const bool large = way == ALONE;
    const size_t least =
        action.flags & ACTION_UNCUT ? sends * left * rest->blocks : MIN(sends * left, GRAIN_MOST);
    struct parcel *parcel = target->open;
    if ((!parcel || batch_has_fetched_enough(parcel, action) || !has_room(parcel, way, least)) &&
        !(parcel = batch_renew(target)))
        return target_check(target);
    const bool may_refer = large && !action_is_atomic(action) && is_worth_a_reference(action, left);
    size_t room = 0;
    if (!sends)
        room = may_refer ? FETCH_MOST : fetch_room(target, parcel);
    else if (large)
        room = parcel_tail_room(parcel, target, may_refer) - RECORD_HEAD;
    else if (way == LINKED)
        room = parcel_link_room(parcel, RECORD_HEAD);
    else
        room = parcel_room(parcel) - RECORD_HEAD;
    const bool cut = sends && way == PACKED && part < room;
    if (way != PACKED || cut)
        room = MIN(room, cut ? part : left);
    const struct piece piece = piece_take(rest, room, element_grain(action.element));
    TRY(record_add(target, action, &piece, way));
    parcel->refers = may_refer && piece.bytes > target->peer->tail;
    if (action_fetches(action) && target->peer->by_tcp && piece.bytes > target->peer->tail)
        target->gave_much_in = stamp_of(&target->hub->stamp);
    /* A flush is likely to follow a large operation; asking now saves it a message. */
    if (large || cut || batch_has_fetched_enough(parcel, action))
        batch_ship(target, rest->blocks || reply_is_due(target) ? 0 : BATCH_REPLY);
    return ORIEL_OK;
}

static NOINLINE oriel_status_t batch_append_all(struct target *target, struct action action,
                                                const struct piece *piece)
{
    struct piece rest = *piece;
    for (size_t part = parcel_first_part(target, piece); rest.blocks; part = SIZE_MAX) {
        TRY(batch_await_credit(target));
        TRY(batch_append(target, action, &rest, part));
    }
    return ORIEL_OK;
}

/* Most short rows of a layout fit the open batch whole, and leave nothing to choose. */
oriel_status_t batch_add(struct target *target, struct action action, const struct piece *piece)
{
    TRY(batch_await_credit(target));
    const struct parcel *parcel = target->open;
    const size_t bytes = piece->bytes * piece->blocks;
    const bool fits = parcel && bytes <= SMALL_MOST && !piece->used &&
                      !batch_has_fetched_enough(parcel, action) &&
                      has_room(parcel, PACKED, bytes * action_sends(action));
    TRY(fits ? record_add(target, action, piece, PACKED) : batch_append_all(target, action, piece));
    return target_check(target);
}
