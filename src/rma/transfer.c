/* SPDX-License-Identifier: BSD-3-Clause */
/* Put and get. Each tries a direct word or block, any plain call, a simple layout, and the rest. */
#include "rma/operate.h"

#define THERE target, disp, BUFFER(NULL, target_count, target_type)
#define HERE BUFFER(origin, origin_count, origin_type)
#define PUT(flags) (struct action) PUT_ACTION(flags), THERE, HERE, NO_BUFFER
#define GET(flags) (struct action) GET_ACTION(flags), THERE, NO_BUFFER, HERE
#define ARGUMENTS origin, origin_count, origin_type, target, disp, target_count, target_type, win

/* The size of `count` of a type if they are one block from its start, or else 0. */
INLINE size_t block_bytes(oriel_type_t type, size_t count)
{
    size_t bytes = 0;
    if ((uintptr_t)type < LAYOUT_LEAST)
        return plain_bytes(type, count);
    const struct part *root = &type->root[VIEW_BYTES];
    if (root->count != 1 || root->inner || root->offset || settings.contiguous_only ||
        (count > 1 && type->extent != (ptrdiff_t)root->bytes) ||
        __builtin_mul_overflow(count, root->bytes, &bytes))
        return 0;
    return bytes;
}

/* The runs of one copy of a layout, if they are few and too light for a sweep; or else NULL. */
INLINE const struct part *few_runs(const struct oriel_type *type, size_t *count)
{
    const struct part *root = &type->root[VIEW_BYTES];
    const struct shape *shape = root->inner;
    *count = shape ? shape->count : 1;
    if (!shape)
        return is_worth_a_sweep(root->count, root->bytes) ? NULL : root;
    return root->count == 1 && !root->offset && shape->depth == 1 && shape->count < RUN_LEAST &&
                   type->size[VIEW_BYTES] < SWEEP_LEAST
               ? shape->parts
               : NULL;
}

enum { RUNS_MOST = 32 }; /* of several structs; for more, a tile is faster */

/* Copies a few small layouts on the direct path. A side that is `packed` is one block. */
INLINE bool move_runs(struct action action, const void *origin, bool origin_packed,
                      struct target *target, ptrdiff_t disp, bool target_packed,
                      const struct oriel_type *type, size_t copies)
{
    size_t at = 0, count = 0;
    ptrdiff_t low = type->first, high = type->end;
    const struct part *runs = few_runs(type, &count);
    if (!runs || !origin ||
        (copies != 1 && (count == 1 || copies * count > RUNS_MOST ||
                         !span_repeat(&low, &high, copies, type->extent))) ||
        low < 0 ||
        !locate(target, disp, target_packed ? copies * type->size[VIEW_BYTES] : (size_t)high, &at))
        return false;
    for (size_t done = 0, shift = 0; copies--; shift += (size_t)type->extent)
        for (const struct part *run = runs; run < runs + count;
             done += run->count * run->bytes, run++) {
            const struct side spread = {(uintptr_t)run->offset + shift, run->stride},
                              packed = {done, (ptrdiff_t)run->bytes};
            struct side here = origin_packed ? packed : spread,
                        there = target_packed ? packed : spread;
            here.at += (uintptr_t)origin;
            there.at += at;
            direct_apply(target->hub, target->control, target->memory, action,
                         &(struct piece){run->bytes, run->count, .side = {there, here, here}});
        }
    return true;
}

/*
 * The short cuts for calls with layouts. Either both sides are one block, or a few copies of a
 * layout meet the same or one block. False, with nothing done, for all that operate() must see to.
 */
INLINE bool move_simply(struct action action, const void *origin, size_t origin_count,
                        oriel_type_t origin_type, int target, ptrdiff_t disp, size_t target_count,
                        oriel_type_t target_type, oriel_win_t win, oriel_status_t *status)
{
    const size_t here = block_bytes(origin_type, origin_count),
                 there = block_bytes(target_type, target_count);
    if (here && there)
        return here == there && operate_plain(win, action, target, disp, here, ORIEL_BYTE, origin,
                                              (void *)origin, status);
    struct target *direct = NULL;
    oriel_type_t layout = there ? origin_type : target_type;
    const size_t copies = there ? origin_count : target_count;
    if (!is_fast(win, target, &direct) || (uintptr_t)layout < LAYOUT_LEAST ||
        settings.contiguous_only || !copies || copies > RUNS_MOST)
        return false;
    return (here || there ? here + there == copies * layout->size[VIEW_BYTES]
                          : origin_type == target_type && origin_count == copies) &&
           move_runs(action, origin, here, direct, disp, there, layout, copies);
}

static NOINLINE oriel_status_t put_any(const void *origin, size_t origin_count,
                                       oriel_type_t origin_type, int target, ptrdiff_t disp,
                                       size_t target_count, oriel_type_t target_type,
                                       oriel_win_t win)
{
    oriel_status_t status = ORIEL_OK;
    if (move_simply((struct action)PUT_ACTION(0), ARGUMENTS, &status))
        return status;
    return operate_with(win, PUT(0), 0, NULL);
}

static NOINLINE oriel_status_t get_any(void *origin, size_t origin_count, oriel_type_t origin_type,
                                       int target, ptrdiff_t disp, size_t target_count,
                                       oriel_type_t target_type, oriel_win_t win)
{
    oriel_status_t status = ORIEL_OK;
    if (move_simply((struct action)GET_ACTION(0), ARGUMENTS, &status))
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

/* The same for any block that is too small for a sweep: gives its size, or 0. */
INLINE size_t small_bytes(const void *origin, size_t count, oriel_type_t type,
                          const struct target *direct, ptrdiff_t disp, size_t *at)
{
    const size_t bytes = plain_bytes(type, count);
    const bool fits = bytes && bytes < SWEEP_LEAST && origin && locate(direct, disp, bytes, at);
    return LIKELY(fits) ? bytes : 0;
}

/* These two stand apart, since a stack frame would cost a small copy a tenth more. */

static NOINLINE oriel_status_t put_direct(const void *origin, size_t count, oriel_type_t type,
                                          const struct target *direct, ptrdiff_t disp,
                                          oriel_win_t win)
{
    size_t at = 0;
    const size_t bytes = small_bytes(origin, count, type, direct, disp, &at);
    if (!bytes)
        return put_any(origin, count, type, direct->rank, disp, count, type, win);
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

oriel_status_t oriel_rput(const void *origin, size_t origin_count, oriel_type_t origin_type,
                          int target, ptrdiff_t disp, size_t target_count, oriel_type_t target_type,
                          oriel_win_t win, oriel_request_t *request)
{
    REQUIRE(request);
    if (needs_no_request(win, target, request))
        return oriel_put(ARGUMENTS);
    return operate_with(win, PUT(0), 0, request);
}

oriel_status_t oriel_rget(void *origin, size_t origin_count, oriel_type_t origin_type, int target,
                          ptrdiff_t disp, size_t target_count, oriel_type_t target_type,
                          oriel_win_t win, oriel_request_t *request)
{
    REQUIRE(request);
    if (needs_no_request(win, target, request))
        return oriel_get(ARGUMENTS);
    return operate_with(win, GET(0), 0, request);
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
