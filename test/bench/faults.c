/* SPDX-License-Identifier: BSD-3-Clause */
/* Makes Oriel misbehave under oriel-bench in the way that $FAULT names. */
#include <oriel.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__typeof__(oriel_put) __real_oriel_put, __wrap_oriel_put;
__typeof__(oriel_put_notify) __real_oriel_put_notify, __wrap_oriel_put_notify;
__typeof__(oriel_get) __real_oriel_get, __wrap_oriel_get;
__typeof__(oriel_accumulate) __real_oriel_accumulate, __wrap_oriel_accumulate;
__typeof__(oriel_fetch_and_op) __real_oriel_fetch_and_op, __wrap_oriel_fetch_and_op;

static bool fault_is(const char *name)
{
    const char *fault = getenv("FAULT");
    return fault && strcmp(fault, name) == 0;
}

oriel_status_t __wrap_oriel_put(const void *origin, size_t count, oriel_type_t type, int target,
                                ptrdiff_t disp, size_t target_count, oriel_type_t target_type,
                                oriel_win_t win)
{
    if (fault_is("short-put") && count > 1)
        target_count = --count;
    if (fault_is("no-stride"))
        return __real_oriel_put(origin, count, type, target, disp, count, type, win);
    return __real_oriel_put(origin, count, type, target, disp, target_count, target_type, win);
}

oriel_status_t __wrap_oriel_put_notify(const void *origin, size_t count, oriel_type_t type,
                                       int target, ptrdiff_t disp, size_t target_count,
                                       oriel_type_t target_type, size_t counter, oriel_win_t win)
{
    static int calls;
    if (fault_is("lost-notice") && ++calls == 7)
        return __real_oriel_put(origin, count, type, target, disp, target_count, target_type, win);
    return __real_oriel_put_notify(origin, count, type, target, disp, target_count, target_type,
                                   counter, win);
}

oriel_status_t __wrap_oriel_get(void *origin, size_t count, oriel_type_t type, int target,
                                ptrdiff_t disp, size_t target_count, oriel_type_t target_type,
                                oriel_win_t win)
{
    static int calls;
    if (fault_is("stale-get") && ++calls > 1)
        return ORIEL_OK;
    return __real_oriel_get(origin, count, type, target, disp, target_count, target_type, win);
}

oriel_status_t __wrap_oriel_accumulate(const void *origin, size_t count, oriel_type_t type,
                                       int target, ptrdiff_t disp, size_t target_count,
                                       oriel_type_t target_type, oriel_op_t op, oriel_win_t win)
{
    static int calls;
    if (fault_is("lost-update") && ++calls == 7)
        return ORIEL_OK;
    return __real_oriel_accumulate(origin, count, type, target, disp, target_count, target_type, op,
                                   win);
}

oriel_status_t __wrap_oriel_fetch_and_op(const void *origin, void *result, oriel_type_t type,
                                         int target, ptrdiff_t disp, oriel_op_t op, oriel_win_t win)
{
    static uint64_t elsewhere;
    if (fault_is("slow-origin") && oriel_team_rank(oriel_team_world()) == 1)
        usleep(5000);
    if (fault_is("wrong-fetch")) {
        *(uint64_t *)result = 0;
        result = &elsewhere;
    }
    return __real_oriel_fetch_and_op(origin, result, type, target, disp, op, win);
}
