/* SPDX-License-Identifier: BSD-3-Clause */
#include "net/ucx.h"

#include <errno.h>
#include <search.h>
#include <sys/random.h>

struct card *own_card;
static void *peers; /* a tsearch tree, by id */

oriel_status_t card_make(void)
{
    ucp_address_t *address = NULL;
    size_t bytes = 0;
    uint64_t id = (uint64_t)boot.rank;
    if (settings.hosted && getrandom(&id, sizeof id, 0) != sizeof id)
        return FAIL(ORIEL_ERR_TRANSPORT, "getrandom: %s", strerror(errno));
    ucs_status_t code = ucp_worker_get_address(ucx.worker, &address, &bytes);
    if (code != UCS_OK)
        return UCX_FAIL("ucp_worker_get_address", code);
    own_card = malloc(sizeof *own_card + bytes);
    if (own_card) {
        *own_card = (struct card){id, boot_host_id(), (uint32_t)(sizeof *own_card + bytes),
                                  (uint32_t)(settings.progress != SETTING_OFF)};
        memcpy(own_card->address, address, bytes);
    }
    ucp_worker_release_address(ucx.worker, address);
    return own_card ? peer_introduce(own_card) : OUT_OF_MEMORY("the worker's address");
}

struct peer *peer_known(uint64_t id)
{
    struct peer **found = tfind(&id, &peers, by_key);
    return found ? *found : NULL;
}

struct peer *peer_find(uint64_t id)
{
    struct peer *peer = peer_known(id);
    if (peer || (!settings.hosted && id >= (uint64_t)boot.size))
        return peer;
    peer = malloc_vital(sizeof *peer);
    if (!peer)
        return NULL;
    *peer =
        (struct peer){.id = id, .stride = PIECE_LEAST, .piece = PIECE_LEAST, .tail = PIECE_LEAST};
    if (tsearch(peer, &peers, by_key) || (reserve_release() && tsearch(peer, &peers, by_key)))
        return peer;
    free(peer);
    return NULL;
}

oriel_status_t peer_introduce(const struct card *card)
{
    struct peer *peer = peer_find(card->id);
    if (peer && !peer->card && (peer->card = malloc(card->bytes)))
        memcpy(peer->card, card, card->bytes);
    return peer && peer->card ? ORIEL_OK : OUT_OF_MEMORY("a peer's address");
}

static void peer_destroy(void *peer)
{
    list_remove(&((struct peer *)peer)->hang_up.link);
    free(((struct peer *)peer)->card);
    free(peer);
}

void peers_release(void)
{
    tdestroy(peers, peer_destroy);
    free(own_card);
    peers = own_card = NULL;
    atomic_store_explicit(&boot.failures, 0, memory_order_relaxed);
}

void peer_fail(struct peer *peer, const char *cause)
{
    if (peer->cause)
        return;
    peer->cause = cause;
    rings_cut_off(peer);
    atomic_store_explicit(&peer->failed, true, memory_order_relaxed);
    atomic_fetch_add_explicit(&boot.failures, 1, memory_order_release);
}

/* Should the link come back, UCX would write the peer's old puts into memory long since freed. */
void peer_cut_off(struct peer *peer, const char *cause)
{
    const ucp_request_param_t param = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                       .flags = UCP_EP_CLOSE_FLAG_FORCE};
    struct ucp_ep *ep = peer->ep;
    peer_fail(peer, cause);
    peer->ep = NULL;
    ucs_status_ptr_t request = ucp_ep_close_nbx(ep, &param);
    if (UCS_PTR_IS_PTR(request)) /* an error changes nothing: the peer has failed */
        ucp_request_free(request);
}

oriel_status_t peer_error(const struct peer *peer, int rank)
{
    const bool by_network = peer && atomic_load_explicit(&peer->failed, memory_order_acquire);
    return FAIL(ORIEL_ERR_PEER_FAILED, "rank %d has failed: %s", rank,
                by_network                   ? peer->cause
                : peer && !peer_failed(peer) ? "another rank has lost it"
                                             : "its process has ended");
}

