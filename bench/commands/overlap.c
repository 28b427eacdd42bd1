/* SPDX-License-Identifier: BSD-3-Clause */
/* overlap: a transfer from the first rank to the last, while one of the two is busy. */
#include "commands/cases.h"

#include <math.h>
#include <stdatomic.h>

enum { TARGET_COMPUTES, TARGET_DIRECT };

/* A target that hears nothing gives up this long after the latest time of a request. */
enum { PATIENCE_NS = 20000000 };

enum { DONE_DISP = 0, SCRATCH_DISP = CACHE_LINE, SIDE_BYTES = 2 * CACHE_LINE };

typedef struct overlap {
    transfer_t *transfer;
    trial_t plain; /* The transfer's own trial, which prepares and checks the data. */
    window_t
        side; /* The origin says here that it is done, and the target's direct calls go here. */
    size_t target;
    int64_t delay, compute;
    uint64_t step;
} overlap_t;

const char *target_name(size_t index)
{
    static const char *const names[] = {"computes", "direct-calls", NULL};
    return names[index];
}

static void begin_round(void *context)
{
    const overlap_t *overlap = context;
    overlap->plain.begin(overlap->transfer);
}

static void end_round(void *context, size_t steps)
{
    const overlap_t *overlap = context;
    overlap->plain.end(overlap->transfer, steps);
}

/* Returns the time in Oriel's calls, and gives that of the issuing alone. */
static double time_transfer(const overlap_t *overlap, int64_t compute, double *issue)
{
    lane_t *lane = overlap->transfer->lanes;
    int64_t start = clock_now();
    transfer_issue(lane);
    int64_t issued = clock_now(), resumed = issued;
    while (resumed < issued + compute)
        resumed = clock_now();
    transfer_complete(lane);
    int64_t end = clock_now();
    *issue = clock_interval(start, issued);
    return *issue + clock_interval(resumed, end);
}

static double nobody_busy(void *context)
{
    return time_transfer(context, 0, &(double){0});
}

static double issue_only(void *context)
{
    double issue;
    (void)time_transfer(context, 0, &issue);
    return issue;
}

static double origin_busy(void *context)
{
    const overlap_t *overlap = context;
    return time_transfer(overlap, overlap->compute, &(double){0});
}

static void put_step(const overlap_t *overlap, ptrdiff_t disp)
{
    must(oriel_put(&overlap->step, 1, ORIEL_UINT64, 1, disp, 1, ORIEL_UINT64, overlap->side.win));
    must(oriel_win_flush(1, overlap->side.win));
}

static void keep_busy(const overlap_t *overlap)
{
    _Atomic uint64_t *done = (void *)(overlap->side.memory + DONE_DISP);
    int64_t end = clock_now() + overlap->delay + PATIENCE_NS;
    /* Relaxed: the word only ends the loop, and a barrier follows. */
    while (atomic_load_explicit(done, memory_order_relaxed) != overlap->step && clock_now() < end)
        if (overlap->target == TARGET_DIRECT)
            put_step(overlap, SCRATCH_DISP);
}

/* The barrier is the target's last call. Multiples of the golden ratio spread the delays evenly. */
static double target_busy(void *context)
{
    overlap_t *overlap = context;
    overlap->step++;
    must(oriel_team_barrier(overlap->transfer->team));
    if (overlap->transfer->origin_count) {
        keep_busy(overlap);
        return 0;
    }
    clock_spin((int64_t)(fmod((double)overlap->step * 0.6180339887, 1) * (double)overlap->delay));
    double time = nobody_busy(overlap);
    put_step(overlap, DONE_DISP);
    return time;
}

static trial_t trial_of(overlap_t *overlap, double (*step)(void *context))
{
    trial_t trial = overlap->plain;
    trial.context = overlap;
    trial.begin = begin_round;
    trial.end = end_round;
    trial.run = NULL;
    trial.timed_step = step;
    trial.threads |= step == target_busy;
    return trial;
}

