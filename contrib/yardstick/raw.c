/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The floor for a step that is one round trip: 8-byte active messages between ranks 0 and 1, on a
 * UCP worker with default settings. It runs between a cell's rounds, so both see the same machine.
 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <ucp/api/ucp.h>

enum { ADDRESS_MOST = 1 << 14, WARM_UP = 100 };

static ucp_worker_h worker;
static ucp_ep_h other;
static int rank;
static uint64_t sent, received;

static void must(ucs_status_t status)
{
    if (status == UCS_OK)
        return;
    (void)fprintf(stderr, "yardstick: raw UCP: %s\n", ucs_status_string(status));
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static ucs_status_t receive(void *unused, const void *header, size_t header_bytes, void *data,
                            size_t bytes, const ucp_am_recv_param_t *param)
{
    (void)unused, (void)header, (void)header_bytes, (void)bytes, (void)param;
    memcpy(&received, data, sizeof received);
    return UCS_OK;
}

static void send_next(void)
{
    sent++;
    ucs_status_ptr_t request =
        ucp_am_send_nbx(other, 0, NULL, 0, &sent, sizeof sent, &(ucp_request_param_t){0});
    ucs_status_t status = UCS_PTR_RAW_STATUS(request);
    if (UCS_PTR_IS_PTR(request)) {
        while ((status = ucp_request_check_status(request)) == UCS_INPROGRESS)
            ucp_worker_progress(worker);
        ucp_request_free(request);
    }
    must(status);
}

static void ping_pong(long n)
{
    while (n--) {
        const uint64_t awaited = sent + 1;
        if (rank == 0)
            send_next();
        while (received < awaited)
            ucp_worker_progress(worker);
        if (rank == 1)
            send_next();
    }
}

static void connect_ranks(void)
{
    static char theirs[ADDRESS_MOST];
    const ucp_params_t features = {.field_mask = UCP_PARAM_FIELD_FEATURES,
                                   .features = UCP_FEATURE_AM};
    const ucp_am_handler_param_t handler = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_CB, .cb = receive};
    const ucp_ep_params_t endpoint = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                                      .address = (const ucp_address_t *)theirs};
    ucp_worker_attr_t mine = {.field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS};
    ucp_context_h context;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    must(ucp_init(&features, NULL, &context));
    must(ucp_worker_create(context, &(ucp_worker_params_t){0}, &worker));
    must(ucp_worker_set_am_recv_handler(worker, &handler));
    must(ucp_worker_query(worker, &mine));
    MPI_Sendrecv(mine.address, (int)mine.address_length, MPI_BYTE, !rank, 0, theirs, ADDRESS_MOST,
                 MPI_BYTE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    ucp_worker_release_address(worker, mine.address);
    must(ucp_ep_create(worker, &endpoint, &other));
}

double raw_round_trip(long n);
double raw_round_trip(long n)
{
    if (!worker)
        connect_ranks();
    ping_pong(WARM_UP);
    const double start = MPI_Wtime();
    ping_pong(n);
    return 1e6 * (MPI_Wtime() - start) / (double)n;
}
