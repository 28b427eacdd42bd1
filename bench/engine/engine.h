/* SPDX-License-Identifier: BSD-3-Clause */
/* The one measuring loop. Everything that is timed in rounds is a trial. */
#ifndef BENCH_ENGINE_H
#define BENCH_ENGINE_H

#include "engine/job.h"
#include "engine/stats.h"

/* One rank's part in something to time. Only one of `run` and `timed_step` is set. */
typedef struct trial {
    void *context;
    /* Before each round; a barrier follows. May be NULL. */
    void (*begin)(void *context);
    void (*run)(void *context, size_t thread, size_t steps);
    /* Takes one step, and returns the nanoseconds of the part that matters. */
    double (*timed_step)(void *context);
    /* After each round, with the steps that each thread was to take. May be NULL. */
    void (*end)(void *context, size_t steps);
    size_t threads;    /* How many threads of this rank take steps. */
    size_t operations; /* In one step of a thread. With 0, this rank's times do not count. */
    size_t max_steps;  /* In one round, or 0 for no limit. */
    bool by_clock;     /* Each thread takes as many steps as it can in the time of a round. */
    bool bystander;    /* Nobody needs this rank during a round, so it leaves its core alone. */
} trial_t;

typedef struct effort {
    size_t rounds;      /* At least; a long time is cut into more. */
    double nanoseconds; /* For all rounds of one trial. */
} effort_t;

typedef struct result {
    estimate_t time; /* Nanoseconds per step, on the slowest rank. */
    estimate_t rate; /* Operations per second, of all ranks together. */
    spread_t spread; /* Of the rank with the highest 99th percentile. */
    size_t rounds, samples;
    size_t steps_per_sample; /* More than 1 where a step is too short for the clock. */
} result_t;

/*
 * Measures `count` trials in alternating rounds, so that they meet the same noise. Collective; all
 * ranks get the same results, or all get false because the job is stopping.
 */
bool engine_measure(const trial_t *trials, size_t count, effort_t effort, oriel_team_t team,
                    result_t *results);

#endif
