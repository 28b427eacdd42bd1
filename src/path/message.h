/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The message path. Each origin sends a target one stream of batches, and gets one stream of
 * replies back. Both are taken in order, which is all the ordering that this path needs.
 */
#ifndef ORIEL_PATH_MESSAGE_H
#define ORIEL_PATH_MESSAGE_H

#include "path/completion.h"
#include "path/wire.h"

/* parcel.c: buffers for outgoing messages, and the order of incoming ones. */

struct parcel {
    struct flight flight;
    struct list link;
    uint64_t after; /* the ticket of the RDMA operations that it must follow */
    size_t used, fetched;
    const void *tail;
    size_t tail_bytes;
    struct header header;
    char body[PIECE_MOST];
};

extern INTERNAL struct pool parcels;

static inline struct header header_to(const struct target *target, uint8_t kind)
{
    const struct hub *hub = target->hub;
    return (struct header){
        .port = port_id_at(&hub->port, target->rank), .source = (uint32_t)hub->rank, .kind = kind};
}

static inline size_t parcel_room(const struct parcel *parcel, const struct target *target)
{
    return target->peer->piece - sizeof parcel->header - parcel->used;
}

/* NULL, with the target failed, if memory has run out. */
struct parcel *parcel_new(struct target *target, uint8_t kind);
/* If it cannot leave at once, it stands in `ledger` meanwhile; LEDGERS for none. */
void parcel_send(struct parcel *parcel, enum ledger ledger);

/* `take` returns false if the message must wait. */
typedef bool take_fn(struct target *, const struct message *);
void stream_receive(struct target *, struct stream *, const struct message *, take_fn *take);
void stream_resume(struct target *, struct stream *, take_fn *take);

/* batch.c: the origin's side. */

struct receipt {
    struct item item;
    size_t charge;
};

struct landing {
    struct item item;
    struct piece rest;
    kernel_fn *copy;
};

/* Waits while too much is unacknowledged. Handlers and chores must not. */
oriel_status_t batch_await_credit(struct target *target);
oriel_status_t batch_add(struct target *target, struct action action, const struct piece *piece);
/* Adds a small piece, or a record without data, and never waits. */
oriel_status_t batch_append(struct target *target, struct action action, struct piece *rest);
/* Sends the open batch, or else an empty one. */
void batch_ship(struct target *target, unsigned flags);
void batch_ask_reply(struct target *target);
/* Sends the open batch unless a reply is on its way, whose poll will do that. */
void batch_hurry(struct target *target);
void batch_release_held(struct target *target);
/* Waits until the target has granted the lock, or seen the post, of the current epoch. */
oriel_status_t batch_confirm(struct target *target);

/* landing.c: replies, at the origin. */

take_fn reply_take;

/* serve.c: the target's side. */

void batch_receive(struct target *origin, const struct message *message);
/* Serves the batches that had to wait. */
void batches_resume(struct target *origin);
void hub_resume(struct hub *hub);
/* Sends a note in the stream of replies. */
void reply_note(struct target *origin, uint8_t kind, const void *note, size_t bytes,
                const void *more, size_t more_bytes);

/* mark.c: peer marks. */

oriel_status_t mark_ask(struct target *peer);
void mark_receive(struct target *peer, const struct message *message);

#endif
