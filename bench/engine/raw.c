/* SPDX-License-Identifier: BSD-3-Clause */
#include "engine/raw.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <ucp/api/ucp.h>

enum { MESSAGE_PING, MESSAGE_PONG, MESSAGE_DONE, PING_BYTES = 8, POLLS_BEFORE_YIELD = 1000 };

/* Every rank's bytes, each padded to the longest. */
typedef struct blobs {
    char *all;
    size_t stride;
} blobs_t;

typedef struct remote {
    uint64_t address;
    ucp_rkey_h rkey;
    ucp_ep_h endpoint;
} remote_t;

struct raw_memory {
    ucp_mem_h handle;
    char *heap;        /* NULL where UCX allocated the memory. */
    remote_t *remotes; /* By rank. */
    op_t op;
};

typedef struct ping {
    int32_t rank;
    uint32_t offset;
} ping_t;

static struct {
    ucp_context_h context;
    ucp_worker_h worker;
    blobs_t addresses;
    ucp_ep_h *endpoints; /* By rank. */
    const transfer_t *current;
    char *awaited_pong;
    size_t origins_done;
} ucx;

const char *raw_name(size_t index)
{
    static const char *const names[] = {"rma", "ping", "none", NULL};
    return names[index];
}

const char *raw_ucx_version(void)
{
    return ucp_get_version_string();
}

static void must_ucx(ucs_status_t status)
{
    if (status != UCS_OK)
        job_fail("raw UCP: %s; --raw none leaves it out", ucs_status_string(status));
}

static void poll_worker(unsigned *idle_polls)
{
    if (ucp_worker_progress(ucx.worker))
        *idle_polls = 0;
    else if (++*idle_polls > POLLS_BEFORE_YIELD)
        (void)sched_yield();
}

static void await(ucs_status_ptr_t request)
{
    ucs_status_t status = UCS_PTR_RAW_STATUS(request);
    if (UCS_PTR_IS_PTR(request)) {
        for (unsigned idle = 0; (status = ucp_request_check_status(request)) == UCS_INPROGRESS;)
            poll_worker(&idle);
        ucp_request_free(request);
    }
    must_ucx(status);
}

static ucs_status_ptr_t send_message(int rank, unsigned id, const void *data, size_t bytes)
{
    ucp_request_param_t param = {0};
    return ucp_am_send_nbx(ucx.endpoints[rank], id, NULL, 0, data, bytes, &param);
}

static ucs_status_t receive(void *id, const void *header, size_t header_bytes, void *data,
                            size_t bytes, const ucp_am_recv_param_t *param)
{
    (void)header, (void)header_bytes, (void)bytes, (void)param;
    if (*(const unsigned *)id == MESSAGE_PING) {
        ping_t ping;
        memcpy(&ping, data, sizeof ping);
        ucs_status_ptr_t request =
            send_message(ping.rank, MESSAGE_PONG, ucx.current->memory + ping.offset, PING_BYTES);
        if (UCS_PTR_IS_PTR(request))
            ucp_request_free(request);
        else
            await(request);
    } else if (*(const unsigned *)id == MESSAGE_PONG) {
        memcpy(ucx.awaited_pong, data, PING_BYTES);
        ucx.awaited_pong = NULL;
    } else {
        ucx.origins_done++;
    }
    return UCS_OK;
}

static blobs_t exchange(const void *mine, size_t bytes)
{
    blobs_t blobs = {.stride = job_largest(bytes, oriel_team_world())};
    char *padded = memcpy(allocate(blobs.stride, 1), mine, bytes);
    blobs.all = job_gather(padded, blobs.stride, oriel_team_world());
    free(padded);
    return blobs;
}

static void *blob_of(blobs_t blobs, int rank)
{
    return blobs.all + (size_t)rank * blobs.stride;
}

void raw_start(bool threaded)
{
    ucp_params_t params = {.field_mask = UCP_PARAM_FIELD_FEATURES,
                           .features = UCP_FEATURE_RMA | UCP_FEATURE_AMO32 | UCP_FEATURE_AMO64 |
                                       UCP_FEATURE_AM};
    must_ucx(ucp_init(&params, NULL, &ucx.context));
    ucp_worker_params_t worker = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                  .thread_mode =
                                      threaded ? UCS_THREAD_MODE_MULTI : UCS_THREAD_MODE_SINGLE};
    must_ucx(ucp_worker_create(ucx.context, &worker, &ucx.worker));
    static unsigned ids[] = {MESSAGE_PING, MESSAGE_PONG, MESSAGE_DONE};
    for (size_t i = 0; i < LENGTH(ids); i++) {
        ucp_am_handler_param_t handler = {.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID |
                                                        UCP_AM_HANDLER_PARAM_FIELD_CB |
                                                        UCP_AM_HANDLER_PARAM_FIELD_ARG,
                                          .id = ids[i],
                                          .cb = receive,
                                          .arg = &ids[i]};
        must_ucx(ucp_worker_set_am_recv_handler(ucx.worker, &handler));
    }
    ucp_worker_attr_t attr = {.field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS |
                                            UCP_WORKER_ATTR_FIELD_THREAD_MODE};
    must_ucx(ucp_worker_query(ucx.worker, &attr));
    if (threaded && attr.thread_mode != UCS_THREAD_MODE_MULTI)
        job_fail("this UCX was built without threads; add --raw none");
    ucx.addresses = exchange(attr.address, attr.address_length);
    ucp_worker_release_address(ucx.worker, attr.address);
    ucx.endpoints = allocate((size_t)job_size(), sizeof(ucp_ep_h));
}

