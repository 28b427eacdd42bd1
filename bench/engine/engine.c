/* SPDX-License-Identifier: BSD-3-Clause */
#include "engine/engine.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    PILOT_ROUNDS = 2,         /* They warm up and find the pace, and are not reported. */
    MIN_SAMPLES = 3,          /* Unless even those would overstay a round. */
    MAX_SAMPLES = 1 << 22,    /* Of a thread, in all rounds. */
    MAX_ROUND_NS = 200000000, /* A launcher gives an interrupted job a second or so to end. */
    CLOCK_COSTS_PER_SAMPLE = 20,
    BY_CLOCK_HEADROOM = 16, /* A thread that outruns the slowest by more keeps no more samples. */
};

/* The shape of a round, which is the same on all ranks. */
typedef struct plan {
    size_t samples, steps_per_sample;
    double nanoseconds;
} plan_t;

typedef struct runner {
    const trial_t *trial;
    const plan_t *plan;
    size_t index;
    pthread_t thread;
    pthread_barrier_t *gate;
    double *samples;
    size_t room, taken;
    int64_t start, end;
} runner_t;

/* One round, of a rank or of the team. */
typedef struct tally {
    double median, elapsed, mean_step, operations, clock_cost;
} tally_t;

/* A trial while it is being measured. */
typedef struct series {
    plan_t plan;
    double *times, *rates; /* By round. */
    double *samples;       /* Of this rank, from all reported rounds. */
    size_t sample_count, steps_per_sample;
} series_t;

/* One reading of the clock ends a sample and starts the next. */
static double take_sample(runner_t *runner)
{
    const trial_t *trial = runner->trial;
    int64_t start = runner->end;
    if (trial->timed_step) {
        double time = trial->timed_step(trial->context);
        runner->end = clock_now();
        return time;
    }
    trial->run(trial->context, runner->index, runner->plan->steps_per_sample);
    runner->end = clock_now();
    return clock_interval(start, runner->end) / (double)runner->plan->steps_per_sample;
}

static void *take_samples(void *argument)
{
    runner_t *runner = argument;
    (void)pthread_barrier_wait(runner->gate);
    (void)take_sample(runner); /* Brings back what the checks evicted from the caches. */
    runner->start = runner->end = clock_now();
    const int64_t deadline = runner->start + (int64_t)runner->plan->nanoseconds;
    do {
        const double sample = take_sample(runner);
        if (runner->taken++ < runner->room)
            runner->samples[runner->taken - 1] = sample;
    } while (runner->trial->by_clock ? runner->end < deadline : runner->taken < runner->room);
    return NULL;
}

static void run_threads(runner_t **runners, size_t count)
{
    pthread_barrier_t gate;
    int error = pthread_barrier_init(&gate, NULL, (unsigned)count);
    for (size_t i = 0; i < count && !error; i++) {
        runners[i]->gate = &gate;
        if (i > 0)
            error = pthread_create(&runners[i]->thread, NULL, take_samples, runners[i]);
    }
    if (error)
        job_fail("cannot start %zu threads: %s", count, strerror(error));
    take_samples(runners[0]);
    for (size_t i = 1; i < count; i++)
        (void)pthread_join(runners[i]->thread, NULL);
    (void)pthread_barrier_destroy(&gate);
}

/* Adds the runners' samples to the series. */
static tally_t tally_rank(const trial_t *trial, runner_t **runners, series_t *series)
{
    size_t before = series->sample_count, taken = 0;
    int64_t start = INT64_MAX, end = 0;
    for (size_t i = 0; i < trial->threads; i++) {
        const runner_t *runner = runners[i];
        const size_t kept = MIN(runner->taken, runner->room);
        series->samples =
            allocated(reallocarray(series->samples, series->sample_count + kept, sizeof(double)));
        memcpy(series->samples + series->sample_count, runner->samples, kept * sizeof(double));
        series->sample_count += kept;
        taken += runner->taken;
        start = runner->start < start ? runner->start : start;
        end = runner->end > end ? runner->end : end;
    }
    double steps = (double)(taken * series->plan.steps_per_sample);
    double clock_share = clock_cost() * (double)taken / (double)trial->threads;
    double elapsed = fmax((double)(end - start) - clock_share, 1);
    return (tally_t){.median =
                         stats_median(series->samples + before, series->sample_count - before),
                     .elapsed = elapsed,
                     .mean_step = elapsed * (double)trial->threads / steps,
                     .operations = steps * (double)trial->operations,
                     .clock_cost = clock_cost()};
}

static tally_t tally_team(tally_t mine, oriel_team_t team)
{
    tally_t *all = job_gather(&mine, sizeof mine, team), sum = {0};
    for (int rank = 0; rank < oriel_team_size(team); rank++) {
        sum.median = fmax(sum.median, all[rank].median);
        sum.elapsed = fmax(sum.elapsed, all[rank].elapsed);
        sum.mean_step = fmax(sum.mean_step, all[rank].mean_step);
        sum.clock_cost = fmax(sum.clock_cost, all[rank].clock_cost);
        sum.operations += all[rank].operations;
    }
    free(all);
    return sum;
}