static void on_endpoint_error(void *peer, ucp_ep_h ep, ucs_status_t code)
{
    (void)ep;
    peer_fail(peer, ucs_status_string(code));
}

/* A line is like "lane[0]:  2:tcp/eth0.0 md[1] -> md[1]/tcp/sysdev[255] rma_bw#0 am am_bw#0". */
static void read_lane(struct peer *peer, const char *line)
{
    char name[sizeof peer->transport];
    const char *roles = strstr(line, "->");
    if (!roles || sscanf(line, "# lane[%*[0-9]]: %*[0-9]:%63s", name) != 1)
        return;
    const bool rdma = names_rdma_transport(name);
    peer->device_atomics |= rdma && strstr(roles, " amo#");
    const char *am = strstr(roles, " am");
    while (am && am[3] != ' ' && am[3] != '\0')
        am = strstr(am + 1, " am");
    if (!am)
        return;
    char *path_index = strrchr(name, '.');
    if (path_index)
        *path_index = '\0';
    memcpy(peer->transport, name, sizeof name);
    peer->rdma = rdma;
    peer->by_memory = peer->same_host && strstr(name, "/memory") && peer->id != own_card->id;
    peer->by_tcp = strncmp(name, "tcp/", 4) == 0;
    peer->tail = peer->by_memory ? ucx.local_fragment
                 : peer->by_tcp  ? ucx.tcp_fragment
                                 : PIECE_LEAST;
    peer->piece = MIN(peer->tail, PIECE_MOST);
    peer->stride = peer->by_memory ? STRIDE_LOCAL : peer->piece;
}

static void print_endpoint(void *ep, FILE *stream)
{
    ucp_ep_print_info(ep, stream);
}

/* UCX 1.13 tells the transports of an endpoint only in this text. */
static void read_lanes(struct peer *peer)
{
    char *text = ucx_describe(print_endpoint, peer->ep), *rest = NULL;
    if (!text)
        return; /* the defaults are right, if slower, on any transport */
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        read_lane(peer, line);
    free(text);
}

/*
 * Shared memory has no error mode: asking for one moves local traffic to the network. That is the
 * price of surviving a death, since a rank killed in mid-send blocks UCX's queue for good.
 */
bool peer_is_watched(const struct peer *peer)
{
    return !peer->same_host || (boot.recoverable && peer->id != own_card->id);
}

static ucp_ep_h endpoint_new(struct peer *peer, bool watched)
{
    const ucp_ep_params_t params = {
        .field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                      UCP_EP_PARAM_FIELD_ERR_HANDLER,
        .address = (const ucp_address_t *)peer->card->address,
        .err_mode = watched ? UCP_ERR_HANDLING_MODE_PEER : UCP_ERR_HANDLING_MODE_NONE,
        .err_handler = {on_endpoint_error, peer},
    };
    ucp_ep_h ep = NULL;
    const ucs_status_t code = ucp_ep_create(ucx.worker, &params, &ep);
    if (code == UCS_OK)
        return ep;
    peer_fail(peer, ucs_status_string(code));
    return NULL;
}

bool peer_connect_now(struct peer *peer)
{
    size_t bytes = 0;
    if (peer_failed(peer))
        return false;
    if (!peer->card && (settings.hosted || boot_lookup((int)peer->id, CARD_KEY,
                                                       (void **)&peer->card, &bytes) != ORIEL_OK)) {
        peer_fail(peer, "its address cannot be looked up");
        return false;
    }
    peer->same_host = peer->card->host == own_card->host;
    peer->ep = endpoint_new(peer, peer_is_watched(peer));
    if (peer->ep)
        read_lanes(peer);
    return peer->ep;
}

/* Newer versions of UCX have no atomics on an endpoint that handles errors. */
struct ucp_ep *peer_atomics_ep(struct peer *peer)
{
    if (!peer->atomics_ep && peer_connect(peer))
        peer->atomics_ep = peer_is_watched(peer) ? endpoint_new(peer, false) : peer->ep;
    return peer->atomics_ep;
}
