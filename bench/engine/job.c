/* SPDX-License-Identifier: BSD-3-Clause */
#include "engine/job.h"

#include "engine/stats.h"

#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static volatile sig_atomic_t caught_signal;
static int stop_reason;
static int64_t deadline = INT64_MAX;

int job_rank(void)
{
    return oriel_team_rank(oriel_team_world());
}

int job_size(void)
{
    return oriel_team_size(oriel_team_world());
}

/* One write, so that the messages of several ranks do not mix. */
static void complain(const char *kind, const char *format, va_list arguments)
{
    char text[1024];
    (void)vsnprintf(text, sizeof text, format, arguments);
    if (job_rank() > 0)
        (void)fprintf(stderr, "oriel-bench: rank %d: %s%s\n", job_rank(), kind, text);
    else
        (void)fprintf(stderr, "oriel-bench: %s%s\n", kind, text);
}

void job_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain("", format, arguments);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void job_refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (job_rank() <= 0)
        complain("", format, arguments);
    va_end(arguments);
    if (job_size())
        must(oriel_finalize());
    exit(EXIT_USAGE);
}

void job_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (job_rank() == 0)
        complain("", format, arguments);
    va_end(arguments);
}

void job_wrong_data(const char *format, ...)
{
    if (stop_reason == STOP_WRONG_DATA)
        return;
    va_list arguments;
    va_start(arguments, format);
    complain("wrong data: ", format, arguments);
    va_end(arguments);
    stop_reason = STOP_WRONG_DATA;
}

void must_together(oriel_status_t status, oriel_team_t team)
{
    if (status == ORIEL_OK)
        return;
    if (oriel_team_rank(team) == 0)
        must(status);
    /* Rank 0 never comes, and the launcher ends the job when it has spoken. */
    (void)oriel_team_barrier(team);
    exit(EXIT_FAILURE);
}

void *allocated(void *pointer)
{
    if (!pointer)
        job_fail("out of memory");
    return pointer;
}

void *allocate(size_t count, size_t size)
{
    void *memory = NULL;
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX ||
        posix_memalign(&memory, CACHE_LINE, bytes + CACHE_LINE) != 0)
        job_fail("out of memory for %zu items of %zu bytes", count, size);
    return memset(memory, 0, bytes);
}

void *job_gather(const void *mine, size_t bytes, oriel_team_t team)
{
    void *all = allocate((size_t)oriel_team_size(team), bytes);
    must(oriel_team_allgather(mine, all, bytes, team));
    return all;
}

size_t job_largest(size_t mine, oriel_team_t team)
{
    size_t *all = job_gather(&mine, sizeof mine, team);
    for (int rank = 0; rank < oriel_team_size(team); rank++)
        if (all[rank] > mine)
            mine = all[rank];
    free(all);
    return mine;
}

json_t *job_gather_json(json_t *mine)
{
    size_t bytes = job_largest(json_dumpb(mine, NULL, 0, JSON_COMPACT) + 1, oriel_team_world());
    char *text = allocate(bytes, 1);
    json_dumpb(mine, text, bytes, JSON_COMPACT);
    json_decref(mine);
    char *all = job_gather(text, bytes, oriel_team_world());
    json_t *joined = allocated(json_array());
    for (size_t rank = 0; job_rank() == 0 && rank < (size_t)job_size(); rank++) {
        json_t *part = json_loads(all + rank * bytes, 0, NULL);
        if (json_array_extend(joined, part) != 0)
            job_fail("cannot read what rank %zu sent", rank);
        json_decref(part);
    }
    free(all);
    free(text);
    return joined;
}

oriel_team_t job_pair(int first, int second)
{
    oriel_team_t pair;
    bool member = job_rank() == first || job_rank() == second;
    must(oriel_team_split(oriel_team_world(), member ? first : -1, job_rank() != first, &pair));
    return pair;
}

static void note_signal(int number)
{
    caught_signal = number;
}

void job_catch_signals(void)
{
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    if (sigaction(SIGINT, &action, NULL) != 0 || sigaction(SIGTERM, &action, NULL) != 0)
        job_fail("cannot catch signals: %m");
}

void job_limit_time(int64_t nanoseconds)
{
    deadline = clock_now() + nanoseconds;
}

bool job_goes_on(oriel_team_t team)
{
    int mine = MAX(caught_signal, clock_now() > deadline ? STOP_TIME_LIMIT : STOP_NONE);
    stop_reason = (int)job_largest((size_t)MAX(stop_reason, mine), team);
    return stop_reason == STOP_NONE;
}

int job_stop_reason(void)
{
    return stop_reason;
}
