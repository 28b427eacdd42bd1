/* SPDX-License-Identifier: BSD-3-Clause */
/* Other processes, and the ordered groups of them that teams are made of. */
#ifndef ORIEL_NET_PEER_H
#define ORIEL_NET_PEER_H

#include "net/worker.h"

/* What a process tells others about itself. UCX's address follows. */
struct card {
    uint64_t id; /* its rank in the job or, under a host runtime, a random number */
    uint64_t host;
    uint32_t bytes; /* of the whole card */
    uint32_t has_thread;
    char address[];
};

#define CARD_KEY "card"
extern INTERNAL struct card *own_card;

enum {
    STRIDE_LOCAL = 1528,
    PIECE_LEAST = 8128,
    PIECE_LOCAL = 17344,
    PIECE_MOST = 62464,         /* Linux sends this as one TCP packet, with jumbo frames too */
    TAIL_MOST = 3 * PIECE_MOST, /* BBR has room for so many packets; it may pace longer sends */
    PARTS_MOST = 16, /* of a message that is gathered from several places: UCP takes no more */
};

struct peer {
    uint64_t id;
    struct ucp_ep *ep; /* NULL until first use */
    struct ucp_ep *atomics_ep;
    atomic_bool failed;
    bool same_host, rdma, device_atomics;
    bool by_memory;                    /* UCX reaches it through shared memory */
    bool by_tcp;                       /* which makes it worth sending a message in parts */
    bool is_linked;                    /* for collectives: see collective.c */
    struct writer *writer;             /* of the ring to it */
    unsigned sends;                    /* until it is offered a ring */
    unsigned slow_copies, distant_for; /* into its fragments: see fragment.c */
    uint64_t fill_ns_per_kib;          /* of the last that was timed */
    bool had_head_start[2];            /* puts and gets, whose fragments differ */
    int64_t lead;  /* of messages to it over the kernel's copies, in nanoseconds: see race.c */
    size_t stride; /* small operations leave at about this size: both sides work at once */
    size_t piece;  /* the most that is packed into one message */
    size_t tail;   /* the most that its transport carries in one fragment */
    struct card *card;
    unsigned posts;   /* copies that have not left yet */
    unsigned backlog; /* messages that UCX holds here for lack of room */
    unsigned watches;
    uint64_t watched_at, silence; /* in nanoseconds; only time spent waiting for it counts */
    bool probed;
    bool is_lost_elsewhere; /* that ends waits for whole teams, but it may still be at work here */
    bool has_left;          /* it has given this rank up, and drops all that comes from it */
    struct chore hang_up;
    const char *cause; /* of its failure */
    char transport[64];
};

/* A UCX operation that has not ended at once. If it ends badly, its peer has failed first. */
struct completion {
    void (*done)(struct completion *);
    struct peer *peer;
    const char *data; /* of a message that fragment.c copies */
    uint32_t bytes;
    bool borrows; /* the data may be a caller's, which gets it back when the peer fails */
};

oriel_status_t card_make(void);

/* Finds or makes the record of a process; NULL if memory has run out. */
struct peer *peer_find(uint64_t id);
oriel_status_t peer_introduce(const struct card *card);

/* Makes the endpoint. A peer that cannot be reached has failed. */
bool peer_connect_now(struct peer *peer);
/* The endpoint for a window that uses UCP's atomics; NULL if the peer has failed. */
struct ucp_ep *peer_atomics_ep(struct peer *peer);
COLD void peer_fail(struct peer *peer, const char *cause);
/* probe.c: the same while the link is sound, so that the peer is told and waits no more. */
COLD void peer_give_up(struct peer *peer, const char *cause);

/* fragment.c: about how much longer stores take to so many bytes that the peer has just read. */
uint64_t peer_reclaim_ns(const struct peer *peer, size_t bytes);

static inline bool peer_connect(struct peer *peer)
{
    return LIKELY(peer->ep) || peer_connect_now(peer);
}

/* Needs no ownership. Relaxed: boot_failures() orders these flags. */
static inline bool peer_failed(const struct peer *peer)
{
    return UNLIKELY(boot_failures()) &&
           (atomic_load_explicit(&peer->failed, memory_order_relaxed) ||
            (boot.dead && atomic_load_explicit(&boot.dead[peer->id], memory_order_relaxed)));
}

/* Sets the message for a failed peer that is `rank` to the caller. */
COLD oriel_status_t peer_error(const struct peer *peer, int rank);

struct roster {
    int rank, size;
    size_t users;
    uint64_t *ids; /* of the members; NULL for the whole job, where they are the ranks */
};

/* With `listed`, the caller fills in the ids. */
struct roster *roster_new(int rank, int size, bool listed);
void roster_release(struct roster *roster);

static inline uint64_t roster_id(const struct roster *roster, int rank)
{
    return roster->ids ? roster->ids[rank] : (uint64_t)rank;
}

/* ORIEL_ERR_PEER_FAILED if a member has failed, here or by the word of another rank. */
oriel_status_t roster_check(const struct roster *roster);
bool roster_has_failed_here(const struct roster *roster);

#endif
