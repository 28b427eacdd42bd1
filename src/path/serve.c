/* SPDX-License-Identifier: BSD-3-Clause */
/* The target's side of the message path. It trusts nothing in a batch, and never waits. */
#include "path/direct.h"
#include "path/lock.h"
#include "path/message.h"
#include "path/rdma.h"

/* `finished` is 1 if the batch in hand counts as served. */
static void reply_send(struct target *origin, uint32_t finished)
{
    struct parcel *reply = origin->reply;
    origin->reply = NULL;
    reply->header.sequence = origin->replied++;
    reply->header.fence = (uint16_t)(origin->batches.next + finished);
    parcel_send(reply, reply->tail ? LEDGER_LOANS : LEDGERS);
}

static struct parcel *reply_renew(struct target *origin)
{
    if (origin->reply)
        reply_send(origin, 0);
    return origin->reply = peer_connect(origin->peer) ? parcel_new(origin, KIND_REPLY) : NULL;
}

/* A reply with room for `bytes`; NULL if the origin has failed. */
INLINE struct parcel *reply_open(struct target *origin, size_t bytes)
{
    struct parcel *reply = origin->reply;
    return reply && !reply->tail && parcel_room(reply, origin) >= bytes ? reply
                                                                        : reply_renew(origin);
}

void reply_note(struct target *origin, uint8_t kind, const void *note, size_t bytes,
                const void *more, size_t more_bytes)
{
    struct parcel *reply = reply_renew(origin);
    if (!reply)
        return;
    reply->header.flags = kind;
    reply->used = bytes + more_bytes;
    memcpy(reply->body, note, bytes);
    if (more_bytes)
        memcpy(reply->body + bytes, more, more_bytes);
    reply_send(origin, 0);
}

static COLD void refuse(struct target *origin, oriel_status_t status, uint64_t address,
                        bool fetches)
{
    const struct fault_note note = {address, origin->denied_by - 1, (uint8_t)status, fetches};
    reply_note(origin, REPLY_FAULT, &note, sizeof note, NULL, 0);
}

/* Sends straight from the window. No later batch is served until that has ended. */
static void lend(struct target *origin, const char *memory, size_t bytes)
{
    if (!list_linked(&origin->borrowing))
        list_append(&origin->hub->borrowers, &origin->borrowing);
    for (struct parcel *reply; bytes && (reply = reply_renew(origin));) {
        reply->tail = memory;
        reply->tail_bytes =
            MIN(bytes, parcel_tail_room(reply, origin, bytes) & -(size_t)CACHE_LINE);
        memory += reply->tail_bytes;
        bytes -= reply->tail_bytes;
    }
}

static void fetch(struct target *origin, const struct region *region, struct action action,
                  struct piece rest)
{
    for (struct parcel *reply;
         rest.blocks && (reply = reply_open(origin, MIN(rest.bytes - rest.used, GRAIN_MOST)));) {
        struct piece piece =
            piece_take(&rest, parcel_room(reply, origin), element_grain(action.element));
        piece.side[SIDE_RESULT] = side_at(reply->body + reply->used, piece.bytes);
        regions_apply(origin->hub, region, action, &piece);
        reply->used += piece.bytes * piece.blocks;
    }
}

static void perform(struct target *origin, struct action action, const struct piece *piece)
{
    struct hub *hub = origin->hub;
    const uintptr_t at = piece->side[SIDE_TARGET].at;
    const struct region *region = region_holding(hub, piece);
    if (UNLIKELY(origin->denied_by || (!region && !regions_cover(hub, action, piece)))) {
        origin->skip_notice |= action.flags & RECORD_COUNTED;
        refuse(origin, origin->denied_by ? ORIEL_ERR_PEER_FAILED : ORIEL_ERR_RANGE, at,
               action_fetches(action));
    } else if (!action_fetches(action)) {
        regions_apply(hub, region, action, piece);
    } else if (action.verb == VERB_GET && action.flags & RECORD_LARGE && region &&
               piece->blocks == 1) {
        lend(origin, (const char *)(region_origin(region) + at), piece->bytes);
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
        tail_fetch(message->tail_owner,
                   (void *)(region_origin(region) + piece.side[SIDE_TARGET].at), message->tail,
                   piece.bytes))
        return true;
    struct letter *letter = letter_keep(message, origin->peer);
    const bool fetched = letter && !letter->message.tail_owner;
    if (fetched) {
        piece.side[SIDE_ORIGIN].at = (uintptr_t)letter->message.tail;
        perform(origin, action, &piece); /* in several regions, or to be refused */
    }
    origin->skip_notice |= !fetched && action.flags & RECORD_COUNTED;
    free(letter);
    return fetched;
}

