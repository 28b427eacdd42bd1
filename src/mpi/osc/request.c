/* SPDX-License-Identifier: BSD-3-Clause */
/* Open MPI requests for the operations that did not finish at once. */
#include "osc.h"

#include "mpi/common/host.h"
#include "mpi/common/requests.h"

#include <ompi/request/request.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>

struct request {
    ompi_request_t super;
    struct pending pending;
    atomic_int owners; /* The program and the operation, which may end in either order. */
};

static void release(struct request *request)
{
    if (atomic_fetch_sub_explicit(&request->owners, 1, memory_order_acq_rel) > 1)
        return;
    OMPI_REQUEST_FINI(&request->super);
    OBJ_DESTRUCT(&request->super);
    free(request);
}

static int free_request(ompi_request_t **handle)
{
    release((struct request *)*handle);
    *handle = MPI_REQUEST_NULL;
    return OMPI_SUCCESS;
}

/* A one-sided operation is never cancelled; it completes. */
static int cancel_request(ompi_request_t *request, int flag)
{
    (void)request, (void)flag;
    return OMPI_SUCCESS;
}

int request_watch(oriel_request_t native, ompi_win_t *win, ompi_request_t **handle)
{
    struct request *request = malloc(sizeof *request);
    if (!request)
        return from_oriel(oriel_request_wait(&native));
    ompi_request_t *super = *handle = &request->super;
    OBJ_CONSTRUCT(super, ompi_request_t);
    OMPI_REQUEST_INIT(super, false)
    super->req_type = OMPI_REQUEST_WIN;
    super->req_state = OMPI_REQUEST_ACTIVE;
    super->req_status = ompi_status_empty;
    super->req_free = free_request;
    super->req_cancel = cancel_request;
    super->req_mpi_object.win = win;
    atomic_init(&request->owners, 2);
    request->pending.request = native;
    requests_watch(&request->pending);
    return MPI_SUCCESS;
}

void host_complete(struct pending *pending, int error)
{
    struct request *request = (void *)((char *)pending - offsetof(struct request, pending));
    if (error) {
        /* Open MPI frees a failed request and only then reads its window, which must outlive it. */
        ompi_win_t *win = request->super.req_mpi_object.win;
        OBJ_RETAIN(win);
        request->super.req_status.MPI_ERROR = explain(win->error_handler, error);
    }
    (void)ompi_request_complete(&request->super, true);
    release(request);
}
