/* SPDX-License-Identifier: BSD-3-Clause */
/* The requests that callers hold. */
#include "path/message.h"
#include "rma/epoch.h"

oriel_status_t request_for(struct hub *hub, struct target *target, enum scope scope,
                           oriel_request_t *request)
{
    if (settled_directly(hub, target, scope))
        return worker_nudge(NUDGE_LIGHT);
    worker_enter();
    struct oriel_request *made = pool_get(&records);
    const oriel_status_t status = !made                  ? OUT_OF_MEMORY("a request")
                                  : scope == SCOPE_MARKS ? mark_ask(target)
                                                         : ORIEL_OK;
    if (status == ORIEL_OK)
        request_start(*request = made, hub, target, scope);
    else if (made)
        pool_put(&records, made);
    return worker_leave_with(status);
}

static void release(oriel_request_t *request)
{
    list_remove(&(*request)->link);
    if ((*request)->hub)
        pool_put(&records, *request);
    else
        free(*request); /* the pool may be gone too */
    *request = NULL;
}

/* Gives up ownership of the worker. */
static oriel_status_t collect(oriel_request_t *request)
{
    const oriel_status_t status = request_finish(*request);
    release(request);
    return worker_leave_with(status);
}

oriel_status_t oriel_request_wait(oriel_request_t *request)
{
    REQUIRE(request);
    if (!*request)
        return worker_nudge(NUDGE_LIGHT);
    worker_enter();
    for (unsigned spins = 0; !request_done(*request);)
        worker_wait(&spins);
    TRY(collect(request));
    return worker_nudge(NUDGE_LIGHT);
}

static oriel_status_t look_at(oriel_request_t *request, int *done, bool drive)
{
    REQUIRE(request);
    REQUIRE(done);
    if (drive && *request)
        oriel_progress();
    if (drive)
        worker_nudge(*request ? NUDGE_HEAVY : NUDGE_LIGHT);
    *done = !*request;
    /* A host's progress engine may be called by this thread while it owns the worker. */
    if (*done || (!drive && !worker_try()))
        return ORIEL_OK;
    if (drive)
        worker_enter();
    *done = request_done(*request);
    return *done ? collect(request) : worker_leave_with(ORIEL_OK);
}

oriel_status_t oriel_request_test(oriel_request_t *request, int *done)
{
    return look_at(request, done, true);
}

oriel_status_t oriel_request_peek(oriel_request_t *request, int *done)
{
    return look_at(request, done, false);
}

oriel_status_t oriel_request_free(oriel_request_t *request)
{
    REQUIRE(request);
    if (!*request)
        return ORIEL_OK;
    worker_enter();
    release(request);
    return worker_leave_with(ORIEL_OK);
}
