/* SPDX-License-Identifier: BSD-3-Clause */
/* The calls on a window. Open MPI has checked the arguments, and calls the error handler. */
#include "osc.h"

#include "mpi/common/operations.h"
#include "mpi/common/windows.h"

#include <ompi/request/request.h>

ALWAYS_INLINE int hand_over(oriel_request_t native, ompi_win_t *win, ompi_request_t **request)
{
    *request = &ompi_request_empty;
    return native ? request_watch(native, win, request) : MPI_SUCCESS;
}

#define OPERATION(name, kind)                                                                      \
    static NOINLINE int name##_any(kind##_PARAMETERS(int), ompi_win_t *win)                        \
    {                                                                                              \
        return finish(win, rma_call((struct call){kind##_MEMBERS}, native_of(win)));               \
    }                                                                                              \
    static int name(kind##_PARAMETERS(int), ompi_win_t *win)                                       \
    {                                                                                              \
        const struct call c = {kind##_MEMBERS};                                                    \
        struct translation t;                                                                      \
        if (!translate_usual(&c, &t))                                                              \
            return name##_any(kind##_ARGUMENTS, win);                                              \
        return finish(win, from_oriel(rma_issue(&c, &t, native_of(win))));                         \
    }

#define IN_BOTH_FORMS(name, kind)                                                                  \
    OPERATION(name, kind)                                                                          \
    static int r##name(kind##_PARAMETERS(int), ompi_win_t *win, ompi_request_t **request)          \
    {                                                                                              \
        oriel_request_t native = NULL;                                                             \
        int error = rma_call((struct call){kind##_MEMBERS, .request = &native}, native_of(win));   \
        return finish(win, error ? error : hand_over(native, win, request));                       \
    }

IN_BOTH_FORMS(put, PUT)
IN_BOTH_FORMS(get, GET)
IN_BOTH_FORMS(accumulate, ACCUMULATE)
IN_BOTH_FORMS(get_accumulate, GET_ACCUMULATE)
OPERATION(fetch_and_op, FETCH_AND_OP)
OPERATION(compare_and_swap, COMPARE_AND_SWAP)

#define ON_WINDOW(name)                                                                            \
    static int win_##name(ompi_win_t *win)                                                         \
    {                                                                                              \
        return finish(win, from_oriel(oriel_win_##name(native_of(win))));                          \
    }

#define ON_RANK(name)                                                                              \
    static int win_##name(int rank, ompi_win_t *win)                                               \
    {                                                                                              \
        return finish(win, rma_on_rank(oriel_win_##name, rank, native_of(win)));                   \
    }

#define WITH_MODE(name)                                                                            \
    static int win_##name(int mode, ompi_win_t *win)                                               \
    {                                                                                              \
        return finish(win, from_oriel(oriel_win_##name(assertions_of(mode), native_of(win))));     \
    }

void group_forget(struct known_group *known)
{
    if (known->group)
        OBJ_RELEASE(known->group);
    known->group = NULL;
}

static NOINLINE int group_learn(struct known_group *known, ompi_group_t *group, ompi_win_t *win)
{
    group_forget(known);
    int error = group_translate(group, win->w_group, &known->ranks);
    if (!error) {
        OBJ_RETAIN(group);
        known->group = group;
    }
    return error;
}

#define ON_GROUP(name)                                                                             \
    static int win_##name(ompi_group_t *group, int mode, ompi_win_t *win)                          \
    {                                                                                              \
        struct known_group *known = &module_of(win)->name##ed;                                     \
        int error = group && known->group == group ? MPI_SUCCESS : group_learn(known, group, win); \
        return finish(                                                                             \
            win,                                                                                   \
            error ? error : rma_on_group(oriel_win_##name, &known->ranks, mode, native_of(win)));  \
    }

ON_WINDOW(complete)
ON_WINDOW(wait)
ON_WINDOW(unlock_all)
ON_WINDOW(flush_all)
ON_WINDOW(flush_local_all)
ON_WINDOW(sync)
ON_RANK(unlock)
ON_RANK(flush)
ON_RANK(flush_local)
WITH_MODE(fence)
WITH_MODE(lock_all)
ON_GROUP(post)
ON_GROUP(start)

static int win_test(ompi_win_t *win, int *flag)
{
    return finish(win, from_oriel(oriel_win_test(native_of(win), flag)));
}

static int win_lock(int type, int rank, int mode, ompi_win_t *win)
{
    return finish(win, rma_lock(type, rank, mode, native_of(win)));
}

static int win_attach(ompi_win_t *win, void *base, size_t size)
{
    return finish(win, from_oriel(oriel_win_attach(native_of(win), base, size)));
}

static int win_detach(ompi_win_t *win, const void *base)
{
    return finish(win, from_oriel(oriel_win_detach(native_of(win), base)));
}

static int win_shared_query(ompi_win_t *win, int rank, size_t *size, int *disp_unit, void *baseptr)
{
    size_t unit;
    int error = window_shared_query(native_of(win), rank, size, &unit, baseptr);
    if (!error)
        *disp_unit = (int)unit;
    return finish(win, error);
}

const ompi_osc_base_module_t module_calls = {
    .osc_win_shared_query = win_shared_query,
    .osc_win_attach = win_attach,
    .osc_win_detach = win_detach,
    .osc_free = module_free,
    .osc_put = put,
    .osc_get = get,
    .osc_accumulate = accumulate,
    .osc_compare_and_swap = compare_and_swap,
    .osc_fetch_and_op = fetch_and_op,
    .osc_get_accumulate = get_accumulate,
    .osc_rput = rput,
    .osc_rget = rget,
    .osc_raccumulate = raccumulate,
    .osc_rget_accumulate = rget_accumulate,
    .osc_fence = win_fence,
    .osc_start = win_start,
    .osc_complete = win_complete,
    .osc_post = win_post,
    .osc_wait = win_wait,
    .osc_test = win_test,
    .osc_lock = win_lock,
    .osc_unlock = win_unlock,
    .osc_lock_all = win_lock_all,
    .osc_unlock_all = win_unlock_all,
    .osc_sync = win_sync,
    .osc_flush = win_flush,
    .osc_flush_all = win_flush_all,
    .osc_flush_local = win_flush_local,
    .osc_flush_local_all = win_flush_local_all,
};
