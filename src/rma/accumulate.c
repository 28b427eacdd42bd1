/* SPDX-License-Identifier: BSD-3-Clause */
/* The accumulate calls. */
#include "rma/simple.h"

#include <stdio.h>

static const char *const op_names[] = {"SUM",    "PROD",   "MIN",     "MAX",  "LAND",
                                       "LOR",    "LXOR",   "BAND",    "BOR",  "BXOR",
                                       "MINLOC", "MAXLOC", "REPLACE", "NO_OP"};

oriel_status_t action_misfit(struct action action)
{
    const struct element *element = &elements[action.element];
    char fitting[128] = "";
    size_t length = 0;
    if (action.verb == VERB_SWAP)
        return FAIL(ORIEL_ERR_TYPE, "compare-and-swap takes integers, bools and bytes, not %s",
                    element->name);
    if (action.op == ORIEL_NO_OP)
        return FAIL(ORIEL_ERR_OP, "ORIEL_NO_OP is only for the calls that fetch");
    for (int op = 0; op < OPS; op++)
        if (element->kernels[op].strided)
            length += (size_t)snprintf(fitting + length, sizeof fitting - length, "%s%s",
                                       length ? ", " : "", op_names[op]);
    return FAIL(
        ORIEL_ERR_OP, "%s%s does not fit %s, which takes %s", action.op < OPS ? "ORIEL_" : "",
        action.op < OPS ? op_names[action.op] : "an unknown operation", element->name, fitting);
}

INLINE struct action action_of(enum verb verb, oriel_op_t op, uint8_t flags)
{
    return (struct action){(uint8_t)verb, ELEMENT_NONE, (uint8_t)MIN((unsigned)op, UINT8_MAX),
                           flags};
}

INLINE bool try_word_update(const struct oriel_win *win, int rank, ptrdiff_t disp,
                            struct action action, oriel_type_t type, size_t bytes,
                            const void *origin, const void *compare, void *result,
                            struct target **target)
{
    size_t at = 0;
    if (UNLIKELY(!is_fast(win, rank, target) || !is_word_update(action, (uintptr_t)type, bytes) ||
                 (!origin && action_sends(action)) || (!result && action_fetches(action)) ||
                 !locate(*target, disp, bytes, &at)))
        return false;
    void *word = (void *)((*target)->memory + at);
    atomic_uint *stripe = stripe_at((*target)->control, at);
    if (UNLIKELY(((uintptr_t)word | at) % bytes))
        return false;
    if (action.op == ORIEL_NO_OP) {
        word_fetch(result, word, bytes);
        return true;
    }
    line_claim(word); /* it travels while the stripe's lock does */
    if (!stripe_try(&win->hub, stripe))
        return false;
    word_update(action, (uintptr_t)type, bytes, word, origin, compare, result);
    stripe_unlock(stripe);
    return true;
}

/*
 * The shortest way, with no call. False, with nothing done, if it does not apply or must wait.
 * Most updates are sums, so the compiler is made to give them a branch with no test of `op`.
 */
INLINE bool update_mapped_word(const struct oriel_win *win, int rank, ptrdiff_t disp,
                               enum verb verb, oriel_op_t op, oriel_type_t type, const void *origin,
                               const void *compare, void *result, struct target **target)
{
    if (UNLIKELY((uintptr_t)type < ELEMENT_INT64))
        return try_word_update(win, rank, disp, action_of(verb, op, 0), type, sizeof(uint32_t),
                               origin, compare, result, target);
    if (LIKELY(op == ORIEL_SUM))
        return try_word_update(win, rank, disp, action_of(verb, ORIEL_SUM, 0), type,
                               sizeof(uint64_t), origin, compare, result, target);
    return try_word_update(win, rank, disp, action_of(verb, op, 0), type, sizeof(uint64_t), origin,
                           compare, result, target);
}

#define UPDATE(verb, flags)                                                                        \
    action_of(verb, op, flags), target, disp, BUFFER(NULL, target_count, target_type),             \
        BUFFER(origin, origin_count, origin_type)
#define ACCUMULATE(flags) UPDATE(VERB_ACCUMULATE, flags), NO_BUFFER
#define FETCH UPDATE(VERB_FETCH, 0), BUFFER(result, result_count, result_type)

