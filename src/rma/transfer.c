/* SPDX-License-Identifier: BSD-3-Clause */
/* Put and get. Each tries a word on the direct path, then any contiguous data there, then the rest.
 */
#include "rma/operate.h"

#define TRANSFER(verb_, op_, flags_, local_side)                                                   \
    .action = {verb_, ELEMENT_BYTE, op_, flags_}, .rank = target, .disp = disp,                    \
    .side[SIDE_TARGET] = {NULL, target_count, target_type},                                        \
    .side[local_side] = {origin, origin_count, origin_type}
#define PUT(flags) TRANSFER(VERB_PUT, ORIEL_REPLACE, flags, SIDE_ORIGIN)
#define GET(flags) TRANSFER(VERB_GET, ORIEL_NO_OP, flags, SIDE_RESULT)

/* The place and size in a direct target, if the call is plain and, with `word`, has 8 bytes. */
INLINE bool mapped_at(const void *origin, size_t origin_count, oriel_type_t origin_type, int rank,
                      ptrdiff_t disp, size_t target_count, oriel_type_t target_type,
                      const struct oriel_win *win, bool word, void **memory, size_t *bytes)
{
    const struct target *target = fast_target(win, rank);
    size_t offset = 0;
    if (UNLIKELY(!target || origin_type != target_type || origin_count != target_count || !origin))
        return false;
    *bytes = plain_bytes(origin_type, origin_count);
    if (UNLIKELY(word ? *bytes != sizeof(uint64_t) ||
                            !locate(target, disp, sizeof(uint64_t), &offset)
                      : !*bytes || !locate(target, disp, *bytes, &offset)))
        return false;
    *memory = (void *)(target->memory + offset);
    return true;
}

#define ARGUMENTS origin, origin_count, origin_type, target, disp, target_count, target_type, win

static NOINLINE oriel_status_t put_any(const void *origin, size_t origin_count,
                                       oriel_type_t origin_type, int target, ptrdiff_t disp,
                                       size_t target_count, oriel_type_t target_type,
                                       oriel_win_t win)
{
    void *memory = NULL;
    size_t bytes = 0;
    if (!mapped_at(ARGUMENTS, false, &memory, &bytes))
        return operate(win, &(struct call){PUT(0)});
    copy_bytes(memory, origin, bytes);
    return ORIEL_OK;
}

static NOINLINE oriel_status_t get_any(void *origin, size_t origin_count, oriel_type_t origin_type,
                                       int target, ptrdiff_t disp, size_t target_count,
                                       oriel_type_t target_type, oriel_win_t win)
{
    void *memory = NULL;
    size_t bytes = 0;
    if (!mapped_at(ARGUMENTS, false, &memory, &bytes))
        return operate(win, &(struct call){GET(0)});
    copy_bytes(origin, memory, bytes);
    return ORIEL_OK;
}

oriel_status_t oriel_put(const void *origin, size_t origin_count, oriel_type_t origin_type,
                         int target, ptrdiff_t disp, size_t target_count, oriel_type_t target_type,
                         oriel_win_t win)
{
    void *memory = NULL;
    size_t bytes = 0;
    if (!mapped_at(ARGUMENTS, true, &memory, &bytes))
        return put_any(ARGUMENTS);
    copy_bytes(memory, origin, sizeof(uint64_t));
    return ORIEL_OK;
}

oriel_status_t oriel_get(void *origin, size_t origin_count, oriel_type_t origin_type, int target,
                         ptrdiff_t disp, size_t target_count, oriel_type_t target_type,
                         oriel_win_t win)
{
    void *memory = NULL;
    size_t bytes = 0;
    if (!mapped_at(ARGUMENTS, true, &memory, &bytes))
        return get_any(ARGUMENTS);
    copy_bytes(origin, memory, sizeof(uint64_t));
    return ORIEL_OK;
}

oriel_status_t oriel_rput(const void *origin, size_t origin_count, oriel_type_t origin_type,
                          int target, ptrdiff_t disp, size_t target_count, oriel_type_t target_type,
                          oriel_win_t win, oriel_request_t *request)
{
    REQUIRE(request);
    return operate(win, &(struct call){PUT(0), .request = request});
}

oriel_status_t oriel_rget(void *origin, size_t origin_count, oriel_type_t origin_type, int target,
                          ptrdiff_t disp, size_t target_count, oriel_type_t target_type,
                          oriel_win_t win, oriel_request_t *request)
{
    REQUIRE(request);
    return operate(win, &(struct call){GET(0), .request = request});
}

oriel_status_t oriel_put_notify(const void *origin, size_t origin_count, oriel_type_t origin_type,
                                int target, ptrdiff_t disp, size_t target_count,
                                oriel_type_t target_type, size_t counter, oriel_win_t win)
{
    return operate(win, &(struct call){PUT(ACTION_COUNTED), .counter = counter});
}

oriel_status_t oriel_get_notify(void *origin, size_t origin_count, oriel_type_t origin_type,
                                int target, ptrdiff_t disp, size_t target_count,
                                oriel_type_t target_type, size_t counter, oriel_win_t win)
{
    return operate(win, &(struct call){GET(ACTION_COUNTED), .counter = counter});
}
