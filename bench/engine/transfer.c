/* SPDX-License-Identifier: BSD-3-Clause */
#include "engine/transfer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { BUFFERS_PER_TARGET = 3 /* origin, result and compare */ };

static const element_t *element_of(const workload_t *work)
{
    return element_for(work->type, work->block ? work->block | work->stride : work->bytes);
}

static const char *data_conflict(const workload_t *work)
{
    const element_t *element = element_of(work);
    if (work->block > work->stride)
        return "--stride must be at least --block";
    if (work->block && work->bytes % work->block)
        return "a strided size must be a multiple of --block";
    if (!element)
        return "sizes, --block and --stride must be multiples of the size of --type";
    if ((work->op->traits & OP_ONE_ELEMENT) && (work->block || work->bytes != element->width))
        return "fetch-op, swap and cas take one contiguous element: 1, 2, 4 or 8 bytes";
    if (work->op->effect == EFFECT_SWAP && work->type != TYPE_INTEGER)
        return "cas needs --type integer";
    return NULL;
}

const char *workload_conflict(const workload_t *work)
{
    unsigned op = work->op->traits, sync = work->sync->traits;
    if ((op & OP_REQUEST) && (sync & SYNC_ACTIVE))
        return "request forms need a passive-target --sync, not fence or pscw";
    if ((sync & SYNC_COUNTS) && !(op & OP_NOTIFIES))
        return "--sync counter needs --op put-notify, get-notify or acc-notify";
    if ((sync & SYNC_PING_PONG) && !work->pattern->simplex_pairs)
        return "--sync counter and flag need --pattern one-way or pairs";
    if ((sync & SYNC_LAGS) && (op & OP_FETCHES))
        return "--sync rflush-lagged needs an --op that fetches nothing";
    if (work->threads > 1 && !(sync & SYNC_SHARED_EPOCH))
        return "several threads need a --sync that is a flush or a flush request";
    return data_conflict(work);
}

/* No rank of any pattern has more peers than rank 0. */
double workload_memory(const workload_t *work)
{
    double peers = 0, gaps = work->block ? (double)work->stride / (double)work->block : 1;
    for (int peer = 1; peer < job_size(); peer++)
        peers +=
            work->pattern->sends(0, peer, job_size()) || work->pattern->sends(peer, 0, job_size());
    double operations = peers * (double)work->threads * (double)work->batch;
    return operations * (sizeof(access_t) + (double)work->bytes * (BUFFERS_PER_TARGET + 2 * gaps));
}

static bool sends(const transfer_t *transfer, int a, int b)
{
    const workload_t *work = &transfer->work;
    int ranks = oriel_team_size(transfer->team);
    return work->pattern->sends(a, b, ranks) ||
           ((work->sync->traits & SYNC_PING_PONG) && work->pattern->sends(b, a, ranks));
}

static void find_peers(transfer_t *transfer)
{
    int ranks = oriel_team_size(transfer->team);
    transfer->targets = allocate((size_t)ranks, sizeof(int));
    transfer->origins = allocate((size_t)ranks, sizeof(int));
    for (int peer = 0; peer < ranks; peer++) {
        if (sends(transfer, transfer->rank, peer))
            transfer->targets[transfer->target_count++] = peer;
        if (sends(transfer, peer, transfer->rank))
            transfer->origins[transfer->origin_count++] = peer;
    }
}

static size_t region_offset(const transfer_t *transfer, size_t origin_index, size_t thread)
{
    return FLAG_BYTES + (origin_index * transfer->work.threads + thread) * transfer->region_bytes;
}

/* Returns this rank's place among the origins of `target`. */
static size_t origin_index_at(const transfer_t *transfer, int target)
{
    size_t index = 0;
    for (int rank = 0; rank < transfer->rank; rank++)
        index += sends(transfer, rank, target);
    return index;
}

