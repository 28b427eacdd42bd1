/* SPDX-License-Identifier: BSD-3-Clause */
/* Allgather and barrier on a port, by Bruck's algorithm: step k sends to the rank 2^k before. */
#include "net/port.h"

enum { STEP_BITS = 5 };

static int rank_at(const struct roster *roster, int64_t distance)
{
    return (int)((roster->rank + roster->size + distance) % roster->size);
}

static struct peer *peer_at(const struct roster *roster, int64_t distance)
{
    return peer_find(roster_id(roster, rank_at(roster, distance)));
}

oriel_status_t port_watch(struct port *port)
{
    static unsigned calls;
    const struct roster *roster = port->roster;
    if (watch_is_due(&calls))
        for (int64_t distance = 1; distance < roster->size; distance *= 2)
            for (int sign = -1; sign <= 1; sign += 2) {
                struct peer *peer = peer_at(roster, sign * distance);
                if (peer)
                    peer_watch_now(peer);
            }
    return roster_check(roster);
}

static struct letter *inbox_take(struct port *port, uint32_t tag, int source, size_t bytes)
{
    LIST_EACH (node, &port->inbox) {
        struct letter *letter = OWNER(node, struct letter, link);
        const struct header *header = letter->message.header;
        if (header->sequence == tag && header->source == (uint32_t)source &&
            letter->message.body_bytes == bytes) {
            list_remove(node);
            return letter;
        }
    }
    return NULL;
}

/*
 * UCX needs a descriptor for its first longer message within a host. If that were to say that
 * descriptors have run out, it could not leave; so an idle one goes first.
 */
static void finish_link(struct peer *peer)
{
    static const char filling[MESSAGE_BYTES];
    peer->is_linked = true;
    if (peer->by_memory)
        port_post(peer, &(struct header){.kind = KIND_RING}, filling, sizeof filling);
}

static oriel_status_t exchange(struct port *port, uint32_t tag, int64_t distance, const char *out,
                               char *in, size_t bytes)
{
    const struct roster *roster = port->roster;
    const struct header header = {.port = port_id_at(port, rank_at(roster, -distance)),
                                  .source = (uint32_t)roster->rank,
                                  .sequence = tag,
                                  .kind = KIND_COLLECTIVE};
    struct peer *receiver = peer_at(roster, -distance);
    struct letter *letter = NULL;
    unsigned spins = 0;
    if (!receiver)
        return port_desert(port);
    port_post(receiver, &header, out, bytes);
    if (!receiver->is_linked)
        finish_link(receiver);
    while (!(letter = inbox_take(port, tag, rank_at(roster, distance), bytes))) {
        TRY(port_watch(port));
        worker_wait(&spins);
    }
    if (bytes)
        memcpy(in, letter->message.body, bytes);
    letter_free(letter);
    /* The caller may go on to compute, and nobody else need drive this send. */
    while (receiver->posts) {
        TRY(port_watch(port));
        worker_wait(&spins);
    }
    return ORIEL_OK;
}

static void swap(char *a, char *b, size_t bytes)
{
    char spare[256];
    for (size_t done = 0; done < bytes; done += sizeof spare) {
        const size_t part = MIN(bytes - done, sizeof spare);
        memcpy(spare, a + done, part);
        memcpy(a + done, b + done, part);
        memcpy(b + done, spare, part);
    }
}

/* Moves the `front` bytes behind the `back` ones. That needs no memory, and so cannot fail. */
static void rotate(char *table, size_t front, size_t back)
{
    while (front && back) {
        const size_t placed = MIN(front, back);
        swap(table, table + front, placed);
        table += placed;
        *(front > back ? &front : &back) -= placed;
    }
}

oriel_status_t port_allgather(struct port *port, const void *mine, void *all, size_t bytes)
{
    const size_t size = (size_t)port->roster->size, rank = (size_t)port->roster->rank;
    uint32_t tag = ++port->collectives << STEP_BITS;
    oriel_status_t status = roster_check(port->roster);
    char *table = all;
    if (bytes)
        memmove(table, mine, bytes);
    for (size_t have = 1; have < size && status == ORIEL_OK; have *= 2)
        status = exchange(port, tag++, (int64_t)have, table, table + have * bytes,
                          MIN(have, size - have) * bytes);
    if (status == ORIEL_ERR_PEER_FAILED) {
        probe_muster(port);
        letters_discard(&port->inbox);
    }
    if (status == ORIEL_OK) /* the table starts with this rank */
        rotate(table, (size - rank) * bytes, rank * bytes);
    return status;
}

oriel_status_t port_barrier(struct port *port)
{
    char nothing = 0;
    return port_allgather(port, &nothing, &nothing, 0);
}
