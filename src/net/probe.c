/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Probes: "are you there, and have you entered this collective?" They find links that are cut, and
 * let the survivors of a failure meet, which the steps of a collective no longer do. They also name
 * the lost member, since only one rank may know of it.
 */
#include "net/ucx.h"

enum { WATCH_GAP_MOST_NS = 500000000, MUSTER_PERIOD_NS = 5000000 };
#define NO_PORT UINT32_MAX

/* The header has the asked port, the asked rank and the collective's number, in both directions. */
struct WIRE probe {
    uint64_t sender;
    uint32_t asking_port;
    int32_t lost; /* a rank, or -1 */
};

enum { ECHO_FAREWELL = 2 }; /* as its flags, which otherwise tell whether the rank has entered */

static unsigned musters; /* that this process is in */

static void probe_send(struct peer *peer, struct header header, uint32_t asking_port, int lost)
{
    const struct probe probe = {own_card->id, asking_port, lost};
    port_post(peer, &header, &probe, sizeof probe);
}

/* It takes no memory of Oriel's, and no failed peer may be sent anything through a port. */
void peer_give_up(struct peer *peer, const char *cause)
{
    static struct WIRE {
        struct header header;
        struct probe probe;
    } farewell = {{.kind = KIND_ECHO, .flags = ECHO_FAREWELL}, {0, NO_PORT, -1}};
    const bool is_news = !peer_failed(peer) && peer->id != own_card->id && peer_connect(peer);
    peer_fail(peer, cause);
    if (!is_news)
        return;
    farewell.probe.sender = own_card->id;
    ucs_status_ptr_t request =
        ucp_am_send_nbx(peer->ep, AM_ID, NULL, 0, &farewell, sizeof farewell,
                        &(ucp_request_param_t){.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                               .flags = UCP_AM_SEND_FLAG_EAGER});
    if (UCS_PTR_IS_PTR(request)) /* an error changes nothing: the peer has failed */
        ucp_request_free(request);
}

void port_give_up(struct port *port, const char *cause)
{
    for (int rank = 0; rank < port->roster->size; rank++) {
        struct peer *peer = peer_find(roster_id(port->roster, rank));
        if (peer && rank != port->roster->rank)
            peer_give_up(peer, cause);
    }
}

oriel_status_t port_desert(struct port *port)
{
    port_give_up(port, "there was no memory here for a collective call");
    return OUT_OF_MEMORY("a collective call");
}

/* UCX must stop reading the buffers of failed operations, and allows no close in a handler. */
static bool hang_up(struct chore *chore)
{
    struct peer *peer = OWNER(chore, struct peer, hang_up);
    if (peer->ep && peer_is_watched(peer))
        peer_cut_off(peer, NULL);
    return false;
}

static void take_farewell(struct peer *peer)
{
    peer_fail(peer, "it has given this rank up");
    peer->has_left = true;
    peer->hang_up.run = hang_up;
    chore_schedule(&peer->hang_up);
}

void probe_receive(const struct message *message)
{
    const struct probe *probe = (const struct probe *)message->body;
    struct peer *peer = message->body_bytes == sizeof *probe ? peer_find(probe->sender) : NULL;
    struct header header = *message->header;
    if (!peer)
        return;
    const bool is_other = peer->id != own_card->id;
    if (header.kind == KIND_PROBE) {
        const struct port *asked = port_find(header.port);
        if (asked && is_other)
            roster_note_loss(asked->roster, probe->lost);
        header.kind = KIND_ECHO;
        /*
         * A death can fail a collective on some ranks only, and they then make different calls.
         * So a team does not wait for a rank that is waiting elsewhere; a window's memory must.
         */
        header.flags = !asked || is_at_least(asked->collectives, header.sequence) ||
                       (musters && !asked->arrived && !asked->deliver);
        probe_send(peer, header, probe->asking_port, -1);
        return;
    }
    if (header.flags == ECHO_FAREWELL && is_other)
        take_farewell(peer);
    peer->silence = 0;
    peer->probed = false;
    struct port *port = port_find(probe->asking_port);
    if (port && port->arrived && header.flags && header.sequence == port->collectives &&
        header.source < (uint32_t)port->roster->size)
        port->arrived[header.source] = true;
}

void peer_watch_now(struct peer *peer)
{
    /* A peer without a progress thread may be silent for as long as it computes. */
    if (!settings.link_timeout_ms || !peer_connect(peer) || peer->same_host ||
        !peer->card->has_thread)
        return;
    /* A long gap means that this process was not waiting, or was itself stopped. */
    const uint64_t now = clock_ns(), timeout = settings.link_timeout_ms * 1000000;
    const uint64_t gap = now - peer->watched_at;
    peer->silence += gap < WATCH_GAP_MOST_NS ? MIN(gap, timeout / 16) : 0;
    peer->watched_at = now;
    if (!peer->probed && peer->silence > timeout / 16) {
        peer->probed = true;
        peer->silence = 0;
        probe_send(peer, (struct header){.port = NO_PORT, .kind = KIND_PROBE}, NO_PORT, -1);
    } else if (peer->silence > timeout) {
        peer_cut_off(peer, "it has not answered within ORIEL_LINK_TIMEOUT");
    }
}

/* Returns how many survivors have not yet said that they have entered the current collective. */
static int call_roll(struct port *port)
{
    const int lost = roster_first_lost(port->roster);
    int missing = 0;
    for (int rank = 0; rank < port->roster->size; rank++) {
        struct peer *peer = peer_find(roster_id(port->roster, rank));
        if (rank == port->roster->rank || port->arrived[rank] || !peer || peer_failed(peer))
            continue;
        missing++;
        peer_watch_now(peer);
        if (!peer->posts)
            probe_send(peer,
                       (struct header){.port = port_id_at(port, rank),
                                       .source = (uint32_t)rank,
                                       .sequence = port->collectives,
                                       .kind = KIND_PROBE},
                       port->id, lost);
    }
    return missing;
}

void probe_muster(struct port *port)
{
    port->arrived = malloc_vital((size_t)port->roster->size);
    if (!port->arrived)
        return;
    memset(port->arrived, 0, (size_t)port->roster->size);
    musters++;
    for (unsigned spins = 0; call_roll(port);)
        for (const uint64_t end = clock_ns() + MUSTER_PERIOD_NS; clock_ns() < end;)
            worker_wait(&spins);
    musters--;
    free(port->arrived);
    port->arrived = NULL;
}
