/* SPDX-License-Identifier: BSD-3-Clause */
/* Carries out the records of a batch that has been admitted. It trusts nothing in them. */
#include "path/direct.h"
#include "path/rdma.h"
#include "path/reply.h"

static char *in_region(const struct region *region, const struct piece *piece)
{
    return (char *)(region_origin(region) + piece->side[SIDE_TARGET].at);
}

static void fetch(struct target *origin, const struct region *region, struct action action,
                  struct piece rest)
{
    for (size_t part = parcel_first_part(origin, &rest); rest.blocks; part = SIZE_MAX) {
        struct parcel *reply = reply_open(origin, MIN(rest.bytes - rest.used, GRAIN_MOST));
        if (!reply)
            return;
        const size_t room = parcel_room(reply);
        struct piece piece = piece_take(&rest, MIN(room, part), element_grain(action.element));
        piece.side[SIDE_RESULT] = side_at(reply->body + reply->used, piece.bytes);
        regions_apply(origin->hub, region, action, &piece);
        reply->used += piece.bytes * piece.blocks;
        if (part < room)
            reply_send(origin, 0);
    }
}

static void perform(struct target *origin, struct action action, const struct piece *piece)
{
    struct hub *hub = origin->hub;
    const uintptr_t at = piece->side[SIDE_TARGET].at;
    const struct region *region = region_holding(hub, piece);
    if (UNLIKELY(origin->denied_by || (!region && !regions_cover(hub, action, piece)))) {
        origin->skip_notice |= action.flags & RECORD_COUNTED;
        reply_refuse(origin, origin->denied_by ? ORIEL_ERR_PEER_FAILED : ORIEL_ERR_RANGE, at,
                     action_fetches(action) ? piece->bytes * piece->blocks : 0);
    } else if (!action_fetches(action)) {
        regions_apply(hub, region, action, piece);
    } else if (action.verb == VERB_GET && action.flags & RECORD_LARGE && region &&
               piece->blocks == 1) {
        reply_lend(origin, action, in_region(region, piece), piece->bytes);
    } else {
        fetch(origin, region, action, *piece);
    }
}

/* The same for data that is still in its origin. False if it cannot be read. */
static bool perform_from_afar(struct target *origin, struct action action, struct piece piece,
                              const struct message *message)
{
    const struct region *region = region_holding(origin->hub, &piece);
    if (action.verb == VERB_PUT && piece.blocks == 1 && region && !origin->denied_by &&
        tail_copy(message, in_region(region, &piece), piece.bytes))
        return true;
    struct letter *letter = letter_keep(message, origin->peer);
    const bool fetched = letter && !letter->message.tail_owner;
    if (fetched) {
        piece.side[SIDE_ORIGIN].at = (uintptr_t)letter->message.tail;
        perform(origin, action, &piece); /* in several regions, or to be refused */
    }
    origin->skip_notice |= !fetched && action.flags & RECORD_COUNTED;
    letter_free(letter);
    return fetched;
}

static bool serve_note(struct target *origin, const struct record *record)
{
    struct hub *hub = origin->hub;
    if (record->verb == VERB_ASK_KEY) {
        key_give(origin, record->at);
        return true;
    }
    if (record->verb == VERB_DUE && record->at / 2 < (uint64_t)hub->ranks) {
        due_add(hub->control, hub->ranks, (int)(record->at / 2), record->at % 2, record->bytes);
        return true;
    }
    if (record->verb != VERB_NOTICE || record->at >= hub->counters)
        return false;
    if (!origin->skip_notice && !origin->denied_by)
        counter_add(hub, hub->control, record->at);
    origin->skip_notice = false;
    return true;
}

INLINE bool is_valid(struct action action, size_t bytes, size_t blocks)
{
    if (!action_is_atomic(action))
        return action.element == ELEMENT_BYTE && bytes &&
               action.op == (action.verb == VERB_PUT ? ORIEL_REPLACE : ORIEL_NO_OP);
    if (!action.element || action.element >= ELEMENTS || !action_fits(action))
        return false;
    const size_t span = elements[action.element].span;
    return bytes == span ? action.verb != VERB_SWAP || blocks == 1
                         : action.verb != VERB_SWAP && bytes && bytes % span == 0;
}

