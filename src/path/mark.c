/* SPDX-License-Identifier: BSD-3-Clause */
/* Peer marks: the peer completes what it has started towards this rank, and says so. */
#include "path/message.h"

static void note_post(struct target *peer, uint8_t kind, struct mark_note note)
{
    const struct header header = header_to(peer, kind);
    port_post(peer->peer, &header, &note, sizeof note);
}

oriel_status_t mark_ask(struct target *peer)
{
    TRY(target_check(peer));
    struct item *mark = pool_get(&records);
    if (!mark)
        return OUT_OF_MEMORY("a mark");
    ledger_add(peer, LEDGER_MARKS, mark);
    note_post(peer, KIND_MARK, (struct mark_note){.ticket = mark->ticket});
    target_stir(peer); /* a batch of its that waits here may settle the mark */
    return ORIEL_OK;
}

void marks_close(struct target *peer, uint64_t ticket)
{
    while (!target_reached(peer, SCOPE_MARKS, ticket))
        pool_put(&records, list_take(&peer->ledgers[LEDGER_MARKS]));
    target_stir(peer);
}

static void answer(struct target *peer, const struct errand *errand)
{
    const struct fault *fault = &errand->request.fault;
    note_post(
        peer, KIND_MARKED,
        (struct mark_note){errand->value, fault->address, fault->culprit, (uint8_t)fault->status});
}

/* A later mark covers all that an earlier one does, so answers may come in any order. */
static void take_answer(struct target *peer, const struct mark_note *note)
{
    struct hub *hub = peer->hub;
    if (note->status)
        LIST_EACH (node, &hub->requests) {
            struct oriel_request *request = OWNER(node, struct oriel_request, link);
            if (request->target == peer && request->scope == SCOPE_MARKS &&
                !target_reached(peer, SCOPE_MARKS, request->ticket))
                request->fault = (struct fault){(oriel_status_t)note->status, hub->rank,
                                                note->culprit, .address = note->address};
        }
    marks_close(peer, note->ticket);
}

void mark_receive(struct target *peer, const struct message *message)
{
    const struct mark_note *note = (const struct mark_note *)message->body;
    if (message->body_bytes != sizeof *note)
        return;
    if (message->header->kind == KIND_MARKED)
        take_answer(peer, note);
    else if (errand_start(peer, SCOPE_REMOTE,
                          (struct errand){.run = answer, .value = note->ticket}))
        peer_give_up(peer->peer, "there was no memory here for its mark");
}
