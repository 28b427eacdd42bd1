/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/reply.h"

void reply_send(struct target *origin, uint32_t finished)
{
    struct parcel *reply = origin->reply;
    origin->reply = NULL;
    reply->header.sequence = origin->replied++;
    reply->header.fence = (uint16_t)(origin->batches.next + finished);
    /* Without a thread, data that stays here beyond an epoch would wait for the next call. */
    const bool is_awaited =
        parcel_borrows(reply) ||
        (UNLIKELY(!own_card->has_thread) && reply->used && reply->header.flags == REPLY_DATA);
    if (is_awaited && !list_linked(&origin->borrowing))
        list_append(&origin->hub->borrowers, &origin->borrowing);
    parcel_send(reply, is_awaited ? LEDGER_LOANS : LEDGERS);
}

struct parcel *reply_renew(struct target *origin)
{
    if (origin->reply)
        reply_send(origin, 0);
    return origin->reply = peer_connect(origin->peer) ? parcel_new(origin, KIND_REPLY) : NULL;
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

void reply_refuse(struct target *origin, oriel_status_t status, uint64_t address, size_t unfetched)
{
    const struct fault_note note = {address, origin->denied_by - 1, (uint8_t)status,
                                    (uint32_t)unfetched};
    reply_note(origin, REPLY_FAULT, &note, sizeof note, NULL, 0);
}

/* These two lend what one reply can take, and return its size; 0 if the origin has failed. */

static size_t lend_linked(struct target *origin, const char *memory, size_t bytes)
{
    struct parcel *reply = origin->reply;
    if ((!reply || !parcel_link_room(reply, 0)) && !(reply = reply_renew(origin)))
        return 0;
    const size_t part = MIN(bytes, parcel_link_room(reply, 0));
    parcel_link(reply, memory, part);
    return part;
}

static size_t lend_as_tail(struct target *origin, struct action get, const char *memory,
                           size_t bytes)
{
    struct parcel *reply = reply_renew(origin);
    if (!reply)
        return 0;
    const size_t room = parcel_tail_room(reply, origin, is_worth_a_reference(get, bytes));
    reply->tail = memory;
    return reply->tail_bytes = MIN(bytes, room & -(size_t)CACHE_LINE);
}

void reply_lend(struct target *origin, struct action get, const char *memory, size_t bytes)
{
    const bool links = is_worth_linking(origin->peer, bytes);
    for (size_t part = 1; bytes && part; memory += part, bytes -= part)
        part =
            links ? lend_linked(origin, memory, bytes) : lend_as_tail(origin, get, memory, bytes);
}
