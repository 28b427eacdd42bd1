/* SPDX-License-Identifier: BSD-3-Clause */
/* Put and get. Each tries a direct word or block, any plain call, a simple layout, and the rest. */
#include "rma/simple.h"

#define THERE target, disp, BUFFER(NULL, target_count, target_type)
#define HERE BUFFER(origin, origin_count, origin_type)
#define PUT(flags) (struct action) PUT_ACTION(flags), THERE, HERE, NO_BUFFER
#define GET(flags) (struct action) GET_ACTION(flags), THERE, NO_BUFFER, HERE
#define ARGUMENTS origin, origin_count, origin_type, target, disp, target_count, target_type, win

static NOINLINE oriel_status_t put_any(const void *origin, size_t origin_count,
                                       oriel_type_t origin_type, int target, ptrdiff_t disp,
                                       size_t target_count, oriel_type_t target_type,
                                       oriel_win_t win)
{
    oriel_status_t status = ORIEL_OK;
    if (operate_simply((struct action)PUT_ACTION(0), ARGUMENTS, &status))
        return status;
    return operate_with(win, PUT(0), 0, NULL);
}

static NOINLINE oriel_status_t get_any(void *origin, size_t origin_count, oriel_type_t origin_type,
                                       int target, ptrdiff_t disp, size_t target_count,
                                       oriel_type_t target_type, oriel_win_t win)
{
    oriel_status_t status = ORIEL_OK;
    if (operate_simply((struct action)GET_ACTION(0), ARGUMENTS, &status))
        return status;
    return operate_with(win, GET(0), 0, NULL);
}

static NOINLINE oriel_status_t put_plain(const void *origin, size_t count, oriel_type_t type,
                                         int target, ptrdiff_t disp, oriel_win_t win)
{
    oriel_status_t status = ORIEL_OK;
    if (operate_plain(win, (struct action)PUT_ACTION(0), target, disp, count, type, origin, NULL,
                      &status))
        return status;
    return put_any(origin, count, type, target, disp, count, type, win);
}

static NOINLINE oriel_status_t get_plain(void *origin, size_t count, oriel_type_t type, int target,
                                         ptrdiff_t disp, oriel_win_t win)
{
    oriel_status_t status = ORIEL_OK;
    if (operate_plain(win, (struct action)GET_ACTION(0), target, disp, count, type, NULL, origin,
                      &status))
        return status;
    return get_any(origin, count, type, target, disp, count, type, win);
}

/* Whether the call moves 8 plain bytes within a direct target, and if so, where they are. */
INLINE bool is_word(const void *origin, size_t count, oriel_type_t type,
                    const struct target *direct, ptrdiff_t disp, size_t *at)
{
    return LIKELY((uintptr_t)type < ELEMENTS_DENSE && count == per_word[(uintptr_t)type] &&
                  origin && locate(direct, disp, sizeof(uint64_t), at) && count);
}

/* These two stand apart, since a stack frame would cost a small copy a tenth more. */

static NOINLINE oriel_status_t put_direct(const void *origin, size_t count, oriel_type_t type,
                                          struct target *direct, ptrdiff_t disp, oriel_win_t win)
{
    size_t at = 0;
    const size_t bytes = small_bytes(origin, count, type, direct, disp, &at);
    if (!bytes)
        return put_any(origin, count, type, direct->rank, disp, count, type, win);
    if (bypass_is_due(direct, 1, bytes))
        return bypass_put_block(direct, at, bytes, origin);
    copy_bytes((void *)(direct->memory + at), origin, bytes);
    return ORIEL_OK;
}

static NOINLINE oriel_status_t get_direct(void *origin, size_t count, oriel_type_t type,
                                          const struct target *direct, ptrdiff_t disp,
                                          oriel_win_t win)
{
    size_t at = 0;
    const size_t bytes = small_bytes(origin, count, type, direct, disp, &at);
    if (!bytes)
        return get_any(origin, count, type, direct->rank, disp, count, type, win);
    copy_bytes(origin, (const void *)(direct->memory + at), bytes);
    return ORIEL_OK;
}