static NOINLINE oriel_status_t accumulate_any(const void *origin, size_t origin_count,
                                              oriel_type_t origin_type, int target, ptrdiff_t disp,
                                              size_t target_count, oriel_type_t target_type,
                                              oriel_op_t op, oriel_win_t win)
{
    oriel_status_t status = ORIEL_OK;
    if (operate_simply(action_of(VERB_ACCUMULATE, op, 0), origin, origin_count, origin_type, target,
                       disp, target_count, target_type, win, &status))
        return status;
    return operate_with(win, ACCUMULATE(0), 0, NULL);
}

static NOINLINE oriel_status_t accumulate_plain(const void *origin, size_t count, oriel_type_t type,
                                                int target, ptrdiff_t disp, oriel_op_t op,
                                                oriel_win_t win)
{
    oriel_status_t status = ORIEL_OK;
    if (operate_plain(win, action_of(VERB_ACCUMULATE, op, 0), target, disp, count, type, origin,
                      NULL, &status))
        return status;
    return accumulate_any(origin, count, type, target, disp, count, type, op, win);
}

/* It stands apart, since the registers that other paths need would cost a small block a tenth. */
static NOINLINE oriel_status_t accumulate_direct(const void *origin, size_t count,
                                                 oriel_type_t type, int target, ptrdiff_t disp,
                                                 oriel_op_t op, oriel_win_t win)
{
    struct action action = action_of(VERB_ACCUMULATE, op, 0);
    struct target *direct = NULL;
    size_t at = 0;
    const size_t bytes =
        is_fast(win, target, &direct) ? small_bytes(origin, count, type, direct, disp, &at) : 0;
    action.element = (uint8_t)(uintptr_t)type;
    if (UNLIKELY(!bytes || !is_in_one_stripe(at, bytes) || !action_fits(action)))
        return accumulate_plain(origin, count, type, target, disp, op, win);
    const struct piece block = piece_of_block(at, bytes, origin, NULL);
    stripe_update(&win->hub, direct->control, direct->memory, action, &block);
    return nudge_after(direct);
}

/* Its arguments fit in registers, so that the short cut need keep no others. */
static NOINLINE oriel_status_t accumulate_one(const void *origin, oriel_op_t op, oriel_type_t type,
                                              int target, ptrdiff_t disp, oriel_win_t win)
{
    return accumulate_plain(origin, 1, type, target, disp, op, win);
}

oriel_status_t oriel_accumulate(const void *origin, size_t origin_count, oriel_type_t origin_type,
                                int target, ptrdiff_t disp, size_t target_count,
                                oriel_type_t target_type, oriel_op_t op, oriel_win_t win)
{
    struct target *done = NULL;
    if (UNLIKELY(origin_count != target_count) || UNLIKELY(origin_type != target_type))
        return accumulate_any(origin, origin_count, origin_type, target, disp, target_count,
                              target_type, op, win);
    if (UNLIKELY(origin_count != 1))
        return accumulate_direct(origin, origin_count, origin_type, target, disp, op, win);
    if (update_mapped_word(win, target, disp, VERB_ACCUMULATE, op, origin_type, origin, NULL, NULL,
                           &done))
        return nudge_after(done);
    return accumulate_one(origin, op, origin_type, target, disp, win);
}

oriel_status_t oriel_raccumulate(const void *origin, size_t origin_count, oriel_type_t origin_type,
                                 int target, ptrdiff_t disp, size_t target_count,
                                 oriel_type_t target_type, oriel_op_t op, oriel_win_t win,
                                 oriel_request_t *request)
{
    REQUIRE(request);
    if (needs_no_request(win, target, request))
        return oriel_accumulate(origin, origin_count, origin_type, target, disp, target_count,
                                target_type, op, win);
    oriel_status_t status = ORIEL_OK;
    if (origin_count == target_count && origin_type == target_type &&
        request_plain(win, action_of(VERB_ACCUMULATE, op, 0), target, disp, target_count,
                      target_type, origin, NULL, request, &status))
        return status;
    return operate_with(win, ACCUMULATE(0), 0, request);
}

oriel_status_t oriel_accumulate_notify(const void *origin, size_t origin_count,
                                       oriel_type_t origin_type, int target, ptrdiff_t disp,
                                       size_t target_count, oriel_type_t target_type, oriel_op_t op,
                                       size_t counter, oriel_win_t win)
{
    return operate_with(win, ACCUMULATE(ACTION_COUNTED), counter, NULL);
}