static bool may_fetch(size_t batch_bytes)
{
    return batch_bytes <= (size_t)2 * FETCH_MOST;
}

static bool are_valid(struct action action, const struct crumbs *crumbs)
{
    bool valid = is_valid(action, crumb_bytes(crumbs, 0), 1) && action_takes_crumbs(action);
    if (valid && !crumbs->each && action_is_atomic(action))
        for (size_t i = 1; i < crumbs->count; i++)
            valid &= is_valid(action, crumbs->sizes[i], 1);
    return valid;
}

/* Gives the end of the record, or NULL if it is malformed. */
static const char *serve_crumbs(struct target *origin, struct action action,
                                const struct record *record, const char *end)
{
    struct hub *hub = origin->hub;
    struct crumbs crumbs;
    const char *data = listing_read(record, end, &crumbs);
    if (!data || !are_valid(action, &crumbs) ||
        crumbs.bytes * action_sends(action) > (size_t)(end - data))
        return NULL;
    const struct piece span = crumbs_span(&crumbs);
    const struct region *region = origin->denied_by ? NULL : region_holding(hub, &span);
    struct parcel *reply = NULL;
    if (UNLIKELY(!region)) {
        for (size_t i = 0, done = 0; i < crumbs.count; done += crumb_bytes(&crumbs, i++)) {
            const struct piece piece =
                piece_of_block(trail_at(crumbs.there, i, done), crumb_bytes(&crumbs, i),
                               action_sends(action) ? data + done : NULL, NULL);
            perform(origin, action, &piece);
        }
    } else if (!action_fetches(action) || (reply = reply_open(origin, crumbs.bytes))) {
        crumbs.here = trail_packed((uintptr_t)(reply ? reply->body + reply->used : data));
        crumbs.operands = trail_packed((uintptr_t)data);
        direct_apply_crumbs(hub, hub->control, region_origin(region), action, &crumbs);
        if (reply)
            reply->used += crumbs.bytes;
    }
    return data + crumbs.bytes * action_sends(action);
}

/* Either stripe may be NULL, for none. */
INLINE void stripe_switch(const struct hub *hub, atomic_uint **held, atomic_uint *next)
{
    if (next == *held)
        return;
    if (*held)
        stripe_unlock(*held);
    if ((*held = next))
        stripe_lock(hub, next);
}

/* Neighbouring accumulates on words take their stripe once. Fetches do not: they may send. */
INLINE bool shares_a_turn(struct action action, size_t at, size_t bytes)
{
    return action.verb == VERB_ACCUMULATE && bytes == sizeof(uint64_t) &&
           is_word_update(action, action.element, sizeof(uint64_t)) && is_in_one_stripe(at, bytes);
}

/*
 * Serves the small, plain records that a batch goes on with, as far as they lie in the region that
 * was used last, and returns where the others begin.
 */
static const char *serve_small(struct target *origin, const char *at, const char *end,
                               size_t *fetched)
{
    struct hub *hub = origin->hub;
    if (!hub->last_region || UNLIKELY(origin->denied_by))
        return at;
    const struct range range = hub->last_region->range;
    const uintptr_t memory = region_origin(hub->last_region);
    atomic_uint *held = NULL;
    while ((size_t)(end - at) >= sizeof(struct record)) {
        const struct record record = *(const struct record *)at;
        const struct action action = {record.verb, record.element, record.op, 0};
        const char *data = at + sizeof record;
        const size_t bytes = record.bytes, sent = bytes * action_sends(action);
        char *result = NULL;
        if (record.flags & ~RECORD_COUNTED || record.verb >= VERB_NOTICE || bytes > SMALL_MOST ||
            sent > (size_t)(end - data) || !range_holds(range, record.at, bytes) ||
            !is_valid(action, bytes, 1))
            break;
        const bool shares = shares_a_turn(action, record.at, bytes);
        stripe_switch(hub, &held, shares ? stripe_at(hub->control, record.at) : NULL);
        if (action_fetches(action)) {
            struct parcel *reply = may_fetch(*fetched + bytes) ? reply_open(origin, bytes) : NULL;
            if (UNLIKELY(!reply))
                break;
            *fetched += bytes;
            result = reply->body + reply->used;
            reply->used += bytes;
        }
        if (shares)
            word_update(action, action.element, sizeof(uint64_t), (void *)(memory + record.at),
                        data, data, result);
        else
            direct_apply_block(hub, hub->control, memory, action, record.at, bytes, data, result);
        at = data + sent;
    }
    stripe_switch(hub, &held, NULL);
    return at;
}

