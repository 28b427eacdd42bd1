/* SPDX-License-Identifier: BSD-3-Clause */
/* latency and bandwidth: the same transfers, with another batch and other figures in front. */
#include "commands/cases.h"

#include "engine/raw.h"
#include "io/system.h"

static void set_figures(json_t *row, const workload_t *work, const result_t *oriel,
                        const result_t *raw, bool rates, size_t baseline)
{
    double megabytes = (double)work->bytes / 1e6;
    if (rates) {
        set(row, "mb_per_s", estimate_json(oriel->rate, megabytes));
        set(row, "million_per_s", estimate_json(oriel->rate, 1e-6));
    }
    set_times(row, oriel);
    if (baseline == RAW_NONE)
        return;
    set(row, "raw", json_string(raw_name(baseline)));
    set(row, "raw_time_us", raw ? estimate_json(raw->time, 1e-3) : json_null());
    set(row, "added_us",
        raw ? json_real((oriel->time.median - raw->time.median) / 1e3) : json_null());
    if (rates && baseline == RAW_RMA)
        set(row, "raw_mb_per_s", raw ? estimate_json(raw->rate, megabytes) : json_null());
}

static void measure(const options_t *options, const workload_t *work)
{
    size_t baseline = option_value(options, OPTION_RAW);
    transfer_t *oriel = transfer_open(work, oriel_team_world()), *raw = raw_open(baseline, oriel);
    trial_t trials[] = {transfer_trial(oriel), raw ? transfer_trial(raw) : (trial_t){0}};
    result_t results[LENGTH(trials)];
    if (engine_measure(trials, raw ? 2 : 1, options_effort(options), oriel_team_world(), results)) {
        json_t *row = case_row(options, oriel);
        set_figures(row, work, &results[0], raw ? &results[1] : NULL,
                    options->command == &bandwidth_command, baseline);
        output_add(row);
    }
    if (raw)
        raw_close(raw);
    transfer_close(oriel);
}

static void check(const options_t *options)
{
    cases_check(options, NULL);
}

static void run(const options_t *options)
{
    size_t threads = list_largest(&options->values[OPTION_THREADS]);
    bool with_raw = option_value(options, OPTION_RAW) != RAW_NONE;
    if (threads > job_system.fewest_cores)
        output_finding(
            PACK("{ss}", "kind", "cores"),
            "a rank has more threads (%zu) than cores (%zu); have the launcher bind less tightly",
            threads, job_system.fewest_cores);
    if (with_raw)
        raw_start(threads > 1);
    cases_run(options, NULL, measure);
    if (with_raw)
        raw_stop();
}

#define SWEEP_DEFAULTS(batch)                                                                      \
    {                                                                                              \
        [OPTION_PATTERN] = "one-way", [OPTION_FLAVOR] = "allocate", [OPTION_SYNC] = "flush",       \
        [OPTION_TYPE] = "integer", [OPTION_THREADS] = "1", [OPTION_BATCH] = (batch),               \
        [OPTION_BLOCK] = "", [OPTION_OP] = "put", [OPTION_SIZES] = "8:1M", [OPTION_STRIDE] = "",   \
        [OPTION_RAW] = "rma", EFFORT_DEFAULTS("80ms")                                              \
    }

const command_t latency_command = {
    .name = "latency",
    .summary = "the time of an operation and its completion, beside raw UCP",
    .example = "oriel-run -n 2 oriel-bench latency --op put,get --sync all --sizes 8",
    .min_ranks = 2,
    .defaults = SWEEP_DEFAULTS("1"),
    .check = check,
    .run = run,
};

const command_t bandwidth_command = {
    .name = "bandwidth",
    .summary = "bytes and operations per second, beside raw UCP",
    .example = "srun --mpi=pmix -N 2 -n 16 oriel-bench bandwidth --pattern pairs --sizes 4k:4M",
    .min_ranks = 2,
    .defaults = SWEEP_DEFAULTS(""),
    .check = check,
    .run = run,
};
