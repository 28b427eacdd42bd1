/* SPDX-License-Identifier: BSD-3-Clause */
#include "net/ucx.h"

/* An id is a slot and the slot's generation, so that a stale message finds no port. */
enum { SLOT_BITS = 20, SLOTS_MOST = 1 << SLOT_BITS };

static struct slot {
    struct port *port;
    uint32_t id, next_free;
} * slots;
static uint32_t slot_count, slot_capacity, first_free; /* first_free is slot_count if none is */
static unsigned failures_announced;

/* UCX's loopback delivers inside the send call; such messages wait here for the next poll. */
static struct list postponed = {&postponed, &postponed};
static bool sending;

static bool slots_grow(void)
{
    if (slot_count == slot_capacity) {
        const uint32_t capacity = MAX(2 * slot_capacity, 16);
        struct slot *grown =
            capacity <= SLOTS_MOST ? realloc(slots, capacity * sizeof *slots) : NULL;
        if (!grown)
            return false;
        slots = grown;
        slot_capacity = capacity;
    }
    slots[slot_count] = (struct slot){.id = slot_count, .next_free = slot_count + 1};
    slot_count++;
    return true;
}

oriel_status_t port_open(struct port *port, struct roster *roster)
{
    if (first_free == slot_count && !slots_grow())
        return OUT_OF_MEMORY("another window or team");
    struct slot *slot = &slots[first_free];
    first_free = slot->next_free;
    slot->port = port;
    port->id = slot->id;
    port->roster = roster;
    roster->users++;
    list_init(&port->inbox);
    return ORIEL_OK;
}

void port_close(struct port *port)
{
    if (!port->roster)
        return;
    const uint32_t index = port->id % SLOTS_MOST;
    slots[index] = (struct slot){.id = port->id + SLOTS_MOST, .next_free = first_free};
    first_free = index;
    letters_discard(&port->inbox);
    roster_release(port->roster);
    free(port->remote_ids);
    port->roster = NULL;
}

struct port *port_find(uint32_t id)
{
    const uint32_t index = id % SLOTS_MOST;
    return index < slot_count && slots[index].id == id ? slots[index].port : NULL;
}

oriel_status_t port_link(struct port *port, int rank, uint32_t id)
{
    if (id == port_id_at(port, rank))
        return ORIEL_OK;
    if (!port->remote_ids) {
        port->remote_ids = malloc((size_t)port->roster->size * sizeof id);
        if (!port->remote_ids)
            return OUT_OF_MEMORY("a table of ranks");
        for (int i = 0; i < port->roster->size; i++)
            port->remote_ids[i] = port->id;
    }
    port->remote_ids[rank] = id;
    return ORIEL_OK;
}

void ports_release(void)
{
    letters_discard(&postponed);
    letters_release();
    free(slots);
    slots = NULL;
    slot_count = slot_capacity = first_free = failures_announced = 0;
}

void port_announce_failures(void)
{
    const unsigned failures = boot_failures();
    if (failures == failures_announced)
        return;
    failures_announced = failures;
    for (uint32_t i = 0; i < slot_count; i++)
        if (slots[i].port && slots[i].port->on_failure)
            slots[i].port->on_failure(slots[i].port);
}

void port_deliver(const struct message *message)
{
    const struct header *header = message->header;
    if (UNLIKELY(header->kind != KIND_COLLECTIVE && header->kind < KIND_OWNER)) {
        header->kind == KIND_RING ? ring_accept(message) : probe_receive(message);
        return;
    }
    struct port *port = port_find(header->port);
    if (UNLIKELY(!port || header->source >= (uint32_t)port->roster->size))
        return;
    if (header->kind == KIND_COLLECTIVE) {
        struct letter *letter =
            letter_keep(message, peer_find(roster_id(port->roster, (int)header->source)));
        if (letter)
            list_append(&port->inbox, &letter->link);
    } else if (port->deliver) {
        port->deliver(port, message);
    }
}