static size_t whole_lines(size_t bytes)
{
    return (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

static void lay_out_data(transfer_t *transfer)
{
    const workload_t *work = &transfer->work;
    const element_t *element = element_of(work);
    size_t batch_bytes = work->batch * work->bytes;
    transfer->packed = transfer->placed = (shape_t){element, 1, batch_bytes, batch_bytes};
    transfer->type = transfer->target_type = element->type;
    transfer->count = transfer->target_type_count = work->bytes / element->width;
    if (work->block) {
        transfer->placed = (shape_t){element, batch_bytes / work->block, work->block, work->stride};
        transfer->target_type_count = 1;
        must(oriel_type_vector(work->bytes / work->block, work->block / element->width,
                               (ptrdiff_t)work->stride, element->type, &transfer->target_type));
    }
    transfer->region_bytes = whole_lines(transfer->placed.blocks * transfer->placed.stride);
    transfer->memory_bytes = region_offset(transfer, transfer->origin_count, 0);
}

transfer_t *transfer_plan(const workload_t *work, oriel_team_t team)
{
    transfer_t *transfer = allocate(1, sizeof *transfer);
    *transfer = (transfer_t){.work = *work, .team = team, .rank = oriel_team_rank(team)};
    find_peers(transfer);
    lay_out_data(transfer);
    transfer->accesses = transfer->target_count * work->batch;
    transfer->lanes = allocate(work->threads, sizeof(lane_t));
    for (size_t thread = 0; thread < work->threads; thread++)
        transfer->lanes[thread] =
            (lane_t){.transfer = transfer,
                     .accesses = allocate(transfer->accesses, sizeof(access_t)),
                     .buffers = allocate(transfer->target_count * BUFFERS_PER_TARGET,
                                         whole_lines(transfer->packed.block))};
    return transfer;
}

transfer_t *transfer_open(const workload_t *work, oriel_team_t team)
{
    transfer_t *transfer = transfer_plan(work, team);
    size_t keys = 0;
    while (work->info && work->info[keys].key)
        keys++;
    oriel_info_t *info = allocate(keys + 2, sizeof *info);
    for (size_t i = 0; i < keys; i++)
        info[i] = work->info[i];
    if (work->op->traits & OP_NOTIFIES)
        info[keys] = (oriel_info_t){"oriel_counters", "1"};
    transfer->window = window_open(work->flavor, transfer->memory_bytes, info, team);
    transfer->memory = transfer->window.memory;
    free(info);
    return transfer;
}

void transfer_close(transfer_t *transfer)
{
    if (transfer->window.win)
        window_close(&transfer->window);
    must(oriel_type_free(&transfer->target_type));
    for (size_t thread = 0; thread < transfer->work.threads; thread++) {
        free(transfer->lanes[thread].accesses);
        free(transfer->lanes[thread].buffers);
    }
    free(transfer->lanes);
    free(transfer->targets);
    free(transfer->origins);
    free(transfer);
}

/* What a region holds after that many steps. No two regions, and no two rounds, hold the same. */
static content_t content_after(const transfer_t *transfer, int origin, int target, size_t thread,
                               size_t steps)
{
    uint64_t seed = transfer->round * 0x2545f4914f6cdd1dU + (uint64_t)origin * 0xd6e8feb86659fd93U +
                    (uint64_t)target * 0xa0761d6478bd642fU + thread * 0xe7037ed1a0b428dbU;
    effect_t effect = transfer->work.op->effect;
    if ((effect == EFFECT_WRITE && steps > 0) || (effect == EFFECT_SWAP && steps % 2))
        return (content_t){seed, 0, 1};
    return (content_t){seed, 1, effect == EFFECT_ADD ? steps : 0};
}

static void prepare_batch(transfer_t *transfer, size_t thread, size_t target_index)
{
    const workload_t *work = &transfer->work;
    lane_t *lane = &transfer->lanes[thread];
    int target = transfer->targets[target_index];
    size_t room = whole_lines(transfer->packed.block);
    char *origin = lane->buffers + target_index * BUFFERS_PER_TARGET * room;
    char *result = origin + room, *compare = result + room;
    content_t first = content_after(transfer, transfer->rank, target, thread, 0);
    if (work->op->effect != EFFECT_READ)
        data_write(origin, transfer->packed, (content_t){first.seed, 0, 1});
    if (work->op->effect == EFFECT_SWAP)
        data_write(compare, transfer->packed, first);

    size_t region = region_offset(transfer, origin_index_at(transfer, target), thread);
    size_t extent = transfer->placed.blocks * transfer->placed.stride / work->batch;
    for (size_t slot = 0; slot < work->batch; slot++)
        lane->accesses[target_index * work->batch + slot] = (access_t){
            .transfer = transfer,
            .origin = origin + slot * work->bytes,
            .result = result + slot * work->bytes,
            .compare = compare + slot * work->bytes,
            .target = target,
            .disp = window_base(&transfer->window, target) + (ptrdiff_t)(region + slot * extent)};
}

static void begin_round(void *context)
{
    transfer_t *transfer = context;
    transfer->round++;
    memset(transfer->memory, 0, FLAG_BYTES);
    for (size_t thread = 0; thread < transfer->work.threads; thread++) {
        transfer->lanes[thread].step = 0;
        for (size_t i = 0; i < transfer->target_count; i++)
            prepare_batch(transfer, thread, i);
        for (size_t i = 0; i < transfer->origin_count; i++)
            data_write(transfer->memory + region_offset(transfer, i, thread), transfer->placed,
                       content_after(transfer, transfer->origins[i], transfer->rank, thread, 0));
    }
    if (transfer->window.win)
        must(oriel_win_out(transfer->window.win));
    if (transfer->work.sync->begin_round)
        transfer->work.sync->begin_round(transfer);
}

static void check(const transfer_t *transfer, const char *memory, shape_t shape, content_t content,
                  const char *whose)
{
    const workload_t *work = &transfer->work;
    size_t offset;
    if (!data_matches(memory, shape, content, &offset))
        job_wrong_data("byte %zu of the %s, after %s of %zu bytes with %s", offset, whose,
                       work->op->name, work->bytes, work->sync->name);
}

static void check_lane(const transfer_t *transfer, size_t thread, size_t steps)
{
    int rank = transfer->rank;
    for (size_t i = 0; i < transfer->origin_count; i++)
        check(transfer, transfer->memory + region_offset(transfer, i, thread), transfer->placed,
              content_after(transfer, transfer->origins[i], rank, thread, steps),
              "target's memory");
    for (size_t i = 0; i < transfer->target_count && (transfer->work.op->traits & OP_FETCHES); i++)
        check(transfer, transfer->lanes[thread].accesses[i * transfer->work.batch].result,
              transfer->packed,
              content_after(transfer, rank, transfer->targets[i], thread, steps - 1),
              "fetched data");
}

/* After the round's flush and barrier, a notification that takes longer is lost. */
static const int64_t NOTICE_MOST_NS = 10000000000;

static void check_counter(const transfer_t *transfer, size_t steps)
{
    const workload_t *work = &transfer->work;
    uint64_t count, expected = transfer->origin_count * work->threads * work->batch * steps;
    const int64_t deadline = clock_now() + NOTICE_MOST_NS;
    do
        must(oriel_counter_read(0, &count, transfer->window.win));
    while (count < expected && clock_now() < deadline);
    must(oriel_counter_reset(0, &count, transfer->window.win));
    if (count != expected)
        job_wrong_data("the counter is %" PRIu64 " after %" PRIu64 " of %s", count, expected,
                       work->op->name);
}

static void end_round(void *context, size_t steps)
{
    transfer_t *transfer = context;
    if (transfer->work.sync->end_round)
        transfer->work.sync->end_round(transfer);
    must(oriel_team_barrier(transfer->team));
    if (transfer->window.win)
        must(oriel_win_in(transfer->window.win));
    for (size_t thread = 0; thread < transfer->work.threads; thread++)
        check_lane(transfer, thread, steps);
    if (transfer->work.op->traits & OP_NOTIFIES)
        check_counter(transfer, steps);
}

void transfer_issue(lane_t *lane)
{
    const transfer_t *transfer = lane->transfer;
    lane->step++;
    if (transfer->work.sync->open)
        transfer->work.sync->open(lane);
    for (size_t i = 0; i < transfer->accesses; i++)
        transfer->work.op->issue(&lane->accesses[i]);
}

void transfer_complete(lane_t *lane)
{
    const transfer_t *transfer = lane->transfer;
    if (transfer->work.op->traits & OP_REQUEST)
        for (size_t i = 0; i < transfer->accesses; i++)
            must(oriel_request_wait(&lane->accesses[i].request));
    transfer->work.sync->close(lane);
}

__attribute__((flatten)) static void run(void *context, size_t thread, size_t steps)
{
    lane_t *lane = &((transfer_t *)context)->lanes[thread];
    while (steps--) {
        transfer_issue(lane);
        transfer_complete(lane);
    }
}

trial_t transfer_trial(transfer_t *transfer)
{
    const workload_t *work = &transfer->work;
    bool takes_steps = transfer->target_count || (work->sync->traits & SYNC_ACTIVE);
    return (trial_t){.context = transfer,
                     .begin = begin_round,
                     .run = run,
                     .end = end_round,
                     .threads = takes_steps ? work->threads : 0,
                     .operations = transfer->accesses,
                     .max_steps = work->type == TYPE_FLOAT ? FLOAT_MAX_STEPS : 0,
                     .bystander = !transfer->origin_count && !(work->sync->traits & SYNC_EVERYONE)};
}

int transfer_peer(const transfer_t *transfer)
{
    if (transfer->origin_count && !transfer->target_count)
        return transfer->origins[transfer->origin_count - 1];
    return transfer->target_count ? transfer->targets[transfer->target_count - 1] : transfer->rank;
}

oriel_path_t transfer_path(const transfer_t *transfer)
{
    const workload_t *work = &transfer->work;
    if (work->op->traits & OP_ATOMIC)
        return window_atomic_path(&transfer->window, transfer_peer(transfer));
    return window_path(&transfer->window, transfer_peer(transfer),
                       work->block ? work->block : work->bytes);
}
