/* SPDX-License-Identifier: BSD-3-Clause */
/* Replies, at the origin: fetched data fills the landings in order, and receipts are closed. */
#include "path/message.h"
#include "path/rdma.h"

#include <limits.h>

static void item_close(struct item *item)
{
    list_remove(&item->link);
    pool_put(&records, item);
}

void landing_free(struct landing *landing)
{
    if (UNLIKELY(landing->stage))
        pool_put(&stages, landing->stage);
    item_close(&landing->item);
}

static void landing_finish(struct landing *landing)
{
    const struct stage *stage = landing->stage;
    if (UNLIKELY(stage))
        copy_crumbs(stage->crumbs.here, trail_packed((uintptr_t)stage->data), &stage->crumbs);
    landing_free(landing);
}

/* Passes bytes that will not come, and leaves their place in the result as it is. */
static void skip(struct target *target, size_t bytes)
{
    for (struct item *first; bytes && (first = ledger_first(target, LEDGER_LANDINGS));) {
        struct landing *landing = OWNER(first, struct landing, item);
        struct stage *stage = landing->stage;
        const size_t from = landing->rest.used;
        const struct piece piece = piece_take(&landing->rest, bytes, 1);
        if (stage) {
            char present[CRUMBS_BYTES];
            copy_crumbs(trail_packed((uintptr_t)present), stage->crumbs.here, &stage->crumbs);
            memcpy(stage->data + from, present + from, piece.bytes);
        }
        bytes -= piece.bytes * piece.blocks;
        if (!landing->rest.blocks)
            landing_finish(landing);
    }
}

static void land(struct target *target, const char *data, size_t bytes)
{
    for (struct item *first; bytes && (first = ledger_first(target, LEDGER_LANDINGS));) {
        struct landing *landing = OWNER(first, struct landing, item);
        struct piece *rest = &landing->rest;
        if (LIKELY(rest->blocks == 1 && !rest->used && rest->bytes <= bytes &&
                   landing->copy == copy_blocks)) {
            copy_bytes((void *)rest->side[SIDE_RESULT].at, data, rest->bytes);
            data += rest->bytes;
            bytes -= rest->bytes;
            landing_finish(landing);
            continue;
        }
        /* The target has cut between elements, so any size that comes is right. */
        const struct piece piece = piece_take(rest, bytes, 1);
        landing->copy(piece.side[SIDE_RESULT], side_at(data, piece.bytes), piece.bytes,
                      piece.blocks);
        data += piece.bytes * piece.blocks;
        bytes -= piece.bytes * piece.blocks;
        if (!rest->blocks)
            landing_finish(landing);
    }
}

/* What is lent is one block of one get. */
static void land_tail(struct target *target, const struct message *message)
{
    struct item *first = ledger_first(target, LEDGER_LANDINGS);
    if (!first)
        return;
    struct landing *landing = OWNER(first, struct landing, item);
    const struct piece piece = piece_take(&landing->rest, message->tail_bytes, 1);
    if (!tail_copy(message, (void *)piece.side[SIDE_RESULT].at, piece.bytes))
        fault_raise(target,
                    (struct fault){ORIEL_ERR_TRANSPORT, target->rank, -1, .ticket = first->ticket});
    else
        race_sample(target, &piece, false);
    if (!landing->rest.blocks)
        landing_finish(landing);
}

static void acknowledge(struct target *target, uint16_t served)
{
    uint32_t count = (uint16_t)(served - target->acked);
    if (UNLIKELY(count > target->shipped - target->acked))
        return;
    for (target->acked += count; count; count--) {
        struct receipt *first = OWNER(ledger_first(target, LEDGER_RECEIPTS), struct receipt, item);
        target->owed -= first->charge;
        target->load -= first->load;
        item_close(&first->item);
    }
    target->lags &= target->load > LOAD_MOST;
}

static void take_fault(struct target *target, const struct fault_note *note)
{
    struct item *first = ledger_first(target, note->unfetched ? LEDGER_LANDINGS : LEDGER_RECEIPTS);
    if (!first || !note->status)
        return;
    if (note->status == ORIEL_ERR_PEER_FAILED)
        target->lost_to = note->culprit < INT_MAX ? note->culprit + 1 : 0;
    fault_raise(target, (struct fault){(oriel_status_t)note->status, target->rank, note->culprit,
                                       first->ticket, note->address, !note->unfetched});
    /* A record is refused as a whole, but a listed one block by block. */
    skip(target, note->unfetched);
}

static void take_key_note(struct target *target, const struct message *message)
{
    const struct key_note *note = (const struct key_note *)message->body;
    const bool rdma = target->hub->paths & ORIEL_PATH_RDMA;
    if (message->header->flags == REPLY_REVOKE) {
        key_forget(target, note->start);
    } else if (message->header->flags == REPLY_KEY &&
               rdma == (message->body_bytes > sizeof *note)) {
        key_learn(target, (struct range){note->start, note->size}, note->address,
                  rdma ? note + 1 : NULL);
        view_open(target, note->control);
    }
}

bool reply_take(struct target *target, const struct message *message)
{
    const uint8_t kind = message->header->flags;
    acknowledge(target, message->header->fence);
    if (LIKELY(kind == REPLY_DATA)) {
        land(target, message->body, message->body_bytes);
        if (message->tail_bytes)
            land_tail(target, message);
    } else if (kind == REPLY_REFUSED) {
        target->refused = true;
    } else if (kind == REPLY_FAULT && message->body_bytes == sizeof(struct fault_note)) {
        take_fault(target, (const struct fault_note *)message->body);
    } else if (message->body_bytes >= sizeof(struct key_note)) {
        take_key_note(target, message);
    }
    if (UNLIKELY(target->race.bytes))
        race_note_answer(target);
    habit_note_reply(&target->habit);
    target_stir(target);
    return true;
}
