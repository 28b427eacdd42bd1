/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/reply.h"

void reply_send(struct target *origin, uint32_t finished)
{
    struct parcel *reply = origin->reply;
    origin->reply = NULL;
    reply->header.sequence = origin->replied++;
    reply->header.fence = (uint16_t)(origin->batches.next + finished);
    parcel_send(reply, reply->tail ? LEDGER_LOANS : LEDGERS);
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

void reply_lend(struct target *origin, struct action get, const char *memory, size_t bytes)
{
    if (!list_linked(&origin->borrowing))
        list_append(&origin->hub->borrowers, &origin->borrowing);
    for (struct parcel *reply; bytes && (reply = reply_renew(origin));) {
        const size_t room = parcel_tail_room(reply, origin, is_worth_a_reference(get, bytes));
        reply->tail = memory;
        reply->tail_bytes = MIN(bytes, room & -(size_t)CACHE_LINE);
        memory += reply->tail_bytes;
        bytes -= reply->tail_bytes;
    }
}