static void measure_target(const options_t *options, overlap_t *overlap)
{
    enum { NOBODY, ISSUE, ORIGIN, TARGET, TRIALS };
    trial_t trials[] = {trial_of(overlap, nobody_busy), trial_of(overlap, issue_only),
                        trial_of(overlap, origin_busy), trial_of(overlap, target_busy)};
    result_t results[TRIALS];
    oriel_team_t team = overlap->transfer->team;
    /* The steps with a busy target are by far the longest, so they get most of the time. */
    effort_t effort = options_effort(options), brief = {effort.rounds, effort.nanoseconds / 10};
    if (!engine_measure(trials, 1, brief, team, results))
        return;
    overlap->compute = (int64_t)results[NOBODY].time.median;
    if (!engine_measure(trials, TARGET, brief, team, results) ||
        !engine_measure(&trials[TARGET], 1, effort, team, &results[TARGET]))
        return;
    json_t *row = case_row(options, overlap->transfer), *identity = json_object_get(row, "case");
    set(identity, "target", json_string(target_name(overlap->target)));
    set(identity, "delay_us", json_integer(overlap->delay / 1000));
    set_times(row, &results[TARGET]);
    set(row, "attentive_us", estimate_json(results[NOBODY].time, 1e-3));
    set(row, "issue_us", estimate_json(results[ISSUE].time, 1e-3));
    /* A share of less than the clock can resolve would be noise. */
    double whole = results[NOBODY].time.median, left = results[ORIGIN].time.median;
    set(row, "hidden_percent",
        number_json(whole > 4 * clock_cost() ? 100 * fmax(1 - left / whole, 0) : NAN));
    output_add(row);
}

static void measure(const options_t *options, const workload_t *work)
{
    oriel_team_t pair = job_pair(0, job_size() - 1);
    if (!pair)
        return;
    /* The target reads the side window with no call, which needs one copy of it. */
    static const oriel_info_t unified[] = {{"oriel_memory_model", "unified"}, {0}};
    overlap_t overlap = {.transfer = transfer_open(work, pair),
                         .side = window_open(FLAVOR_ALLOCATE, SIDE_BYTES, unified, pair),
                         .target = option_value(options, OPTION_TARGET),
                         .delay = (int64_t)option_value(options, OPTION_DELAY)};
    overlap.plain = transfer_trial(overlap.transfer);
    *(uint64_t *)(void *)(overlap.side.memory + DONE_DISP) = 0;
    must(oriel_win_lock_all(ORIEL_MODE_NOCHECK, overlap.side.win));
    measure_target(options, &overlap);
    must(oriel_win_unlock_all(overlap.side.win));
    window_close(&overlap.side);
    transfer_close(overlap.transfer);
    must(oriel_team_free(&pair));
}

static const char *objection(const workload_t *work)
{
    return work->sync->traits & (SYNC_ACTIVE | SYNC_PING_PONG | SYNC_LOCAL | SYNC_LAGS)
               ? "overlap needs a --sync that completes at a passive target, such as flush or lock"
               : NULL;
}

static void check(const options_t *options)
{
    cases_check(options, objection);
}

static void run(const options_t *options)
{
    cases_run(options, objection, measure);
}

const command_t overlap_command = {
    .name = "overlap",
    .summary = "an operation while the target computes, and how much the origin can hide",
    .example = "mpirun -n 2 --map-by node oriel-bench overlap --op get,acc",
    .min_ranks = 2,
    .defaults = {[OPTION_FLAVOR] = "allocate,create",
                 [OPTION_SYNC] = "flush",
                 [OPTION_TYPE] = "integer",
                 [OPTION_BATCH] = "1",
                 [OPTION_BLOCK] = "",
                 [OPTION_OP] = "put,get,acc",
                 [OPTION_SIZES] = "8,32k,1M",
                 [OPTION_STRIDE] = "",
                 [OPTION_TARGET] = "computes",
                 [OPTION_DELAY] = "5ms",
                 EFFORT_DEFAULTS("400ms")},
    .check = check,
    .run = run,
};