oriel_status_t oriel_put(const void *origin, size_t origin_count, oriel_type_t origin_type,
                         int target, ptrdiff_t disp, size_t target_count, oriel_type_t target_type,
                         oriel_win_t win)
{
    struct target *direct = NULL;
    size_t at = 0;
    if (UNLIKELY(origin_type != target_type) || UNLIKELY(origin_count != target_count))
        return put_any(ARGUMENTS);
    if (!is_fast(win, target, &direct))
        return put_plain(origin, origin_count, origin_type, target, disp, win);
    if (!is_word(origin, origin_count, origin_type, direct, disp, &at))
        return put_direct(origin, origin_count, origin_type, direct, disp, win);
    copy_bytes((void *)(direct->memory + at), origin, sizeof(uint64_t));
    return ORIEL_OK;
}

oriel_status_t oriel_get(void *origin, size_t origin_count, oriel_type_t origin_type, int target,
                         ptrdiff_t disp, size_t target_count, oriel_type_t target_type,
                         oriel_win_t win)
{
    struct target *direct = NULL;
    size_t at = 0;
    if (UNLIKELY(origin_type != target_type) || UNLIKELY(origin_count != target_count))
        return get_any(ARGUMENTS);
    if (!is_fast(win, target, &direct))
        return get_plain(origin, origin_count, origin_type, target, disp, win);
    if (!is_word(origin, origin_count, origin_type, direct, disp, &at))
        return get_direct(origin, origin_count, origin_type, direct, disp, win);
    copy_bytes(origin, (const void *)(direct->memory + at), sizeof(uint64_t));
    return ORIEL_OK;
}

static NOINLINE oriel_status_t rput_any(const void *origin, size_t origin_count,
                                        oriel_type_t origin_type, int target, ptrdiff_t disp,
                                        size_t target_count, oriel_type_t target_type,
                                        oriel_win_t win, oriel_request_t *request)
{
    oriel_status_t status = ORIEL_OK;
    if (origin_count == target_count && origin_type == target_type &&
        request_plain(win, (struct action)PUT_ACTION(0), target, disp, target_count, target_type,
                      origin, NULL, request, &status))
        return status;
    return operate_with(win, PUT(0), 0, request);
}

static NOINLINE oriel_status_t rget_any(void *origin, size_t origin_count, oriel_type_t origin_type,
                                        int target, ptrdiff_t disp, size_t target_count,
                                        oriel_type_t target_type, oriel_win_t win,
                                        oriel_request_t *request)
{
    oriel_status_t status = ORIEL_OK;
    if (origin_count == target_count && origin_type == target_type &&
        request_plain(win, (struct action)GET_ACTION(0), target, disp, target_count, target_type,
                      NULL, origin, request, &status))
        return status;
    return operate_with(win, GET(0), 0, request);
}

oriel_status_t oriel_rput(const void *origin, size_t origin_count, oriel_type_t origin_type,
                          int target, ptrdiff_t disp, size_t target_count, oriel_type_t target_type,
                          oriel_win_t win, oriel_request_t *request)
{
    REQUIRE(request);
    if (needs_no_request(win, target, request))
        return oriel_put(ARGUMENTS);
    return rput_any(ARGUMENTS, request);
}

oriel_status_t oriel_rget(void *origin, size_t origin_count, oriel_type_t origin_type, int target,
                          ptrdiff_t disp, size_t target_count, oriel_type_t target_type,
                          oriel_win_t win, oriel_request_t *request)
{
    REQUIRE(request);
    TRY(needs_no_request(win, target, request) ? oriel_get(ARGUMENTS)
                                               : rget_any(ARGUMENTS, request));
    /* If it is complete already, a program that spins on it need make no other call. */
    return worker_nudge(NUDGE_LIGHT);
}

oriel_status_t oriel_put_notify(const void *origin, size_t origin_count, oriel_type_t origin_type,
                                int target, ptrdiff_t disp, size_t target_count,
                                oriel_type_t target_type, size_t counter, oriel_win_t win)
{
    return operate_with(win, PUT(ACTION_COUNTED), counter, NULL);
}

oriel_status_t oriel_get_notify(void *origin, size_t origin_count, oriel_type_t origin_type,
                                int target, ptrdiff_t disp, size_t target_count,
                                oriel_type_t target_type, size_t counter, oriel_win_t win)
{
    return operate_with(win, GET(ACTION_COUNTED), counter, NULL);
}