static bool serve_note(struct target *origin, const struct record *record)
{
    struct hub *hub = origin->hub;
    if (record->verb == VERB_ASK_KEY && hub->dynamic) {
        key_give(origin, record->at);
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

/*
 * Serves the small, plain records that a batch goes on with, as far as they lie in the region that
 * was used last, and returns where the others begin.
 */
static const char *serve_small(struct target *origin, const char *at, const char *end)
{
    struct hub *hub = origin->hub;
    if (!hub->last_region || UNLIKELY(origin->denied_by))
        return at;
    const struct range range = hub->last_region->range;
    const uintptr_t memory = region_origin(hub->last_region);
    while ((size_t)(end - at) >= sizeof(struct record)) {
        const struct record record = *(const struct record *)at;
        const struct action action = {record.verb, record.element, record.op, 0};
        const char *data = at + sizeof record;
        const size_t bytes = record.bytes, sent = bytes * action_sends(action);
        char *result = NULL;
        if (record.flags & (RECORD_STRIDED | RECORD_LARGE) || record.verb >= VERB_NOTICE ||
            bytes > SMALL_MOST || sent > (size_t)(end - data) ||
            !range_holds(range, record.at, bytes) || !is_valid(action, bytes, 1) ||
            (action_is_atomic(action) && bytes != elements[action.element].span))
            break;
        if (action_fetches(action)) {
            struct parcel *reply = reply_open(origin, bytes);
            if (UNLIKELY(!reply))
                break;
            result = reply->body + reply->used;
            reply->used += bytes;
        }
        if (action.verb == VERB_PUT)
            copy_bytes((void *)(memory + record.at), data, bytes);
        else if (action.verb == VERB_GET)
            copy_bytes(result, (const void *)(memory + record.at), bytes);
        else
            direct_update_one(hub, hub->control, memory, action, record.at, data, result);
        at = data + sent;
    }
    return at;
}

/* False if a record is malformed, or its data cannot be read. */
static bool serve_records(struct target *origin, const struct message *message)
{
    const char *at = message->body, *end = at + message->body_bytes;
    for (size_t fetched = 0; (at = serve_small(origin, at, end)) < end;) {
        const struct record *record = (const struct record *)at;
        if (UNLIKELY((size_t)(end - at) < sizeof *record))
            return false;
        at += sizeof *record;
        if (UNLIKELY(record->verb >= VERB_NOTICE)) {
            if (!serve_note(origin, record))
                return false;
            continue;
        }
        const struct action action = {record->verb, record->element, record->op, record->flags};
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
        if (UNLIKELY(!is_valid(action, piece.bytes, piece.blocks) ||
                     fetched > (size_t)2 * FETCH_MOST ||
                     sent > (in_tail ? message->tail_bytes : (size_t)(end - at))))
            return false;
        piece.side[SIDE_ORIGIN] = side_at(in_tail ? message->tail : at, piece.bytes);
        at += in_tail ? 0 : sent;
        if (UNLIKELY(in_tail && message->tail_owner))
            return perform_from_afar(origin, action, piece, message);
        perform(origin, action, &piece);
    }
    return true;
}

/* Claims the lock in the origin's place. False while the batch must wait for it. */
static bool serve_lock(struct target *origin, unsigned flags)
{
    struct hub *hub = origin->hub;
    const bool exclusive = flags & BATCH_EXCLUSIVE;
    if (origin->granted)
        return true;
    if (flags & BATCH_TRY) {
        origin->granted = lock_try_shared(hub->control, origin->rank) ? ORIEL_LOCK_SHARED : 0;
        if (!origin->granted)
            reply_note(origin, REPLY_REFUSED, "", 0, NULL, 0);
        return true;
    }
    /* Polls may be far apart, so a claim by message queues at once. */
    if (!origin->claiming)
        origin->claim = (struct claim){origin->rank, exclusive, .tries = LOCK_PATIENCE};
    origin->claiming = !lock_step(hub, hub->control, &origin->claim);
    if (!origin->claiming) {
        origin->granted = origin->claim.exclusive ? ORIEL_LOCK_EXCLUSIVE : ORIEL_LOCK_SHARED;
    } else if ((origin->denied_by = 1 + lock_rescue(hub, hub->control, &origin->claim))) {
        origin->claiming = false;
        refuse(origin, ORIEL_ERR_PEER_FAILED, 0, false);
    }
    return !origin->claiming;
}

/* Whether the batch belongs to an epoch that a fence or post of this rank has yet to open. */
static bool is_early(struct target *origin, const struct header *header)
{
    struct hub *hub = origin->hub;
    /* Acquire: this rank's stores before its fence come before the next epoch's operations. */
    const unsigned fences = atomic_load_explicit(&hub->control->fences, memory_order_acquire);
    return ((int16_t)(header->fence - fences) > 0 && !hub->bereaved) ||
           (header->flags & BATCH_ACCESS &&
            !pair_is_open(control_pair(hub->control, hub->ranks, origin->rank)));
}

static bool may_serve(struct target *origin, const struct header *header)
{
    return !ledger_first(origin, LEDGER_LOANS) && !is_early(origin, header) &&
           (!(header->flags & (BATCH_SHARED | BATCH_EXCLUSIVE)) ||
            serve_lock(origin, header->flags));
}

static bool batch_take(struct target *origin, const struct message *message)
{
    struct hub *hub = origin->hub;
    const unsigned flags = message->header->flags;
    if (UNLIKELY(!may_serve(origin, message->header))) {
        if (!list_linked(&origin->stalled))
            list_append(&hub->stalled, &origin->stalled);
        if (origin->claiming)
            chore_schedule(&origin->chore);
        /* What waits for this rank itself has not started, and all before it has been served. */
        if (ledger_first(origin, LEDGER_MARKS) && !ledger_first(origin, LEDGER_LOANS) &&
            (is_early(origin, message->header) || lock_is_held(hub->control, hub->rank)))
            marks_close(origin, tickets);
        return false;
    }
    if (UNLIKELY(!serve_records(origin, message)))
        refuse(origin, ORIEL_ERR_TRANSPORT, 0, false);
    if (flags & BATCH_UNLOCK) {
        if (origin->granted)
            lock_release(hub, hub->control, origin->rank, origin->granted == ORIEL_LOCK_EXCLUSIVE);
        origin->granted = 0;
        origin->denied_by = 0;
    }
    if (flags & BATCH_COMPLETE)
        count_up(&control_pair(hub->control, hub->ranks, origin->rank)->completes);
    if (flags & BATCH_FENCE && origin->rank != hub->rank) {
        const int distance = hub->rank - origin->rank + (hub->rank < origin->rank ? hub->ranks : 0);
        count_up(&hub->control->arrivals[hub->star ? 0 : __builtin_ctz((unsigned)distance)]);
    }
    if (origin->reply || (flags & BATCH_REPLY && reply_open(origin, 0)))
        reply_send(origin, 1);
    return true;
}

void batch_receive(struct target *origin, const struct message *message)
{
    stream_receive(origin, &origin->batches, message, batch_take);
}

void batches_resume(struct target *origin)
{
    stream_resume(origin, &origin->batches, batch_take);
    if (list_empty(&origin->batches.kept))
        list_remove(&origin->stalled);
}

void hub_resume(struct hub *hub)
{
    LIST_EACH (node, &hub->stalled)
        batches_resume(OWNER(node, struct target, stalled));
}
