/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Keys. Unless they came with the window, they are given out on request and revoked on detach, both
 * in the stream of replies, so that a revocation never overtakes its key.
 */
#include "path/direct.h"
#include "path/rdma.h"
#include "path/reply.h"

#include <search.h>

enum { ASKS_FOR_PROOF = 8 };

struct key {
    struct range range;
    uint64_t address;
    struct ucp_rkey *rkey;
};

static void key_free(void *key)
{
    key_destroy(((struct key *)key)->rkey);
    free(key);
}

/* A key that cannot be kept only means that messages are used. */
void key_learn(struct target *target, struct range range, uint64_t address, const void *packed)
{
    struct key *key = range.size ? malloc_vital(sizeof *key) : NULL;
    if (!key)
        return;
    *key = (struct key){range, address,
                        packed ? key_unpack(target->peer, target->hub->ucp_atomics, packed) : NULL};
    struct key **found = key->rkey || !packed ? tsearch(key, &target->keys, by_range) : NULL;
    if (!found || *found != key)
        key_free(key);
}

static struct key *key_at(struct target *target, uintptr_t at)
{
    const struct key_row *row = hub_key_row(target->hub, target->rank);
    if (row && !target->keys)
        key_learn(target, (struct range){0, target->extent.size}, row->address, row + 1);
    struct key **found = tfind(&(struct range){at, 1}, &target->keys, by_range);
    return found ? *found : NULL;
}

bool key_find(struct target *target, uintptr_t at, size_t bytes, struct remote *remote)
{
    struct key *key = target->last_key;
    if (UNLIKELY(!key || !range_holds(key->range, at, bytes))) {
        key = target->last_key = key_at(target, at);
        if (!key || !range_holds(key->range, at, bytes))
            return false;
    }
    *remote = (struct remote){target->peer, key_endpoint(target->peer, target->hub->ucp_atomics),
                              key->rkey, key->address + (at - key->range.start)};
    return true;
}

oriel_status_t key_vouch(struct target *target, struct side side, size_t bytes, size_t blocks)
{
    ptrdiff_t low = 0, high = (ptrdiff_t)bytes;
    struct remote unused;
    if (span_repeat(&low, &high, blocks, side.stride) &&
        key_find(target, side.at + (uintptr_t)low, (size_t)(high - low), &unused))
        return ORIEL_OK;
    const bool asked = target->unvouched;
    target->unvouched = true;
    /* A detach waits for those who hold its key, and without a thread would while they compute. */
    return asked || !own_card->has_thread ? ORIEL_OK
                                          : batch_add_note(target, VERB_ASK_KEY, side.at);
}

static void confirm_revoked(struct target *target, const struct errand *errand)
{
    const struct header header = header_to(target, KIND_REVOKED);
    if (errand->object && peer_failed(target->peer))
        free(errand->object);
    else if (errand->object)
        key_free(errand->object);
    port_post(target->peer, &header, NULL, 0);
}

void key_forget(struct target *target, uintptr_t start)
{
    struct key *key = key_at(target, start);
    if (key)
        tdelete(key, &target->keys, by_range);
    target->last_key = NULL;
    if (errand_start(target, SCOPE_RDMA, (struct errand){.run = confirm_revoked, .object = key}))
        peer_give_up(target->peer, "there was no memory here to give its key back");
}

/* UCX may still hold operations for a failed peer, and they point to its keys. */
void keys_release(struct target *target)
{
    tdestroy(target->keys, target->transfers ? free : key_free);
    target->keys = target->last_key = NULL;
}

void key_give(struct target *origin, uintptr_t at)
{
    struct hub *hub = origin->hub;
    struct region *region = region_at(hub, at);
    const bool rdma = hub->paths & ORIEL_PATH_RDMA;
    /* A key makes the detach cost a round trip, which a region that is hardly used never repays. */
    if (region && hub->dynamic && !rdma && ++region->asks < ASKS_FOR_PROOF)
        return;
    if (region && !region->holders)
        region->holders = calloc((size_t)hub->ranks, sizeof *region->holders);
    if (!region || !region->holders || region->holders[origin->rank])
        return;
    struct registration *registration = &region->registration;
    if (rdma && !registration->handle &&
        memory_register(region->memory, region->range.size, registration))
        return;
    const struct key_note note = {region->range.start, region->range.size,
                                  (uintptr_t)region->memory, hub->control_place};
    region->holders[origin->rank] = true;
    reply_note(origin, REPLY_KEY, &note, sizeof note, registration->key, registration->key_bytes);
}

void key_revoke(struct hub *hub, const struct region *region)
{
    const struct key_note note = {.start = region->range.start};
    for (int rank = 0; region->holders && rank < hub->ranks; rank++)
        if (region->holders[rank]) {
            hub_target(hub, rank)->revokes++;
            reply_note(hub_target(hub, rank), REPLY_REVOKE, &note, sizeof note, NULL, 0);
        }
    for (int rank = 0; region->holders && rank < hub->ranks; rank++) {
        struct target *holder = hub_target(hub, rank);
        for (unsigned spins = 0; region->holders[rank] && holder->revokes;)
            if (target_await(holder, &spins) != ORIEL_OK)
                break;
    }
}
