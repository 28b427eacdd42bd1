/* SPDX-License-Identifier: BSD-3-Clause */
/* What the files of net/ share, and no other folder sees. */
#ifndef ORIEL_NET_UCX_H
#define ORIEL_NET_UCX_H

#include "net/port.h"

#include <stdio.h>
#include <ucp/api/ucp.h>

enum { AM_ID = 0 };

struct ucx {
    ucp_context_h context;
    ucp_worker_h worker;
    ucp_datatype_t into_fragments;       /* a buffer of this type is a `struct completion` */
    int events;                          /* readable when the armed worker has work */
    size_t local_fragment, tcp_fragment; /* what shared memory and TCP carry at once */
};

extern INTERNAL struct ucx ucx;

#define UCX_FAIL(call, code)                                                                       \
    FAIL((code) == UCS_ERR_NO_MEMORY ? ORIEL_ERR_NO_MEMORY : ORIEL_ERR_TRANSPORT, "%s: %s", call,  \
         ucs_status_string(code))

void ucx_completed(void *request, ucs_status_t code, void *completion);

static inline ucp_request_param_t ucx_param(struct completion *completion)
{
    return (ucp_request_param_t){
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
        .cb.send = ucx_completed,
        .user_data = completion,
    };
}

/* Whether the operation is still going on. An error fails the peer. */
static inline bool ucx_pending(ucs_status_ptr_t request, struct peer *peer,
                               struct completion *completion)
{
    if (LIKELY(!request))
        return false;
    if (UCS_PTR_IS_ERR(request)) {
        peer_fail(peer, ucs_status_string(UCS_PTR_STATUS(request)));
        return false;
    }
    completion->peer = peer;
    worker.in_flight++;
    return true;
}

/* context.c */
oriel_status_t context_make(void);
/* Whether a text that UCX prints about its resources names a transport that does RDMA. */
bool names_rdma_transport(const char *text);
/* What one of UCX's printers writes, for the caller to free; NULL if memory has run out. */
char *ucx_describe(void (*print)(void *object, FILE *stream), void *object);

ucs_status_t port_receive(void *unused, const void *header, size_t header_bytes, void *data,
                          size_t data_bytes, const ucp_am_recv_param_t *param);
unsigned port_deliver_postponed(void);
void port_announce_failures(void);
void ports_release(void);
void peers_release(void);
struct peer *peer_known(uint64_t id); /* NULL if it has no record yet */
void peer_cut_off(struct peer *peer, const char *cause);
/* Whether its endpoint handles errors, as it must for that. */
bool peer_is_watched(const struct peer *peer);

void port_deliver(const struct message *message);

/* doze.c. Each gives true if its time ran out, and may return at once. */
bool doze_for_message(void);
bool doze_for_bell(struct bell *bell, unsigned goal); /* needs no ownership */
void doze_interrupt(void);                            /* for a contender */

/* roster.c */
/* Takes another rank's word that this member has failed. Any other number is ignored. */
void roster_note_loss(const struct roster *roster, int rank);
int roster_first_lost(const struct roster *roster); /* one that has failed here, if any; or -1 */

/* fragment.c */
/* Copies into shared memory that `reader` has used before. */
void fragment_fill(struct peer *reader, char *fragment, const char *data, size_t bytes);
oriel_status_t fragments_start(void);

/* ring.c */
enum { RING_MESSAGE_MOST = 3072 }; /* in the ring itself */
/* For up to PIECE_LOCAL bytes. False if UCX must carry the message. */
bool ring_send(struct peer *peer, const struct header *header, size_t head_bytes, const void *tail,
               size_t tail_bytes);
void ring_accept(const struct message *message);
/* Delivers up to `most` messages from each ring, and returns how many in all. */
unsigned rings_poll(unsigned most);
/* Whether a message comes within that time. It is left for the next poll. */
bool rings_await(uint64_t most_ns);
/* Has writers wake the worker from now on. False if a message is there already. */
bool rings_arm(void);
/* For worker_note_poll(): see peer_is_absent(). */
void rings_note_poll(uint64_t now);
/* On return, the peer reaches this process's memory no more, though it may still be alive. */
void rings_cut_off(const struct peer *peer);
void rings_release(void);

/* reference.c */
/* False if UCX must carry the message. Otherwise the tail is in use until `completion` is done. */
bool reference_send(struct peer *peer, const struct header *header, size_t head_bytes,
                    const void *tail, size_t tail_bytes, struct completion *completion);
extern INTERNAL const struct reader nobody; /* owns tails that could not be fetched */

/* Makes `events` readable. Needs no ownership. */
void worker_signal(void);

oriel_status_t thread_start(void);
void thread_stop(void);
/* For worker_note_poll(): puts off the thread's next look. */
void thread_postpone(uint64_t now);

#endif