/* Whether the sides that a fetching call uses have one count and type. */
#define ARE_ALIKE                                                                                  \
    ((op == ORIEL_NO_OP || (origin_count == target_count && origin_type == target_type)) &&        \
     result_count == target_count && result_type == target_type)

oriel_status_t oriel_get_accumulate(const void *origin, size_t origin_count,
                                    oriel_type_t origin_type, void *result, size_t result_count,
                                    oriel_type_t result_type, int target, ptrdiff_t disp,
                                    size_t target_count, oriel_type_t target_type, oriel_op_t op,
                                    oriel_win_t win)
{
    const bool alike = ARE_ALIKE;
    oriel_status_t status = ORIEL_OK;
    if (alike && target_count == 1 && type_is_predefined(target_type))
        return oriel_fetch_and_op(origin, result, target_type, target, disp, op, win);
    if (alike && operate_plain(win, action_of(VERB_FETCH, op, 0), target, disp, target_count,
                               target_type, origin, result, &status))
        return status;
    return operate_with(win, FETCH, 0, NULL);
}

oriel_status_t oriel_rget_accumulate(const void *origin, size_t origin_count,
                                     oriel_type_t origin_type, void *result, size_t result_count,
                                     oriel_type_t result_type, int target, ptrdiff_t disp,
                                     size_t target_count, oriel_type_t target_type, oriel_op_t op,
                                     oriel_win_t win, oriel_request_t *request)
{
    REQUIRE(request);
    if (needs_no_request(win, target, request))
        return oriel_get_accumulate(origin, origin_count, origin_type, result, result_count,
                                    result_type, target, disp, target_count, target_type, op, win);
    oriel_status_t status = ORIEL_OK;
    if (ARE_ALIKE && request_plain(win, action_of(VERB_FETCH, op, 0), target, disp, target_count,
                                   target_type, origin, result, request, &status))
        return status;
    return operate_with(win, FETCH, 0, request);
}

INLINE oriel_status_t on_one_element(struct action action, const void *origin, void *result,
                                     oriel_type_t type, int target, ptrdiff_t disp, oriel_win_t win)
{
    oriel_status_t status = ORIEL_OK;
    if (operate_plain(win, action, target, disp, 1, type, origin, result, &status))
        return status;
    if (!type_is_predefined(type))
        return FAIL(ORIEL_ERR_TYPE,
                    "this call takes one element of a predefined type, not a layout");
    return operate_with(win, action, target, disp, BUFFER(NULL, 1, type), BUFFER(origin, 1, type),
                        BUFFER(result, 1, type), 0, NULL);
}

static NOINLINE oriel_status_t fetch_any(const void *origin, void *result, oriel_type_t type,
                                         int target, ptrdiff_t disp, oriel_op_t op, oriel_win_t win)
{
    return on_one_element(action_of(VERB_FETCH, op, 0), origin, result, type, target, disp, win);
}

oriel_status_t oriel_fetch_and_op(const void *origin, void *result, oriel_type_t type, int target,
                                  ptrdiff_t disp, oriel_op_t op, oriel_win_t win)
{
    struct target *done = NULL;
    if (update_mapped_word(win, target, disp, VERB_FETCH, op, type, origin, NULL, result, &done))
        return nudge_after(done);
    return fetch_any(origin, result, type, target, disp, op, win);
}

static NOINLINE oriel_status_t swap_any(const void *origin, const void *compare, void *result,
                                        oriel_type_t type, int target, ptrdiff_t disp,
                                        oriel_win_t win)
{
    char operands[2 * SPAN_MOST];
    const size_t bytes = plain_bytes(type, 1);
    REQUIRE(origin);
    REQUIRE(compare);
    copy_bytes(operands, origin, MIN(bytes, SPAN_MOST));
    copy_bytes(operands + bytes, compare, MIN(bytes, SPAN_MOST));
    return on_one_element(action_of(VERB_SWAP, ORIEL_REPLACE, 0), operands, result, type, target,
                          disp, win);
}

oriel_status_t oriel_compare_and_swap(const void *origin, const void *compare, void *result,
                                      oriel_type_t type, int target, ptrdiff_t disp,
                                      oriel_win_t win)
{
    struct target *done = NULL;
    if (compare && update_mapped_word(win, target, disp, VERB_SWAP, ORIEL_REPLACE, type, origin,
                                      compare, result, &done))
        return nudge_after(done);
    return swap_any(origin, compare, result, type, target, disp, win);
}
