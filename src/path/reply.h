/* SPDX-License-Identifier: BSD-3-Clause */
/* The target's side of the message path: replies, and the records that fill them. */
#ifndef ORIEL_PATH_REPLY_H
#define ORIEL_PATH_REPLY_H

#include "path/message.h"

/* Sends the open reply. `finished` is 1 if the batch in hand counts as served. */
void reply_send(struct target *origin, uint32_t finished);

/* Sends the open reply, if any, and opens another; NULL if the origin has failed. */
struct parcel *reply_renew(struct target *origin);

/* A reply with room for `bytes`; NULL if the origin has failed. */
INLINE struct parcel *reply_open(struct target *origin, size_t bytes)
{
    struct parcel *reply = origin->reply;
    return reply && !reply->tail && parcel_room(reply) >= bytes ? reply : reply_renew(origin);
}

/* Sends a note in the stream of replies. */
void reply_note(struct target *origin, uint8_t kind, const void *note, size_t bytes,
                const void *more, size_t more_bytes);
COLD void reply_refuse(struct target *origin, oriel_status_t status, uint64_t address,
                       size_t unfetched);

/* Sends straight from the window. No later batch is served until that has ended. */
void reply_lend(struct target *origin, struct action get, const char *memory, size_t bytes);

/* records.c: false if a record is malformed, or its data cannot be read. */
bool serve_records(struct target *origin, const struct message *message);

#endif
