/* SPDX-License-Identifier: BSD-3-Clause */
/* The table of synchronisations. */
#include "engine/transfer.h"

#include <stdatomic.h>

static oriel_win_t win_of(const lane_t *lane)
{
    return lane->transfer->window.win;
}

static void on_targets(const lane_t *lane, oriel_status_t (*call)(int, oriel_win_t))
{
    const transfer_t *transfer = lane->transfer;
    for (size_t i = 0; i < transfer->target_count; i++)
        must(call(transfer->targets[i], transfer->window.win));
}

static void hold_all(transfer_t *transfer)
{
    must(oriel_win_lock_all(ORIEL_MODE_NOCHECK, transfer->window.win));
}

static void release_all(transfer_t *transfer)
{
    must(oriel_win_unlock_all(transfer->window.win));
}

static void flush(lane_t *lane)
{
    on_targets(lane, oriel_win_flush);
}

static void flush_local(lane_t *lane)
{
    on_targets(lane, oriel_win_flush_local);
}

static void flush_all(lane_t *lane)
{
    must(oriel_win_flush_all(win_of(lane)));
}

static void flush_local_all(lane_t *lane)
{
    must(oriel_win_flush_local_all(win_of(lane)));
}

static oriel_request_t request_flush(const lane_t *lane,
                                     oriel_status_t (*call)(int, oriel_win_t, oriel_request_t *))
{
    const transfer_t *transfer = lane->transfer;
    oriel_request_t request;
    must(call(transfer->target_count == 1 ? transfer->targets[0] : ORIEL_ALL_TARGETS, win_of(lane),
              &request));
    return request;
}

static void await(oriel_request_t request)
{
    must(oriel_request_wait(&request));
}

static void rflush(lane_t *lane)
{
    await(request_flush(lane, oriel_win_rflush));
}

static void rflush_local(lane_t *lane)
{
    await(request_flush(lane, oriel_win_rflush_local));
}

static void rflush_lagged(lane_t *lane)
{
    oriel_request_t before = lane->lagging;
    lane->lagging = request_flush(lane, oriel_win_rflush);
    await(before);
}

static void catch_up(transfer_t *transfer)
{
    for (size_t thread = 0; thread < transfer->work.threads; thread++)
        must(oriel_request_wait(&transfer->lanes[thread].lagging));
    release_all(transfer);
}

/* Targets are in rank order, so exclusive locks cannot deadlock. */
static void lock_targets(const lane_t *lane, oriel_lock_t type)
{
    for (size_t i = 0; i < lane->transfer->target_count; i++)
        must(oriel_win_lock(type, lane->transfer->targets[i], 0, win_of(lane)));
}

static void lock(lane_t *lane)
{
    lock_targets(lane, ORIEL_LOCK_EXCLUSIVE);
}

static void lock_shared(lane_t *lane)
{
    lock_targets(lane, ORIEL_LOCK_SHARED);
}

static void unlock(lane_t *lane)
{
    on_targets(lane, oriel_win_unlock);
}

static void lock_all(lane_t *lane)
{
    must(oriel_win_lock_all(0, win_of(lane)));
}

static void lock_all_nocheck(lane_t *lane)
{
    hold_all(lane->transfer);
}

static void unlock_all(lane_t *lane)
{
    release_all(lane->transfer);
}

static void first_fence(transfer_t *transfer)
{
    must(oriel_win_fence(ORIEL_MODE_NOPRECEDE, transfer->window.win));
}

static void fence(lane_t *lane)
{
    must(oriel_win_fence(0, win_of(lane)));
}

static void last_fence(transfer_t *transfer)
{
    must(oriel_win_fence(ORIEL_MODE_NOSUCCEED, transfer->window.win));
}

static void post_and_start(lane_t *lane)
{
    const transfer_t *transfer = lane->transfer;
    if (transfer->origin_count)
        must(oriel_win_post(transfer->origins, transfer->origin_count, 0, win_of(lane)));
    if (transfer->target_count)
        must(oriel_win_start(transfer->targets, transfer->target_count, 0, win_of(lane)));
}

static void complete_and_wait(lane_t *lane)
{
    if (lane->transfer->target_count)
        must(oriel_win_complete(win_of(lane)));
    if (lane->transfer->origin_count)
        must(oriel_win_wait(win_of(lane)));
}

/* In a ping-pong the lower rank serves: it waits after its own step, and the other before. */
static bool serves(const lane_t *lane)
{
    return lane->transfer->rank < lane->transfer->targets[0];
}

static void await_counter(const lane_t *lane)
{
    must(oriel_counter_wait(0, lane->step * lane->transfer->work.batch, win_of(lane)));
}

static void counter_open(lane_t *lane)
{
    if (!serves(lane))
        await_counter(lane);
}

static void counter_close(lane_t *lane)
{
    flush_local(lane);
    if (serves(lane))
        await_counter(lane);
}

static void await_flag(const lane_t *lane)
{
    _Atomic uint64_t *flag = (void *)lane->transfer->memory;
    do
        must(oriel_win_sync(win_of(lane)));
    while (atomic_load_explicit(flag, memory_order_acquire) != lane->step);
}

static void flag_open(lane_t *lane)
{
    if (!serves(lane))
        await_flag(lane);
}

static void flag_close(lane_t *lane)
{
    int target = lane->transfer->targets[0];
    flush(lane);
    must(oriel_put(&lane->step, 1, ORIEL_UINT64, target,
                   window_base(&lane->transfer->window, target), 1, ORIEL_UINT64, win_of(lane)));
    flush(lane);
    if (serves(lane))
        await_flag(lane);
}

enum { SHARED_LOCAL = SYNC_SHARED_EPOCH | SYNC_LOCAL };

const sync_t syncs[] = {
    [SYNC_FLUSH] = {"flush", SYNC_SHARED_EPOCH, NULL, flush, hold_all, release_all},
    {"flush-local", SHARED_LOCAL, NULL, flush_local, hold_all, release_all},
    {"flush-all", SYNC_SHARED_EPOCH, NULL, flush_all, hold_all, release_all},
    {"flush-local-all", SHARED_LOCAL, NULL, flush_local_all, hold_all, release_all},
    {"rflush", SYNC_SHARED_EPOCH, NULL, rflush, hold_all, release_all},
    {"rflush-local", SHARED_LOCAL, NULL, rflush_local, hold_all, release_all},
    {"rflush-lagged", SYNC_SHARED_EPOCH | SYNC_LAGS, NULL, rflush_lagged, hold_all, catch_up},
    {"lock", 0, lock, unlock, NULL, NULL},
    {"lock-shared", 0, lock_shared, unlock, NULL, NULL},
    {"lock-all", SYNC_EVERYONE, lock_all, unlock_all, NULL, NULL},
    {"lock-all-nocheck", 0, lock_all_nocheck, unlock_all, NULL, NULL},
    {"fence", SYNC_ACTIVE, NULL, fence, first_fence, last_fence},
    {"pscw", SYNC_ACTIVE, post_and_start, complete_and_wait, NULL, NULL},
    {"counter", SYNC_PING_PONG | SYNC_COUNTS, counter_open, counter_close, hold_all, release_all},
    {"flag", SYNC_PING_PONG, flag_open, flag_close, hold_all, release_all},
    {0},
};

const char *sync_name(size_t index)
{
    return syncs[index].name;
}
