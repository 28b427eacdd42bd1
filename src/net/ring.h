/* SPDX-License-Identifier: BSD-3-Clause */
/* What ring.c, outbox.c, across.c and reference.c share. */
#ifndef ORIEL_NET_RING_H
#define ORIEL_NET_RING_H

#include "net/segment.h"
#include "net/ucx.h"

enum { RING_BYTES = 28 * 1024, REFERENCES_MOST = 64 };

struct WIRE reference {
    const char *tail;
    size_t bytes;
};

/* A message in its writer's outbox. */
struct parked {
    uint32_t at;
    uint16_t head_bytes, tail_bytes;
};

/* One of a ring's two processes. Whoever finds `home` at `home` there can reach its memory. */
struct ring_end {
    uint64_t id; /* as a peer */
    int process;
    const void *home;
};

struct ring {
    _Alignas(CACHE_LINE) _Atomic uint64_t read; /* released by the reader; 0 until it has mapped */
    /* The part of a tail that the writer may copy itself. Each state releases what came before. */
    atomic_uint share_state;
    struct reference share;
    char *share_into;

    _Alignas(CACHE_LINE) atomic_bool asleep;
    atomic_bool takes_references; /* relaxed: the writer may learn of it at any time */
    atomic_bool cut;              /* one end has given the other up */
    atomic_bool visiting;         /* the writer is at the reader's memory */
    _Atomic uint64_t polled_at;   /* by the reader's application, roughly; relaxed: only a hint */
    struct ring_end writer, reader;
    struct place outbox;
    /* A slot never wraps: the last may run over the end. */
    _Alignas(CACHE_LINE) char slots[RING_BYTES + RING_MESSAGE_MOST + CACHE_LINE];
};

/* A writer's last, of the outbox. */
struct overflow {
    unsigned rest, last_rest; /* long messages that are still to go by UCX, and how many in all */
    uint64_t taken;           /* buffers since */
};

struct writer {
    struct segment segment;
    uint64_t position;
    uint64_t read; /* the ring's, as last seen */
    struct chore chore;
    bool has_probed, reaches; /* the reader's memory */
    struct overflow overflow;
    unsigned referred, collected;
    struct unread {
        uint64_t end;
        struct completion *completion;
    } unread[REFERENCES_MOST];
};

struct reader {
    struct ring *ring;
    const struct peer *sender; /* or NULL */
    struct slot *next;
    uint64_t position;
    const char *outbox;
};

static inline struct ring *ring_of(const struct writer *writer)
{
    return (struct ring *)(void *)writer->segment.memory;
}

/* A ring overtakes UCX, and its reader must copy what comes early. So a backlog goes first. */
static inline bool ring_is_usable(const struct peer *peer)
{
    return peer->writer && !peer->backlog;
}

/* Whether the reader is done with the slot there. Acquire: its loads come before new stores. */
static inline bool ring_has_passed(struct writer *writer, uint64_t position)
{
    if (UNLIKELY(position >= writer->read))
        writer->read = atomic_load_explicit(&ring_of(writer)->read, memory_order_acquire);
    return position < writer->read;
}

/* Without waiting for messages. Does nothing the second time. */
void ring_offer_now(struct peer *peer);
/* False if the ring is full. */
bool ring_send_reference(struct peer *peer, const struct header *header, size_t head_bytes,
                         struct reference reference);

/* outbox.c */

/* Makes it if need be; false if there is no room. */
bool outbox_open(struct place *place);
void outbox_release(void);
/* For the slot that the peer's ring takes next. False if no buffer is to be had. */
bool outbox_fill(struct peer *peer, const struct header *header, size_t head_bytes,
                 const void *tail, size_t tail_bytes, struct parked *parked);
bool outbox_holds(struct parked parked);

/* across.c */

/* Makes this process that end. */
void end_take(struct ring_end *end);
bool end_read(const struct ring_end *end, void *into, const void *from, size_t bytes);
bool end_write(const struct ring_end *end, void *into, const void *from, size_t bytes);

/* A process that refuses to be read, unlike one that is gone, may still write. */
enum end_state { END_READABLE, END_REFUSES, END_GONE };
enum end_state end_probe(const struct ring_end *end);
/* For turn `spins` of a wait for that end. */
bool end_is_gone(const struct ring_end *end, unsigned spins);

/* One end gives the other up. The reader waits for a visit that is under way. */
void ring_cut(struct ring *ring, bool as_reader);

/* reference.c */

/* Copies what the reader has asked its writer to, if anything; or does so for all of them. */
void references_help(const struct writer *writer);
void rings_help(void);

/* For each end of a new ring. */
void references_offer(struct writer *writer);
void references_accept(const struct reader *reader);

#endif
