/* SPDX-License-Identifier: BSD-3-Clause */
/* UCP's put and get, and the endpoint flushes that complete them. */
#include "path/rdma.h"

#include "path/message.h"

enum { TRANSFERS_MOST = 1024, TRANSFERS_PER_POLL = 64 };
/* An emulating target that falls behind queues its acknowledgements, at about 256 bytes each. */
enum { UNCONFIRMED_MOST = 16384 };

_Static_assert(sizeof(struct transfer) <= RECORD_BYTES, "transfers come from the pool of records");

static void transfer_end(struct transfer *transfer, bool wanted)
{
    if (wanted && transfer->result)
        action_copier(transfer->action)(side_at(transfer->result, 0), side_at(&transfer->reply, 0),
                                        elements[transfer->action.element].span, 1);
    pool_put(&records, transfer);
}

static void transfer_done(struct completion *completion)
{
    struct transfer *transfer = OWNER(completion, struct transfer, flight.completion);
    const bool wanted = flight_land(&transfer->flight);
    if (wanted)
        transfer->flight.target->transfers--;
    transfer_end(transfer, wanted);
}

oriel_status_t transfer_await_room(struct target *target)
{
    /* Where UCX emulates RDMA, each write is acknowledged, and somebody must read those. */
    if (++target->unpolled % TRANSFERS_PER_POLL == 0)
        for (int polls = 0; polls < TRANSFERS_PER_POLL && worker_poll(); polls++)
            continue; /* one poll reads fewer than were sent */
    if (UNLIKELY(target->unconfirmed >= UNCONFIRMED_MOST)) {
        TRY(target_wait(target, SCOPE_RDMA, tickets));
        target->unconfirmed = 0;
    }
    for (unsigned spins = 0; UNLIKELY(target->transfers >= TRANSFERS_MOST);)
        TRY(target_await(target, &spins));
    return target_check(target);
}

oriel_status_t transfer_new(struct target *target, struct transfer **transfer)
{
    *transfer = pool_get(&records);
    if (UNLIKELY(!*transfer))
        return OUT_OF_MEMORY("an operation");
    (*transfer)->flight = (struct flight){.completion.done = transfer_done, .target = target};
    (*transfer)->result = NULL;
    target_occupy(target);
    return ORIEL_OK;
}

void transfer_started(struct transfer *transfer, bool goes_on)
{
    struct target *target = transfer->flight.target;
    if (!goes_on) {
        transfer_end(transfer, !peer_failed(target->peer));
        return;
    }
    target->transfers++;
    ledger_add(target, LEDGER_BUFFERS, &transfer->flight.item);
}

oriel_status_t rdma_cover(struct target *target, struct remote place)
{
    target->unconfirmed = ledger_first(target, LEDGER_COVERS) ? target->unconfirmed + 1 : 1;
    if (!target->cover) {
        TRY(transfer_new(target, &target->cover));
        ledger_add(target, LEDGER_COVERS, &target->cover->flight.item);
    }
    target->cover->remote = place;
    return ORIEL_OK;
}

/* After a flush on a device, the data may still be on its way to memory; a read pushes it there. */
static void cover_flushed(struct completion *completion)
{
    struct transfer *cover = OWNER(completion, struct transfer, flight.completion);
    completion->done = transfer_done;
    if (!list_linked(&cover->flight.item.link) || !cover->remote.peer->rdma ||
        peer_failed(cover->remote.peer) || !remote_get(cover->remote, &cover->reply, 1, completion))
        transfer_done(completion);
}

void rdma_flush(struct target *target)
{
    struct completion *completion = &target->cover->flight.completion;
    const struct remote place = target->cover->remote;
    target->cover = NULL;
    target->transfers++;
    completion->done = cover_flushed;
    if (peer_failed(target->peer) || !remote_flush(place, completion))
        cover_flushed(completion);
}

oriel_status_t rdma_move(struct target *target, struct action action, struct piece *rest)
{
    if (UNLIKELY(target->opening || target->opened_at))
        TRY(batch_confirm(target));
    for (; rest->blocks; piece_skip(rest, 1)) {
        struct transfer *transfer = NULL;
        struct remote place;
        TRY(transfer_await_room(target));
        if (!key_find(target, rest->side[SIDE_TARGET].at, rest->bytes, &place))
            return target->hub->dynamic
                       ? batch_add_note(target, VERB_ASK_KEY, rest->side[SIDE_TARGET].at)
                       : ORIEL_OK;
        if (action.verb == VERB_PUT)
            TRY(rdma_cover(target, place));
        TRY(transfer_new(target, &transfer));
        struct completion *completion = &transfer->flight.completion;
        transfer_started(transfer, action.verb == VERB_PUT
                                       ? remote_put(place, (const void *)rest->side[SIDE_ORIGIN].at,
                                                    rest->bytes, completion)
                                       : remote_get(place, (void *)rest->side[SIDE_RESULT].at,
                                                    rest->bytes, completion));
    }
    return target_check(target);
}
