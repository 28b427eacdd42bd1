/* SPDX-License-Identifier: BSD-3-Clause */
/* Starting and stopping UCX. */
#include "net/ucx.h"

struct worker worker;
struct ucx ucx;

bool names_rdma_transport(const char *text)
{
    return strstr(text, "rc_verbs/") || strstr(text, "rc_mlx5/") || strstr(text, "dc_mlx5/") ||
           strstr(text, "ugni_rdma/") || strstr(text, "srd/");
}

/* Only where the user has chosen no transports: UCX warns of settings that none of them reads. */
static ucs_status_t tune_shared_memory(ucp_config_t *config)
{
    static const char *const theirs[] = {"UCX_MM_SEG_SIZE", "UCX_POSIX_SEG_SIZE",
                                         "UCX_MM_RX_BUFS_GROW", "UCX_POSIX_RX_BUFS_GROW"};
    worker.local_piece = PIECE_LEAST;
    if (getenv("UCX_TLS"))
        return UCS_OK;
    /* System V segments are open to the user's group; POSIX ones are as fast. */
    ucs_status_t code = ucp_config_modify(config, "TLS", "^sysv");
    for (size_t i = 0; i < LENGTH(theirs); i++)
        if (getenv(theirs[i]))
            return code;
    /* Fewer buffers of twice the size move large data a quarter faster, in half the memory. */
    worker.local_piece = PIECE_LOCAL;
    if (code == UCS_OK)
        code = ucp_config_modify(config, "MM_SEG_SIZE", "17472");
    return code == UCS_OK ? ucp_config_modify(config, "MM_RX_BUFS_GROW", "128") : code;
}

static oriel_status_t make_context(void)
{
    const ucp_params_t params = {
        .field_mask = UCP_PARAM_FIELD_FEATURES,
        .features = UCP_FEATURE_AM | UCP_FEATURE_RMA | UCP_FEATURE_AMO32 | UCP_FEATURE_AMO64 |
                    UCP_FEATURE_WAKEUP,
    };
    ucp_config_t *config = NULL;
    ucs_status_t code = ucp_config_read(NULL, NULL, &config);
    if (code != UCS_OK)
        return UCX_FAIL("reading the UCX_ settings", code);
    code = tune_shared_memory(config);
    if (code == UCS_OK)
        code = ucp_init(&params, config, &ucx.context);
    ucp_config_release(config);
    return code == UCS_OK ? ORIEL_OK : UCX_FAIL("ucp_init", code);
}

static oriel_status_t find_rdma(void)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return OUT_OF_MEMORY("UCX's list of devices");
    ucp_context_print_info(ucx.context, stream);
    const bool complete = fclose(stream) == 0 && text;
    worker.has_rdma = complete && names_rdma_transport(text);
    free(text);
    return complete ? ORIEL_OK : OUT_OF_MEMORY("UCX's list of devices");
}

static oriel_status_t make_worker(void)
{
    const ucp_worker_params_t params = {
        .field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
        .thread_mode = UCS_THREAD_MODE_SERIALIZED,
    };
    const ucp_am_handler_param_t handler = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_CB |
                      UCP_AM_HANDLER_PARAM_FIELD_FLAGS,
        .id = AM_ID,
        .cb = port_receive,
        .flags = UCP_AM_FLAG_WHOLE_MSG,
    };
    ucs_status_t code = ucp_worker_create(ucx.context, &params, &ucx.worker);
    if (code != UCS_OK)
        return UCX_FAIL("ucp_worker_create", code);
    code = ucp_worker_set_am_recv_handler(ucx.worker, &handler);
    if (code != UCS_OK)
        return UCX_FAIL("ucp_worker_set_am_recv_handler", code);
    code = ucp_worker_get_efd(ucx.worker, &ucx.events);
    return code == UCS_OK ? ORIEL_OK : UCX_FAIL("ucp_worker_get_efd", code);
}

static oriel_status_t start(void)
{
    TRY(descriptors_check(32, "UCX"));
    TRY(make_context());
    TRY(find_rdma());
    TRY(make_worker());
    TRY(card_make());
    return thread_start();
}

oriel_status_t worker_start(const oriel_init_params_t *params)
{
    list_init(&worker.chores);
    worker.in_flight = 0;
    worker.host_progress = params->host_progress;
    worker.host_context = params->host_context;
    oriel_status_t status = start();
    if (status == ORIEL_OK)
        atomic_store_explicit(&worker.running, true, memory_order_release);
    else
        worker_stop();
    return status;
}

void worker_stop(void)
{
    thread_stop();
    worker_enter();
    atomic_store_explicit(&worker.running, false, memory_order_relaxed); /* read when owned */
    if (ucx.worker)
        ucp_worker_destroy(ucx.worker); /* and with it the endpoints, without a handshake */
    if (ucx.context)
        ucp_cleanup(ucx.context);
    ucx = (struct ucx){0};
    ports_release();
    rings_release();
    peers_release();
    worker_release();
}

void ucx_completed(void *request, ucs_status_t code, void *completion)
{
    struct completion *ended = completion;
    worker.in_flight--;
    if (UNLIKELY(code != UCS_OK))
        peer_fail(ended->peer, ucs_status_string(code));
    ucp_request_free(request);
    ended->done(ended);
}
