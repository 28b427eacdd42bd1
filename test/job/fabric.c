/* SPDX-License-Identifier: BSD-3-Clause */
#include "fabric.h"

#include "support/ranks.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <ucp/api/ucp.h>

#define REAL(name)                                                                                 \
    ({                                                                                             \
        static __typeof__(name) *real;                                                             \
        real ? real : (real = dlsym(RTLD_NEXT, #name));                                            \
    })

enum kind { MESSAGE, ARRIVAL, PUT, GET, ATOMIC, FLUSH, ENDPOINT, KEY, KINDS };
enum { LONGEST_DELAY = 24, LONGEST_WAY = 200, BARE_MOST = 32, COPIED_MOST = 4096 };

typedef struct call {
    enum kind kind;
    ucp_ep_h ep;
    unsigned code; /* of a message or an atomic */
    const void *header;
    size_t header_bytes;
    void *buffer;
    size_t count;
    uint64_t address;
    ucp_rkey_h key;
    ucp_request_param_t param;
    bool held, copied;
    uint64_t due; /* in polls */
    struct call *next;
} call_t;

/* The library lets one thread at a time into UCP; only what the cases touch is atomic. */
static call_t *waiting;
static call_t *ending; /* whose request the library is about to free */
static ucp_am_handler_param_t handler;
static uint64_t polls, shuffle;
static atomic_bool holding, released;
static atomic_int held;
static atomic_long counts[KINDS];
static _Thread_local long own_polls;

__attribute__((constructor)) static void read_seed(void)
{
    const char *seed = getenv("TEST_SHUFFLE");
    shuffle = seed ? strtoull(seed, NULL, 10) : 0;
}

void fabric_hold(void)
{
    held = 0;
    released = false;
    holding = true;
}

void fabric_pass(void)
{
    holding = false;
}

bool fabric_sees_all(void)
{
    const char *paths = getenv("ORIEL_PATHS");
    return paths && !strstr(paths, "direct");
}

void fabric_catch(void)
{
    while (fabric_sees_all() && !held)
        oriel_progress();
    fabric_pass();
}

void fabric_release(void)
{
    released = true;
}

fabric_counts_t fabric_counts(void)
{
    return (fabric_counts_t){counts[MESSAGE], counts[PUT],      counts[GET], counts[ATOMIC],
                             counts[FLUSH],   counts[ENDPOINT], counts[KEY]};
}

static ucs_status_ptr_t pass_on(const call_t *c, const ucp_request_param_t *param)
{
    switch (c->kind) {
    case MESSAGE:
        return REAL(ucp_am_send_nbx)(c->ep, c->code, c->header, c->header_bytes, c->buffer,
                                     c->count, param);
    case ARRIVAL:
        return UCS_STATUS_PTR(handler.cb(handler.arg, c->header, c->header_bytes, c->buffer,
                                         c->count, &(ucp_am_recv_param_t){0}));
    case PUT:
        return REAL(ucp_put_nbx)(c->ep, c->buffer, c->count, c->address, c->key, param);
    case GET:
        return REAL(ucp_get_nbx)(c->ep, c->buffer, c->count, c->address, c->key, param);
    case ATOMIC:
        return REAL(ucp_atomic_op_nbx)(c->ep, c->code, c->buffer, c->count, c->address, c->key,
                                       param);
    default:
        return REAL(ucp_ep_flush_nbx)(c->ep, param);
    }
}

static void end(void *request, ucs_status_t status, void *context)
{
    call_t *call = context;
    if (request)
        ucp_request_free(request);
    if (call->copied) {
        free(call->buffer);
    } else {
        ending = call;
        call->param.cb.send(call, status, call->param.user_data);
    }
    free(call);
}

static bool flush_must_wait(const call_t *flush)
{
    for (const call_t *call = waiting; call && call != flush; call = call->next)
        if (call->ep == flush->ep && call->kind != MESSAGE && call->kind != FLUSH)
            return true;
    return false;
}

static ucs_status_ptr_t intercept(call_t call)
{
    const bool hold = holding && call.kind != ARRIVAL;
    const uint64_t chance = shuffle ? next_random(&shuffle) : 0;
    counts[call.kind]++;
    if (!hold && chance % 2 == 0 && !(call.kind == FLUSH && flush_must_wait(&call)))
        return pass_on(&call, &call.param);

    call_t **last = &waiting;
    while (*last)
        last = &(*last)->next;
    call.held = hold;
    call.due = polls + chance / 2 % (call.kind == ARRIVAL ? LONGEST_WAY : LONGEST_DELAY);
    held += hold;
    /* A small put frees its buffer at once, long before it arrives. */
    call.copied = call.kind == ARRIVAL || (call.kind == PUT && call.count <= COPIED_MOST);
    if (call.copied) {
        char *copy = memcpy(allocate(call.count + call.header_bytes), call.buffer, call.count);
        call.buffer = copy;
        if (call.header_bytes)
            call.header = memcpy(copy + call.count, call.header, call.header_bytes);
    }
    *last = memcpy(allocate(sizeof call), &call, sizeof call);
    return call.copied ? NULL : *last;
}

static call_t *take_due(void)
{
    for (call_t **link = &waiting; *link; link = &(*link)->next) {
        call_t *call = *link;
        call->held &= !released;
        if (!call->held && call->due < polls && !(call->kind == FLUSH && flush_must_wait(call))) {
            *link = call->next;
            return call;
        }
    }
    return NULL;
}

long fabric_own_polls(void)
{
    return own_polls;
}

unsigned ucp_worker_progress(ucp_worker_h worker)
{
    own_polls++;
    unsigned events = 0;
    polls++;
    for (call_t *call; (call = take_due()); events++) {
        ucp_request_param_t param = call->param;
        param.cb.send = end;
        param.user_data = call;
        ucs_status_ptr_t request = pass_on(call, &param);
        if (!UCS_PTR_IS_PTR(request))
            end(NULL, UCS_PTR_STATUS(request), call);
    }
    return events + REAL(ucp_worker_progress)(worker);
}

ucs_status_t ucp_worker_arm(ucp_worker_h worker)
{
    return waiting ? UCS_ERR_BUSY : REAL(ucp_worker_arm)(worker);
}

void ucp_request_free(void *request)
{
    if (request == ending)
        ending = NULL;
    else
        REAL(ucp_request_free)(request);
}

/* A message whose send has ended may still be on its way: a whole barrier can overtake data. */
static ucs_status_t arrive(void *argument, const void *header, size_t header_bytes, void *data,
                           size_t bytes, const ucp_am_recv_param_t *param)
{
    if (header_bytes + bytes <= BARE_MOST)
        return handler.cb(argument, header, header_bytes, data, bytes, param);
    return UCS_PTR_RAW_STATUS(
        intercept((call_t){ARRIVAL, .header = header, header_bytes, data, bytes}));
}

ucs_status_t ucp_worker_set_am_recv_handler(ucp_worker_h worker,
                                            const ucp_am_handler_param_t *param)
{
    ucp_am_handler_param_t ours = handler = *param;
    ours.cb = shuffle ? arrive : param->cb;
    return REAL(ucp_worker_set_am_recv_handler)(worker, &ours);
}

ucs_status_ptr_t ucp_am_send_nbx(ucp_ep_h ep, unsigned id, const void *header, size_t header_length,
                                 const void *buffer, size_t count, const ucp_request_param_t *param)
{
    return intercept(
        (call_t){MESSAGE, ep, id, header, header_length, (void *)buffer, count, .param = *param});
}

ucs_status_ptr_t ucp_put_nbx(ucp_ep_h ep, const void *buffer, size_t count, uint64_t remote_addr,
                             ucp_rkey_h rkey, const ucp_request_param_t *param)
{
    return intercept(
        (call_t){PUT, ep, .buffer = (void *)buffer, count, remote_addr, rkey, .param = *param});
}

ucs_status_ptr_t ucp_get_nbx(ucp_ep_h ep, void *buffer, size_t count, uint64_t remote_addr,
                             ucp_rkey_h rkey, const ucp_request_param_t *param)
{
    return intercept(
        (call_t){GET, ep, .buffer = buffer, count, remote_addr, rkey, .param = *param});
}

ucs_status_ptr_t ucp_atomic_op_nbx(ucp_ep_h ep, ucp_atomic_op_t opcode, const void *buffer,
                                   size_t count, uint64_t remote_addr, ucp_rkey_h rkey,
                                   const ucp_request_param_t *param)
{
    return intercept((call_t){ATOMIC, ep, opcode, .buffer = (void *)buffer, count, remote_addr,
                              rkey, .param = *param});
}

ucs_status_ptr_t ucp_ep_flush_nbx(ucp_ep_h ep, const ucp_request_param_t *param)
{
    return intercept((call_t){FLUSH, ep, .param = *param});
}

ucs_status_t ucp_ep_create(ucp_worker_h worker, const ucp_ep_params_t *params, ucp_ep_h *ep_p)
{
    counts[ENDPOINT]++;
    return REAL(ucp_ep_create)(worker, params, ep_p);
}

ucs_status_t ucp_ep_rkey_unpack(ucp_ep_h ep, const void *rkey_buffer, ucp_rkey_h *rkey_p)
{
    counts[KEY]++;
    return REAL(ucp_ep_rkey_unpack)(ep, rkey_buffer, rkey_p);
}
