/* SPDX-License-Identifier: BSD-3-Clause */
/* The RDMA path, and the choice between it and messages. */
#ifndef ORIEL_PATH_RDMA_H
#define ORIEL_PATH_RDMA_H

#include "path/completion.h"

/* key.c: keys, at the origin and at the owner of a region. */

/* False if no key is known for all of these bytes. */
bool key_find(struct target *target, uintptr_t at, size_t bytes, struct remote *remote);
/* A key also proves that memory is attached. Without one, notes that, and asks for it. */
oriel_status_t key_vouch(struct target *target, struct side side, size_t bytes, size_t blocks);
/* `packed` is NULL in a window without RDMA. */
void key_learn(struct target *target, struct range range, uint64_t address, const void *packed);
void key_forget(struct target *target, uintptr_t start);
void keys_release(struct target *target);

void key_give(struct target *origin, uintptr_t at);
/* Waits until nobody holds the region's key any more. */
void key_revoke(struct hub *hub, const struct region *region);

/* rdma.c */

/* One UCP operation. */
struct transfer {
    struct flight flight;
    struct remote remote; /* of a cover: a place that was written */
    uint64_t operand, reply;
    void *result;
    struct action action;
};

/* Waits while too many are under way. */
oriel_status_t transfer_await_room(struct target *target);
oriel_status_t transfer_new(struct target *target, struct transfer **transfer);
/* `goes_on` is what the call to UCX returned. */
void transfer_started(struct transfer *transfer, bool goes_on);
/* Call before a write whose local completion says nothing about the target. */
oriel_status_t rdma_cover(struct target *target, struct remote place);
void rdma_flush(struct target *target);

/* Moves the leading blocks for which it has a key, and leaves the others in `rest`. */
oriel_status_t rdma_move(struct target *target, struct action action, struct piece *rest);

/* atomics.c: accumulates in UCP's domain. */

oriel_status_t atomics_vet(const struct target *target, struct action action,
                           const struct piece *piece);
oriel_status_t atomics_apply(struct target *target, struct action action,
                             const struct piece *piece);

/* route.c */

/* Decides, once, from which size a target that is not direct is reached by RDMA. */
oriel_status_t route_decide(struct target *target);
/* Issues a piece by RDMA or by message, and adds the path to `paths`. */
oriel_status_t route_piece(struct target *target, struct action action, const struct piece *piece,
                           unsigned *paths);
/* Issues a put or get of one block that is not for RDMA. */
oriel_status_t route_block(struct target *target, struct action action, const struct piece *piece);
/* Holds messages back until the RDMA operations issued so far are complete. */
void route_follow_rdma(struct target *target);
/* What was issued so far takes effect before what follows. */
void route_order(struct target *target);

#endif
