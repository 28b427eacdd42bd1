/* SPDX-License-Identifier: BSD-3-Clause */
/* Ports: the addresses of messages. Each team and each window has one at every member. */
#ifndef ORIEL_NET_PORT_H
#define ORIEL_NET_PORT_H

#include "net/peer.h"

#include <sys/uio.h>

/* Received bytes have no alignment. */
#define WIRE __attribute__((packed, may_alias))

struct WIRE header {
    uint32_t port;   /* at the receiver */
    uint32_t source; /* the sender's rank in the port's roster */
    uint32_t sequence;
    uint8_t kind;
    uint8_t flags;
    uint16_t fence;
};

enum {
    KIND_COLLECTIVE,
    KIND_PROBE,
    KIND_ECHO,
    KIND_RING /* an offer or a wake-up */,
    KIND_OWNER /* and up: for the port's owner */
};

/* A header, a body, and perhaps a tail that was sent straight from the user's memory. */
struct message {
    const struct header *header;
    const char *body, *tail;
    size_t body_bytes, tail_bytes;
    const struct reader *tail_owner; /* if set, the tail is still at its sender: see tail_copy() */
};

/*
 * Copies the first `bytes` of the tail, wherever it is; false if they cannot be read. If the sender
 * has begun to copy a part of them itself, or is the only one that can, this waits for it.
 */
bool tail_copy(const struct message *message, void *into, size_t bytes);

/* A message that had to be kept. */
struct letter {
    struct list link;
    struct message message;
    struct pool *pool; /* that it returns to, or NULL */
};

struct port {
    uint32_t id;
    uint32_t *remote_ids; /* by rank; NULL while they all equal `id` */
    struct roster *roster;
    uint32_t collectives; /* how many this rank has entered */
    struct list inbox;    /* letters for collectives */
    bool *arrived;        /* by rank, while survivors look for one another */
    void (*deliver)(struct port *, const struct message *);
    void (*on_failure)(struct port *); /* some peer has failed, perhaps not a member */
};

oriel_status_t port_open(struct port *port, struct roster *roster);
void port_close(struct port *port);
struct port *port_find(uint32_t id);
/* Records the id that the port has at `rank`. */
oriel_status_t port_link(struct port *port, int rank, uint32_t id);

static inline uint32_t port_id_at(const struct port *port, int rank)
{
    return port->remote_ids ? port->remote_ids[rank] : port->id;
}

/* The longest header and body that may go with a tail: InfiniBand bounds UCX's own headers. */
enum { HEAD_MOST = 512 };

/* Whether a neighbour's application has stopped polling. */
bool peer_is_absent(const struct peer *peer);
/* The same, and a message must wake its thread. Only then does this read the clock. */
bool peer_is_away(const struct peer *peer);
/* Whether this process may copy to and from the peer's memory. Finding out takes a round trip. */
bool peer_in_reach(struct peer *peer);
/*
 * These two enclose each access to a peer in reach. The first gives false if that peer has given
 * this process up, and so may have reused its memory; the second must follow even then.
 */
bool peer_visit_begin(struct peer *peer);
void peer_visit_end(struct peer *peer);
/* Complete on return, or false if the kernel refuses any of it. */
bool peer_copy(struct peer *peer, bool puts, void *here, uintptr_t there, size_t bytes);

/* How long a tail should be at most; `may_refer` if it may stay here until the receiver copies it.
 */
size_t port_tail_most(struct peer *peer, bool may_refer);

/* Whether the send goes on; if so, both buffers are in use until `completion` is done. */
bool port_send(struct peer *peer, const struct header *header, size_t body_bytes, const void *tail,
               size_t tail_bytes, struct completion *completion);

/* The same for a peer `by_tcp`. The parts, and their list, make up a header and a body. */
bool port_send_parts(struct peer *peer, const struct iovec *parts, size_t count,
                     struct completion *completion);

/* A hint that a message to the peer will follow within about 100 ns. */
void ring_expect_send(const struct peer *peer);

/* Sends a copy of the header and the body. */
void port_post(struct peer *peer, const struct header *header, const void *body, size_t body_bytes);

/*
 * letter.c: a copy of the message; NULL, with the sender failed, if memory has run out. If the tail
 * could not be read, the copy's has an owner still, and copying it fails again.
 */
struct letter *letter_keep(const struct message *message, struct peer *sender);
void letter_free(struct letter *letter); /* takes NULL too */
void letters_discard(struct list *letters);
void letters_release(void); /* after the last is freed */

/* Call in each turn of a wait for `peer`: after ORIEL_LINK_TIMEOUT without an answer, it fails. */
void peer_watch_now(struct peer *peer);

static inline void peer_watch(struct peer *peer)
{
    if (watch_is_due(&peer->watches))
        peer_watch_now(peer);
}

/* Watches the ranks that a collective exchanges messages with, and checks all members. */
oriel_status_t port_watch(struct port *port);

/*
 * Collectives in O(log P) steps. With a failed member they return ORIEL_ERR_PEER_FAILED, once every
 * survivor has entered them.
 */
oriel_status_t port_allgather(struct port *port, const void *mine, void *all, size_t bytes);
oriel_status_t port_barrier(struct port *port);

/* This rank will enter no more collectives on the port. Those that fail need not wait for it. */
static inline void port_stand_aside(struct port *port)
{
    port->collectives += INT32_MAX;
}

/* probe.c: gives all other members up. */
COLD void port_give_up(struct port *port, const char *cause);
/* The same, for a rank without the memory to take part in a collective. */
COLD oriel_status_t port_desert(struct port *port);

void probe_receive(const struct message *message);
void probe_muster(struct port *port);

#endif