/* Nothing is in flight after a round, so the endpoints can go with the worker. */
void raw_stop(void)
{
    must(oriel_team_barrier(oriel_team_world()));
    ucp_worker_destroy(ucx.worker);
    ucp_cleanup(ucx.context);
    free(ucx.addresses.all);
    free(ucx.endpoints);
}

static ucp_ep_h connect_to(int rank)
{
    ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                              .address = blob_of(ucx.addresses, rank)};
    if (!ucx.endpoints[rank])
        must_ucx(ucp_ep_create(ucx.worker, &params, &ucx.endpoints[rank]));
    return ucx.endpoints[rank];
}

static const remote_t *remote_of(const access_t *a)
{
    return &a->transfer->raw->remotes[a->target];
}

static void put(access_t *a)
{
    const remote_t *remote = remote_of(a);
    ucp_request_param_t param = {0};
    a->raw_request = ucp_put_nbx(remote->endpoint, a->origin, a->transfer->work.bytes,
                                 remote->address + (uint64_t)a->disp, remote->rkey, &param);
}

static void get(access_t *a)
{
    const remote_t *remote = remote_of(a);
    ucp_request_param_t param = {0};
    a->raw_request = ucp_get_nbx(remote->endpoint, a->result, a->transfer->work.bytes,
                                 remote->address + (uint64_t)a->disp, remote->rkey, &param);
}

static void atomic(access_t *a, ucp_atomic_op_t op, const void *operand)
{
    const remote_t *remote = remote_of(a);
    const workload_t *work = &a->transfer->work;
    ucp_request_param_t param = {.op_attr_mask = UCP_OP_ATTR_FIELD_DATATYPE,
                                 .datatype = ucp_dt_make_contig(work->bytes),
                                 .reply_buffer = a->result};
    if (work->op->traits & OP_FETCHES)
        param.op_attr_mask |= UCP_OP_ATTR_FIELD_REPLY_BUFFER;
    a->raw_request = ucp_atomic_op_nbx(remote->endpoint, op, operand, 1,
                                       remote->address + (uint64_t)a->disp, remote->rkey, &param);
}

static void add(access_t *a)
{
    atomic(a, UCP_ATOMIC_OP_ADD, a->origin);
}

static void swap(access_t *a)
{
    atomic(a, UCP_ATOMIC_OP_SWAP, a->origin);
}

/* UCP takes the new value from the buffer that gets the old one. */
static void cas(access_t *a)
{
    memcpy(a->result, a->origin, a->transfer->work.bytes);
    atomic(a, UCP_ATOMIC_OP_CSWAP, a->compare);
    access_swap_values(a);
}

/* The answer holds a word of the target's memory, so it is checked like a get. */
static void ping(access_t *a)
{
    ping_t message = {a->transfer->rank, (uint32_t)a->disp};
    ucx.awaited_pong = a->result;
    await(send_message(a->target, MESSAGE_PING, &message, sizeof message));
    for (unsigned idle = 0; ucx.awaited_pong;)
        poll_worker(&idle);
}

static void flush_targets(const transfer_t *transfer)
{
    ucp_request_param_t param = {0};
    for (size_t i = 0; i < transfer->target_count; i++)
        await(ucp_ep_flush_nbx(ucx.endpoints[transfer->targets[i]], &param));
}

static void await_requests(lane_t *lane)
{
    for (size_t i = 0; i < lane->transfer->accesses; i++)
        await(lane->accesses[i].raw_request);
}

static void flush(lane_t *lane)
{
    flush_targets(lane->transfer);
    await_requests(lane);
}

static void begin_round(transfer_t *transfer)
{
    ucx.current = transfer;
    ucx.origins_done = 0;
}

/* Oriel's barrier does not drive this worker, so a target serves until its origins are done. */
static void end_round(transfer_t *transfer)
{
    flush_targets(transfer);
    for (size_t i = 0; i < transfer->target_count; i++)
        await(send_message(transfer->targets[i], MESSAGE_DONE, NULL, 0));
    for (unsigned idle = 0; ucx.origins_done < transfer->origin_count;)
        poll_worker(&idle);
}