static runner_t *new_runner(const trial_t *trial, const plan_t *plan, size_t index)
{
    runner_t *runner = allocate(1, sizeof *runner);
    *runner = (runner_t){.trial = trial, .plan = plan, .index = index};
    runner->room = plan->samples * (trial->by_clock ? BY_CLOCK_HEADROOM : 1);
    runner->samples = allocate(runner->room, sizeof(double));
    return runner;
}

static tally_t run_round(const trial_t *trial, series_t *series, oriel_team_t team)
{
    const plan_t *plan = &series->plan;
    runner_t **runners = allocate(trial->threads, sizeof(runner_t *));
    for (size_t i = 0; i < trial->threads; i++)
        runners[i] = new_runner(trial, plan, i);
    if (trial->begin)
        trial->begin(trial->context);
    must(oriel_team_barrier(team));
    if (trial->threads)
        run_threads(runners, trial->threads);
    else if (trial->bystander)
        clock_sleep((int64_t)plan->nanoseconds);
    if (trial->end)
        trial->end(trial->context, (plan->samples + 1) * plan->steps_per_sample);
    bool counts = trial->threads && trial->operations;
    tally_t mine = counts ? tally_rank(trial, runners, series) : (tally_t){0};
    for (size_t i = 0; i < trial->threads; i++) {
        free(runners[i]->samples);
        free(runners[i]);
    }
    free(runners);
    return tally_team(mine, team);
}

/* Each round is planned from the last, so that one stall does not starve all the others. */
static plan_t plan_round(const trial_t *trial, tally_t last, effort_t effort)
{
    double nanoseconds = effort.nanoseconds / (double)effort.rounds;
    double shortest =
        fmax(CLOCK_COSTS_PER_SAMPLE * last.clock_cost, effort.nanoseconds / MAX_SAMPLES);
    double steps = trial->timed_step ? 1 : fmax(ceil(shortest / fmax(last.median, 1)), 1);
    double samples = nanoseconds / fmax(steps * last.mean_step, shortest);
    if (trial->max_steps)
        samples = fmin(samples, (double)trial->max_steps / steps - 1);
    double fewest = (MIN_SAMPLES + 1) * last.mean_step > MAX_ROUND_NS ? 1 : MIN_SAMPLES;
    return (plan_t){(size_t)fmax(samples, fewest), (size_t)steps, nanoseconds};
}

static void advance(const trial_t *trial, series_t *series, size_t round, effort_t effort,
                    oriel_team_t team)
{
    tally_t tally = run_round(trial, series, team);
    if (round < PILOT_ROUNDS) {
        series->sample_count = 0;
    } else {
        series->times[round - PILOT_ROUNDS] = tally.median;
        series->rates[round - PILOT_ROUNDS] = tally.operations / tally.elapsed * 1e9;
        series->steps_per_sample = series->plan.steps_per_sample;
    }
    series->plan = plan_round(trial, tally, effort);
}

static result_t summarize(series_t *series, size_t rounds, oriel_team_t team)
{
    result_t result = {.time = stats_estimate(series->times, rounds),
                       .rate = stats_estimate(series->rates, rounds),
                       .rounds = rounds,
                       .samples = series->sample_count,
                       .steps_per_sample = series->steps_per_sample};
    if (series->sample_count)
        result.spread = stats_spread(series->samples, series->sample_count);
    result_t *all = job_gather(&result, sizeof result, team);
    result = all[0];
    for (int rank = 1; rank < oriel_team_size(team); rank++)
        if (all[rank].samples && all[rank].spread.p99 >= result.spread.p99)
            result = all[rank];
    free(all);
    return result;
}

bool engine_measure(const trial_t *trials, size_t count, effort_t effort, oriel_team_t team,
                    result_t *results)
{
    (void)clock_cost(); /* Measured now, before there are threads. */
    effort.rounds =
        MAX(effort.rounds, MIN((size_t)(effort.nanoseconds / MAX_ROUND_NS), MAX_ROUNDS));
    series_t *series = allocate(count, sizeof *series);
    for (size_t i = 0; i < count; i++)
        series[i] = (series_t){.plan = {.samples = 1, .steps_per_sample = 1},
                               .times = allocate(effort.rounds, sizeof(double)),
                               .rates = allocate(effort.rounds, sizeof(double))};
    bool going = true;
    for (size_t round = 0; going && round < PILOT_ROUNDS + effort.rounds; round++) {
        for (size_t i = 0; going && i < count; i++) {
            advance(&trials[i], &series[i], round, effort, team);
            going = job_goes_on(team);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (going)
            results[i] = summarize(&series[i], effort.rounds, team);
        free(series[i].times);
        free(series[i].rates);
        free(series[i].samples);
    }
    free(series);
    return going;
}
