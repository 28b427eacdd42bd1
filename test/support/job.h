/* SPDX-License-Identifier: BSD-3-Clause */
/* Launches a job from a Criterion test, with a time limit, and captures its output. */
#ifndef TEST_SUPPORT_JOB_H
#define TEST_SUPPORT_JOB_H

#include <stdbool.h>

/*
 * The strings are shell text, run in the top build directory with $top_srcdir set. The caller's
 * environment passes through, so the suite can run on any UCX transport. TEST_TIME_SCALE=N
 * multiplies every time limit, for sanitizers and emulators.
 */
typedef struct {
    const char *command; /* The program and its arguments. */
    int ranks;           /* 0 runs the command with no launcher. */
    int hosts;           /* 2 puts even and odd ranks on two test hosts joined by TCP. */
    const char *env;     /* "NAME=value NAME=value", or NULL. */
    const char *options; /* For the launcher (oriel-run, or mpirun on two hosts), or NULL. */
    int seconds;         /* The time limit; 0 means 120. */
} job_t;

typedef struct {
    int status; /* The exit status, or 128 plus the signal. */
    char *out;
    char *err;
} job_result_t;

/* Fails the test at the time limit, and skips it where the test hosts are not allowed. */
job_result_t job_run(job_t job);

/* Like job_run(), and fails the test, showing the output, unless the status is 0. */
job_result_t job_run_ok(job_t job);

/* job_run_ok() for a test that does not read the output. */
void job_passes(job_t job);

void job_result_free(job_result_t *result);

/* Counts the lines of `text` that match an extended regular expression. */
int count_lines(const char *text, const char *pattern);

#endif
