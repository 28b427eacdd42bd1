/* SPDX-License-Identifier: BSD-3-Clause */
/* Starting and stopping UCX. */
#include "net/ucx.h"

#include <sched.h>
#include <unistd.h>

struct worker worker;
struct ucx ucx;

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

static uint64_t usable_cores(void)
{
    cpu_set_t cores;
    uint64_t bits = 0;
    if (sched_getaffinity(0, sizeof cores, &cores))
        return UINT64_MAX;
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        bits |= (uint64_t)(CPU_ISSET(core, &cores) != 0) << core % 64;
    return bits;
}

static oriel_status_t start(void)
{
    TRY(descriptors_check(32, "UCX"));
    TRY(context_make());
    TRY(fragments_start());
    TRY(make_worker());
    TRY(card_make());
    return thread_start();
}

oriel_status_t worker_start(const oriel_init_params_t *params)
{
    list_init(&worker.chores);
    worker.in_flight = 0;
    worker.process = getpid();
    worker.cores = usable_cores();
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
    if (ucx.into_fragments)
        ucp_dt_destroy(ucx.into_fragments);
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
