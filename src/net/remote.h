/* SPDX-License-Identifier: BSD-3-Clause */
/* Registered memory, its keys, and UCP's one-sided operations on them. */
#ifndef ORIEL_NET_REMOTE_H
#define ORIEL_NET_REMOTE_H

#include "net/peer.h"

struct registration {
    struct ucp_mem *handle;
    void *key; /* packed, for other ranks */
    size_t key_bytes;
};

oriel_status_t memory_register(void *base, size_t size, struct registration *registration);
/* Does nothing to a registration that is all zero. */
void memory_deregister(struct registration *registration);

/* NULL, with the peer failed, if UCX cannot use the key. */
struct ucp_rkey *key_unpack(struct peer *peer, bool for_atomics, const void *packed);
void key_destroy(struct ucp_rkey *key);

static inline struct ucp_ep *key_endpoint(const struct peer *peer, bool for_atomics)
{
    return for_atomics ? peer->atomics_ep : peer->ep;
}

/* A place in a peer's memory. */
struct remote {
    struct peer *peer;
    struct ucp_ep *ep; /* that the key was unpacked on */
    struct ucp_rkey *key;
    uint64_t address;
};

enum atomic_kind {
    ATOMIC_NONE,
    ATOMIC_ADD,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_SWAP,
    ATOMIC_COMPARE_SWAP
};

/* Each returns whether it goes on, and so will call `completion`. An error fails the peer. */
bool remote_put(struct remote to, const void *from, size_t bytes, struct completion *completion);
bool remote_get(struct remote from, void *to, size_t bytes, struct completion *completion);
/* `reply` may be NULL. In a compare-and-swap, `operand` is compared and `reply` brings the new
 * value. */
bool remote_atomic(struct remote word, enum atomic_kind kind, const void *operand, void *reply,
                   size_t bytes, struct completion *completion);
bool remote_flush(struct remote place, struct completion *completion);

#endif