static const sync_t by_flush = {"a raw UCP flush", 0, NULL, flush, begin_round, end_round};
static const sync_t by_request = {"raw UCP requests", 0,           NULL,
                                  await_requests,     begin_round, end_round};

/* Like the model's memory: others map it where they map that, and UCX registers it otherwise. */
static void map_memory(transfer_t *transfer, bool mapped_by_peers)
{
    struct raw_memory *raw = transfer->raw;
    raw->heap = mapped_by_peers ? NULL : allocate(transfer->memory_bytes, 1);
    ucp_mem_map_params_t params = {.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS |
                                                 UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                                                 UCP_MEM_MAP_PARAM_FIELD_FLAGS,
                                   .address = raw->heap,
                                   .length = transfer->memory_bytes,
                                   .flags = raw->heap ? 0 : UCP_MEM_MAP_ALLOCATE};
    must_ucx(ucp_mem_map(ucx.context, &params, &raw->handle));
    ucp_mem_attr_t attr = {.field_mask = UCP_MEM_ATTR_FIELD_ADDRESS};
    must_ucx(ucp_mem_query(raw->handle, &attr));
    transfer->memory = raw->heap ? raw->heap : attr.address;
}

static void exchange_keys(transfer_t *transfer)
{
    void *packed;
    size_t bytes;
    must_ucx(ucp_rkey_pack(ucx.context, transfer->raw->handle, &packed, &bytes));
    blobs_t keys = exchange(packed, bytes);
    ucp_rkey_buffer_release(packed);
    uint64_t address = (uintptr_t)transfer->memory;
    uint64_t *addresses = job_gather(&address, sizeof address, transfer->team);
    for (size_t i = 0; i < transfer->origin_count; i++)
        connect_to(transfer->origins[i]);
    for (size_t i = 0; i < transfer->target_count; i++) {
        int target = transfer->targets[i];
        remote_t *remote = &transfer->raw->remotes[target];
        *remote = (remote_t){.address = addresses[target], .endpoint = connect_to(target)};
        must_ucx(ucp_ep_rkey_unpack(remote->endpoint, blob_of(keys, target), &remote->rkey));
    }
    free(addresses);
    free(keys.all);
}

static bool ucp_can(const workload_t *work)
{
    bool one_word = work->type == TYPE_INTEGER && (work->bytes == 4 || work->bytes == 8);
    return !work->block && !(work->sync->traits & SYNC_PING_PONG) &&
           (one_word || !(work->op->traits & OP_ATOMIC));
}

transfer_t *raw_open(size_t kind, const transfer_t *model)
{
    static const issue_t plain[] = {[EFFECT_READ] = get, [EFFECT_WRITE] = put};
    static const issue_t atomics[] = {
        [EFFECT_WRITE] = swap, [EFFECT_ADD] = add, [EFFECT_SWAP] = cas};
    const issue_t *issues = model->work.op->traits & OP_ATOMIC ? atomics : plain;
    workload_t work = model->work;
    if (kind == RAW_NONE || (kind == RAW_RMA && !ucp_can(&work)))
        return NULL;
    struct raw_memory *raw = allocate(1, sizeof *raw);
    raw->remotes = allocate((size_t)job_size(), sizeof(remote_t));
    raw->op = (op_t){work.op->name, issues[work.op->effect], work.op->effect,
                     work.op->traits & OP_FETCHES};
    if (kind == RAW_PING) {
        raw->op = (op_t){"ping", ping, EFFECT_READ, OP_FETCHES};
        work = (workload_t){.pattern = work.pattern, .bytes = PING_BYTES, .batch = 1, .threads = 1};
    }
    /* Fetched data proves completion; over TCP a flush would add a round trip. */
    bool needs_flush = !(raw->op.traits & OP_FETCHES) && !(model->work.sync->traits & SYNC_LOCAL);
    work.sync = needs_flush ? &by_flush : &by_request;
    work.op = &raw->op;
    transfer_t *transfer = transfer_plan(&work, model->team);
    transfer->raw = raw;
    map_memory(transfer, transfer_path(model) == ORIEL_PATH_DIRECT);
    exchange_keys(transfer);
    return transfer;
}

void raw_close(transfer_t *transfer)
{
    struct raw_memory *raw = transfer->raw;
    for (size_t i = 0; i < transfer->target_count; i++)
        ucp_rkey_destroy(raw->remotes[transfer->targets[i]].rkey);
    must(oriel_team_barrier(transfer->team));
    must_ucx(ucp_mem_unmap(ucx.context, raw->handle));
    transfer_close(transfer);
    free(raw->heap);
    free(raw->remotes);
    free(raw);
}