/*
 * Whether the reply to the get before `at` may be sent straight from the window: nothing else in
 * the batch must change that, or let others in. `gets_end` spares later gets the same search.
 */
static bool is_followed_by_gets(const struct message *message, const char *at,
                                const char **gets_end)
{
    const char *end = message->body + message->body_bytes;
    for (*gets_end = MAX(*gets_end, at); (size_t)(end - *gets_end) >= sizeof(struct record);
         *gets_end += sizeof(struct record)) {
        const struct record *record = (const struct record *)*gets_end;
        if (record->verb != VERB_GET || record->flags & (RECORD_STRIDED | RECORD_LISTED))
            break;
    }
    return *gets_end == end && !(message->header->flags & BATCH_CLOSINGS);
}

bool serve_records(struct target *origin, const struct message *message)
{
    const char *at = message->body, *end = at + message->body_bytes, *gets_end = at;
    for (size_t fetched = 0; (at = serve_small(origin, at, end, &fetched)) < end;) {
        const struct record *record = (const struct record *)at;
        if (UNLIKELY((size_t)(end - at) < sizeof *record))
            return false;
        at += sizeof *record;
        if (UNLIKELY(record->verb >= VERB_NOTICE)) {
            if (!serve_note(origin, record))
                return false;
            continue;
        }
        struct action action = {record->verb, record->element, record->op,
                                record->flags & (uint8_t)~ACTION_HOLDS};
        if (action.flags & RECORD_LISTED) {
            fetched += action_fetches(action) ? record->bytes : 0;
            if (!may_fetch(fetched) || !(at = serve_crumbs(origin, action, record, end)))
                return false;
            continue;
        }
        struct piece piece = {record->bytes, 1, .side[SIDE_TARGET].at = record->at};
        if (action.flags & RECORD_STRIDED) {
            const struct repeat *repeat = (const struct repeat *)at;
            if ((size_t)(end - at) < sizeof *repeat || repeat->blocks - 1 >= FETCH_MOST)
                return false;
            piece.blocks = repeat->blocks;
            piece.side[SIDE_TARGET].stride = repeat->stride;
            at += sizeof *repeat;
        }
        const size_t bytes = piece.bytes * piece.blocks, sent = bytes * action_sends(action);
        const bool in_tail = action.flags & RECORD_LARGE;
        fetched += action_fetches(action) ? bytes : 0;
        if (UNLIKELY(!is_valid(action, piece.bytes, piece.blocks) || !may_fetch(fetched) ||
                     sent > (in_tail ? message->tail_bytes : (size_t)(end - at))))
            return false;
        origin->hub->served += bytes;
        piece.side[SIDE_ORIGIN] = side_at(in_tail ? message->tail : at, piece.bytes);
        at += in_tail ? 0 : sent;
        if (UNLIKELY(in_tail && message->tail_owner))
            return perform_from_afar(origin, action, piece, message);
        if (action.verb == VERB_GET && piece.blocks == 1 && is_worth_linking(origin->peer, bytes) &&
            is_followed_by_gets(message, at, &gets_end))
            action.flags |= RECORD_LARGE;
        perform(origin, action, &piece);
    }
    return true;
}
