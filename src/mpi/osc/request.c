/* SPDX-License-Identifier: BSD-3-Clause */
/* Open MPI requests for the operations that did not finish at once. */
#include "osc.h"

#include "mpi/common/host.h"
#include "mpi/common/requests.h"

#include <ompi/request/request.h>
#include <stddef.h>

struct request {
    struct pending pending;
    ompi_request_t super;
};

static void release(struct request *request)
{
    if (!pending_leave(&request->pending))
        return;
    OMPI_REQUEST_FINI(&request->super);
    OBJ_DESTRUCT(&request->super);
    pending_free(&request->pending);
}

static int free_request(ompi_request_t **handle)
{
    release((void *)((char *)*handle - offsetof(struct request, super)));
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
    struct request *request = (struct request *)pending_make(sizeof *request, native);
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
    requests_watch(&request->pending);
    return MPI_SUCCESS;
}

void host_complete(struct pending *pending, int error)
{
    struct request *request = (struct request *)pending;
    if (error) {
        /* Open MPI frees a failed request and only then reads its window, which must outlive it. */
        ompi_win_t *win = request->super.req_mpi_object.win;
        OBJ_RETAIN(win);
        request->super.req_status.MPI_ERROR = explain(win->error_handler, error);
    }
    (void)ompi_request_complete(&request->super, true);
    release(request);
}
