/* SPDX-License-Identifier: BSD-3-Clause */
/* The job as the benchmarks see it: its ranks, its failures, and how it stops early. */
#ifndef BENCH_JOB_H
#define BENCH_JOB_H

#include <jansson.h>
#include <oriel.h>
#include <stdbool.h>
#include <sys/param.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

enum { CACHE_LINE = 64 };

enum { EXIT_USAGE = 2 };

/* Why the job stops early; the greatest wins. Between the last two lie the signals' numbers. */
enum { STOP_NONE = 0, STOP_TIME_LIMIT = 1, STOP_WRONG_DATA = 256 };

int job_rank(void);
int job_size(void);

/* Prints the message, and ends this rank with status 1. */
_Noreturn void job_fail(const char *format, ...) PRINTF_LIKE(1);

/* Collective: prints the message once, leaves the job, and ends every rank with EXIT_USAGE. */
_Noreturn void job_refuse(const char *format, ...) PRINTF_LIKE(1);

/* Prints the message on rank 0. */
void job_note(const char *format, ...) PRINTF_LIKE(1);

static inline void must(oriel_status_t status)
{
    if (status != ORIEL_OK)
        job_fail("%s", oriel_last_error());
}

/* For a collective call that fails on every rank alike: only one of them says so. */
void must_together(oriel_status_t status, oriel_team_t team);

/* Returns `pointer`, or fails if an allocation made it NULL. */
void *allocated(void *pointer);

/* Returns zeroed memory that shares no cache line. Release it with free(). */
void *allocate(size_t count, size_t size);

/* Returns every member's `bytes`, in rank order. Release them with free(). */
void *job_gather(const void *mine, size_t bytes, oriel_team_t team);

size_t job_largest(size_t mine, oriel_team_t team);

/* Consumes an array on each rank, and returns all of them joined on rank 0, empty elsewhere. */
json_t *job_gather_json(json_t *mine);

/* Returns the team of two ranks, `first` first. A rank that is neither of them gets NULL. */
oriel_team_t job_pair(int first, int second);

void job_catch_signals(void);
void job_limit_time(int64_t nanoseconds);

/* Prints the message, and has the job stop and fail. */
void job_wrong_data(const char *format, ...) PRINTF_LIKE(1);

/* Collective: whether no member has a reason to stop. All members get the same answer. */
bool job_goes_on(oriel_team_t team);

/* The reason that job_goes_on() last agreed on. */
int job_stop_reason(void);

#endif
