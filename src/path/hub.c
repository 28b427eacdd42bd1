/* SPDX-License-Identifier: BSD-3-Clause */
/* The life of a hub and its targets, and the door by which messages come in. */
#include "path/lease.h"
#include "path/message.h"
#include "path/rdma.h"

struct target no_target;

static bool target_tend(struct chore *chore)
{
    struct target *target = OWNER(chore, struct target, chore);
    if (!list_empty(&target->held))
        batch_release_held(target);
    if (target->errand_count)
        errands_run(target);
    if (target->open && !target->holds_batch)
        habit_meet_poll(target);
    if (list_linked(&target->stalled))
        batches_resume(target);
    return target->open != NULL;
}

struct target *target_make(struct hub *hub, int rank)
{
    struct target *target = hub_target(hub, rank);
    if (LIKELY(target != &no_target))
        return target;
    struct peer *peer = peer_find(roster_id(hub->port.roster, rank));
    target = peer ? malloc_vital(sizeof *target) : NULL;
    if (!target)
        return NULL;
    *target =
        (struct target){.hub = hub,
                        .peer = peer,
                        .rank = rank,
                        .nudge = rank == hub->rank && !hub->all_direct ? NUDGE_HEAVY : NUDGE_LIGHT,
                        .extent = hub_extent(hub, rank),
                        .chore.run = target_tend};
    target->word_end = target->extent.size - MIN(target->extent.size, sizeof(uint64_t) - 1);
    for (int i = 0; i < LEDGERS; i++)
        list_init(&target->ledgers[i]);
    for (int i = 0; i < ERRAND_SCOPES; i++)
        list_init(&target->errands[i]);
    list_init(&target->held);
    list_init(&target->replies.kept);
    list_init(&target->batches.kept);
    atomic_store_explicit(&hub->targets[rank], target, memory_order_release);
    return target;
}

/* Empties the ledgers. UCX still owns the flights, which free themselves if they ever end. */
static void target_clear(struct target *target)
{
    const unsigned own = 1U << LEDGER_RECEIPTS | 1U << LEDGER_MARKS;
    for (struct item *first; (first = ledger_first(target, LEDGER_LANDINGS));)
        landing_free(OWNER(first, struct landing, item));
    for (int i = 0; i < LEDGERS; i++)
        for (struct list *node; (node = list_take(&target->ledgers[i]));)
            if (own & 1U << i)
                pool_put(&records, node);
    for (struct list *node; (node = list_take(&target->held));)
        pool_put(&parcels, OWNER(node, struct parcel, link));
    if (target->open)
        pool_put(&parcels, target->open);
    if (target->cover)
        pool_put(&records, target->cover);
    target->open = NULL;
    target->cover = NULL;
    target->owed = target->load = target->opening = 0;
    target->asked = target->acked = target->shipped;
}

void target_abandon(struct target *target)
{
    if (!target->abandoned)
        fault_raise(target, (struct fault){0});
    target->abandoned = true;
    target_stamp(target, 0);
    target_clear(target);
    chore_schedule(&target->chore);
}

static void hub_on_failure(struct port *port)
{
    struct hub *hub = OWNER(port, struct hub, port);
    hub->ignores_fences = hub->ignores_fences || roster_has_failed_here(port->roster);
    LIST_EACH (node, &hub->stalled)
        target_stir(OWNER(node, struct target, stalled));
    for (int rank = 0; rank < hub->ranks; rank++) {
        struct target *target = hub_target(hub, rank);
        if (target == &no_target || !peer_failed(target->peer))
            continue;
        target_abandon(target);
        letters_discard(&target->batches.kept);
    }
}

static void hub_deliver(struct port *port, const struct message *message)
{
    struct hub *hub = OWNER(port, struct hub, port);
    const int rank = (int)message->header->source;
    if (UNLIKELY(!hub->control))
        return;
    struct target *target = target_make(hub, rank);
    if (UNLIKELY(!target)) {
        struct peer *peer = peer_find(roster_id(port->roster, rank));
        if (peer)
            peer_give_up(peer, "there was no memory here for a message from it");
        return;
    }
    if (peer_failed(target->peer))
        return;
    switch (message->header->kind) {
    case KIND_BATCH:
        batch_receive(target, message);
        break;
    case KIND_REPLY:
        stream_receive(target, &target->replies, message, reply_take);
        break;
    case KIND_MARK:
    case KIND_MARKED:
        mark_receive(target, message);
        break;
    case KIND_REVOKED:
        target->revokes -= target->revokes > 0;
        break;
    case KIND_RECALL:
        lease_take_recall(hub);
        break;
    default:
        break;
    }
}

oriel_status_t hub_open(struct hub *hub, struct roster *roster)
{
    list_init(&hub->busy);
    list_init(&hub->stalled);
    list_init(&hub->requests);
    list_init(&hub->borrowers);
    list_init(&hub->regions);
    hub->rank = roster->rank;
    hub->ranks = roster->size;
    atomic_init(&hub->stamp, 1);
    for (int rank = 0; rank < hub->ranks; rank++)
        atomic_init(&hub->targets[rank], &no_target);
    hub->port.deliver = hub_deliver;
    hub->port.on_failure = hub_on_failure;
    return port_open(&hub->port, roster);
}

static void target_destroy(struct target *target)
{
    target_clear(target);
    for (int i = 0; i < ERRAND_SCOPES; i++)
        for (struct list *node; (node = list_take(&target->errands[i]));)
            pool_put(&records, OWNER(node, struct errand, link));
    list_remove(&target->chore.link);
    list_remove(&target->deferred);
    letters_discard(&target->batches.kept);
    letters_discard(&target->replies.kept);
    keys_release(target);
    free(target);
}

void hub_close(struct hub *hub)
{
    for (struct list *node; (node = list_take(&hub->requests));)
        OWNER(node, struct oriel_request, link)->hub = NULL;
    for (int rank = 0; rank < hub->ranks; rank++)
        if (hub_target(hub, rank) != &no_target)
            target_destroy(hub_target(hub, rank));
    port_close(&hub->port);
    free(hub->extents);
    free(hub->key_table);
}

void paths_release(void)
{
    pool_drain(&records);
    pool_drain(&parcels);
    pool_drain(&stages);
}