ucs_status_t port_receive(void *unused, const void *header, size_t header_bytes, void *data,
                          size_t data_bytes, const ucp_am_recv_param_t *param)
{
    (void)unused;
    const char *head = header_bytes ? header : data;
    const size_t head_bytes = header_bytes ? header_bytes : data_bytes;
    if (UNLIKELY(head_bytes < sizeof(struct header) ||
                 param->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV))
        return UCS_OK;
    const struct message message = {
        (const struct header *)head,        head + sizeof(struct header),  data,
        head_bytes - sizeof(struct header), header_bytes ? data_bytes : 0, NULL};
    if (LIKELY(!sending)) {
        rings_poll(UINT8_MAX); /* what was sent before need not be kept waiting, nor this for it */
        port_deliver(&message);
    } else {
        struct letter *letter = letter_keep(&message, peer_find(own_card->id));
        if (letter)
            list_append(&postponed, &letter->link);
    }
    return UCS_OK;
}

unsigned port_deliver_postponed(void)
{
    unsigned count = 0;
    for (struct list *node; (node = list_take(&postponed)); count++) {
        struct letter *letter = OWNER(node, struct letter, link);
        port_deliver(&letter->message);
        letter_free(letter);
    }
    return count;
}

static void send_completed(void *request, ucs_status_t code, void *completion)
{
    ((struct completion *)completion)->peer->backlog--;
    ucx_completed(request, code, completion);
}

INLINE bool send_by_ucx(struct peer *peer, const void *head, size_t head_bytes, const void *data,
                        size_t count, ucp_datatype_t datatype, struct completion *completion)
{
    ucp_request_param_t param = ucx_param(completion);
    param.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_DATATYPE;
    param.flags = UCP_AM_SEND_FLAG_EAGER;
    param.datatype = datatype;
    param.cb.send = send_completed;
    sending = true;
    ucs_status_ptr_t request =
        ucp_am_send_nbx(peer->ep, AM_ID, head, head_bytes, data, count, &param);
    sending = false;
    if (UNLIKELY(worker.thread_asleep) && !list_empty(&postponed))
        worker_wake_thread();
    const bool pends = ucx_pending(request, peer, completion);
    peer->backlog += pends;
    return pends;
}

bool port_send(struct peer *peer, const struct header *header, size_t body_bytes, const void *tail,
               size_t tail_bytes, struct completion *completion)
{
    if (UNLIKELY(peer_failed(peer) || !peer_connect(peer)))
        return false;
    const size_t head_bytes = sizeof *header + body_bytes;
    worker.sent_by_tcp = peer->by_tcp;
    if (peer->by_memory && head_bytes + tail_bytes <= PIECE_LOCAL && header->kind != KIND_RING &&
        ring_send(peer, header, head_bytes, tail, tail_bytes))
        return false;
    if (UNLIKELY(tail_bytes > peer->tail) &&
        reference_send(peer, header, head_bytes, tail, tail_bytes, completion))
        return true;
    const void *data = tail_bytes ? tail : header;
    size_t count = tail_bytes ? tail_bytes : head_bytes;
    ucp_datatype_t datatype = ucp_dt_make_contig(1);
    if (peer->by_memory && count > RING_MESSAGE_MOST) {
        *completion =
            (struct completion){completion->done, peer, data, (uint32_t)count, tail_bytes != 0};
        datatype = ucx.into_fragments;
        data = completion;
        count = 1;
    }
    return send_by_ucx(peer, tail_bytes ? header : NULL, tail_bytes ? head_bytes : 0, data, count,
                       datatype, completion);
}

bool port_send_parts(struct peer *peer, const struct iovec *parts, size_t count,
                     struct completion *completion)
{
    _Static_assert(sizeof *parts == sizeof(ucp_dt_iov_t) &&
                       offsetof(struct iovec, iov_len) == offsetof(ucp_dt_iov_t, length),
                   "UCP's list is the system's");
    worker.sent_by_tcp = peer->by_tcp;
    return !peer_failed(peer) &&
           send_by_ucx(peer, NULL, 0, parts, count, ucp_dt_make_iov(), completion);
}

static void post_done(struct completion *completion)
{
    completion->peer->posts--;
    free(completion);
}

void port_post(struct peer *peer, const struct header *header, const void *body, size_t body_bytes)
{
    struct post {
        struct completion completion;
        struct header header;
    } *post = malloc_vital(sizeof *post + body_bytes);
    if (!post) {
        peer_give_up(peer, "there was no memory here for a message to it");
        return;
    }
    *post = (struct post){{.done = post_done, .peer = peer}, *header};
    if (body_bytes)
        memcpy(post + 1, body, body_bytes);
    peer->posts++;
    if (!port_send(peer, &post->header, body_bytes, NULL, 0, &post->completion))
        post_done(&post->completion);
}
