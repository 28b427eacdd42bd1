/* SPDX-License-Identifier: BSD-3-Clause */
/* MPICH requests for the request forms: generalized ones, with MPICH's extension for polling. */
#include "mpi/common/host.h"
#include "mpi/common/requests.h"
#include "pmpi.h"

struct request {
    struct pending pending;
    MPI_Request handle;
    int code;
};

MPI_Request completed_request = MPI_REQUEST_NULL;

/* MPICH answers every send to the null process with one permanent request. */
int request_find_completed(MPI_Comm comm)
{
    MPI_Request sends[2];
    for (size_t i = 0; i < COUNT_OF(sends); i++) {
        int error = from_host(PMPI_Isend(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, comm, &sends[i]));
        if (error)
            return error;
    }
    if (sends[0] != sends[1])
        return refuse(MPI_ERR_OTHER, "this MPICH has no permanent completed request");
    completed_request = sends[0];
    return MPI_SUCCESS;
}

static int release(void *state)
{
    if (pending_leave(state))
        pending_free(state);
    return MPI_SUCCESS;
}

void host_complete(struct pending *pending, int error)
{
    struct request *request = (struct request *)pending;
    request->code = error ? error_code(error, "MPI_Wait") : MPI_SUCCESS;
    (void)PMPI_Grequest_complete(request->handle); /* It fails only on a bad handle. */
    (void)release(request);
}

static int query(void *state, MPI_Status *status)
{
    const struct request *request = state;
    *status = (MPI_Status){
        .MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG, .MPI_ERROR = request->code};
    return request->code;
}

/* A one-sided operation is never cancelled; it completes. */
static int cancel(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

int request_make_endless(MPI_Request *request)
{
    return from_host(PMPI_Grequest_start(query, release, cancel, NULL, request));
}

/* MPICH makes no progress of its own while it spins on this. */
static int poll_once(void *state, MPI_Status *status)
{
    enum { POLLS_PER_HOST_POLL = 16 };
    static _Thread_local unsigned polls;
    (void)state, (void)status;
    serve();
    if (!requests_poll() && ++polls % POLLS_PER_HOST_POLL == 0)
        host_progress(NULL);
    return MPI_SUCCESS;
}

static int wait_for_all(int count, void **states, double timeout, MPI_Status *status)
{
    (void)timeout;
    for (int i = 0; i < count; i++) {
        struct request *request = states[i];
        while (atomic_load_explicit(&request->pending.owners, memory_order_acquire) > 1)
            (void)poll_once(request, status);
    }
    return MPI_SUCCESS;
}

int request_watch(oriel_request_t native, MPI_Request *handle)
{
    struct request *request = (struct request *)pending_make(sizeof *request, native);
    if (!request)
        return from_oriel(oriel_request_wait(&native));
    int error = from_host(
        PMPIX_Grequest_start(query, release, cancel, poll_once, wait_for_all, request, handle));
    if (error) {
        pending_free(&request->pending);
        (void)oriel_request_free(&native);
        return error;
    }
    request->handle = *handle;
    requests_watch(&request->pending);
    return MPI_SUCCESS;
}

/* These are the completion calls in which MPICH does not poll a generalized request. */
#define POLLING_FIRST(name, parameters, arguments)                                                 \
    ENTRY(name, UNWRAP parameters)                                                                 \
    {                                                                                              \
        (void)oriel_progress();                                                                    \
        (void)requests_poll();                                                                     \
        return HOST(PMPI_##name) arguments;                                                        \
    }
#define UNWRAP(...) __VA_ARGS__

POLLING_FIRST(Request_get_status, (MPI_Request request, int *flag, MPI_Status *status),
              (request, flag, status))
#if MPICH_NUMVERSION >= 50000000
POLLING_FIRST(Request_get_status_all,
              (int count, const MPI_Request requests[], int *flag, MPI_Status *statuses),
              (count, requests, flag, statuses))
POLLING_FIRST(Request_get_status_any,
              (int count, const MPI_Request requests[], int *index, int *flag, MPI_Status *status),
              (count, requests, index, flag, status))
POLLING_FIRST(Request_get_status_some,
              (int count, const MPI_Request requests[], int *done, int indices[],
               MPI_Status *statuses),
              (count, requests, done, indices, statuses))
#endif
