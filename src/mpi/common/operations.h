/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * MPI's one-sided operations on an Oriel window, inlined into each adapter's entry points.
 *
 * An entry point describes itself as a `struct call`. The compiler keeps that in registers and
 * drops what its kind does not use. Unless translate_usual() takes the call, the entry point jumps
 * to a twin that calls rma_call(), so that the usual call pays for no stack frame.
 */
#ifndef MPI_COMMON_OPERATIONS_H
#define MPI_COMMON_OPERATIONS_H

#include "datatypes.h"

enum call_kind { PUT, GET, ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP, COMPARE_AND_SWAP };

struct data {
    const void *buffer;
    MPI_Count count;
    MPI_Datatype datatype;
};

struct call {
    enum call_kind kind;
    struct data origin, result, target;
    const void *compare;
    int rank;
    MPI_Aint disp;
    MPI_Op op;
    oriel_request_t *request; /* NULL but in the request forms; what it points to starts as NULL. */
};

/* What a call's handles stand for. */
struct translation {
    oriel_type_t origin, result, target;
    oriel_op_t op;
};

ALWAYS_INLINE bool call_has_op(const struct call *c)
{
    return c->kind == ACCUMULATE || c->kind == GET_ACCUMULATE || c->kind == FETCH_AND_OP;
}

/* With MPI_NO_OP the origin's arguments may be anything. */
ALWAYS_INLINE bool call_has_origin(const struct call *c)
{
    return c->kind != GET_ACCUMULATE || c->op != MPI_NO_OP;
}

/* Translates a call whose datatypes are at hand in the cache, if need be all the same. */
ALWAYS_INLINE bool translate_known(const struct call *c, bool one_type, struct translation *t)
{
    const struct data origin = call_has_origin(c) ? c->origin : c->target;
    const struct data result = c->kind == GET_ACCUMULATE ? c->result : c->target;
    void *type, *origin_type, *result_type, *op;
    if ((one_type && (UNLIKELY(origin.datatype != c->target.datatype) ||
                      UNLIKELY(result.datatype != c->target.datatype))) ||
        !handle_at_hand(&known_types, (handle_t)origin.datatype, &origin_type))
        return false;
    type = result_type = origin_type;
    if (!one_type && (!handle_at_hand(&known_types, (handle_t)c->target.datatype, &type) ||
                      (c->kind == GET_ACCUMULATE &&
                       !handle_at_hand(&known_types, (handle_t)result.datatype, &result_type))))
        return false;
    /* MPI_PROC_NULL is negative in both hosts. */
    if (UNLIKELY((origin.count | result.count | c->target.count | c->rank) < 0))
        return false;
    *t = (struct translation){origin_type, result_type, type, ORIEL_NO_OP};
    if (!call_has_op(c))
        return true;
    if (!handle_at_hand(&known_ops, (handle_t)c->op, &op))
        return false;
    t->op = op_of(op);
    return true;
}

/* The usual call has one datatype on all sides. */
ALWAYS_INLINE bool translate_usual(const struct call *c, struct translation *t)
{
    return translate_known(c, true, t);
}

/* Calls oriel_NAME(), or oriel_rNAME() if the call has a request. */
#define IN_EITHER_FORM(name, ...)                                                                  \
    (c->request ? oriel_r##name(__VA_ARGS__, c->request) : oriel_##name(__VA_ARGS__))

ALWAYS_INLINE oriel_status_t rma_issue(const struct call *c, const struct translation *t,
                                       oriel_win_t win)
{
    void *origin = (void *)c->origin.buffer, *result = (void *)c->result.buffer;
    size_t origins = call_has_origin(c) ? (size_t)c->origin.count : 0;
    size_t targets = (size_t)c->target.count;
    switch (c->kind) {
    case PUT:
        return IN_EITHER_FORM(put, origin, origins, t->origin, c->rank, c->disp, targets, t->target,
                              win);
    case GET:
        return IN_EITHER_FORM(get, origin, origins, t->origin, c->rank, c->disp, targets, t->target,
                              win);
    case ACCUMULATE:
        return IN_EITHER_FORM(accumulate, origin, origins, t->origin, c->rank, c->disp, targets,
                              t->target, t->op, win);
    case GET_ACCUMULATE:
        return IN_EITHER_FORM(get_accumulate, origin, origins, t->origin, result,
                              (size_t)c->result.count, t->result, c->rank, c->disp, targets,
                              t->target, t->op, win);
    case FETCH_AND_OP:
        return oriel_fetch_and_op(origin, result, t->target, c->rank, c->disp, t->op, win);
    default:
        return oriel_compare_and_swap(origin, c->compare, result, t->target, c->rank, c->disp, win);
    }
}

/* Issues any call, or says what is wrong with it. */
int rma_issue_any(const struct call *c, oriel_win_t win);

/* The same, but faster with known datatypes. */
ALWAYS_INLINE int rma_call(struct call c, oriel_win_t win)
{
    struct translation t;
    if (translate_known(&c, false, &t))
        return from_oriel(rma_issue(&c, &t, win));
    const struct call stored = c;
    return rma_issue_any(&stored, win);
}

/*
 * Each kind of call as both hosts spell it, given the type of their counts: its parameters up to
 * the window, the same as arguments, and the members of its `struct call`.
 */
#define ORIGIN_PARAMETERS(count_t) count_t origin_count, MPI_Datatype origin_type
#define TARGET_PARAMETERS(count_t)                                                                 \
    int rank, MPI_Aint disp, count_t target_count, MPI_Datatype target_type
#define TARGET_ARGUMENTS rank, disp, target_count, target_type
#define TRANSFER_MEMBERS                                                                           \
    .origin = {origin, origin_count, origin_type}, .rank = rank, .disp = disp,                     \
    .target = {NULL, target_count, target_type}
#define ELEMENT_MEMBERS                                                                            \
    .origin = {origin, 1, type}, .result = {result, 1, type}, .rank = rank, .disp = disp,          \
    .target = {NULL, 1, type}

#define PUT_PARAMETERS(count_t)                                                                    \
    const void *origin, ORIGIN_PARAMETERS(count_t), TARGET_PARAMETERS(count_t)
#define PUT_ARGUMENTS origin, origin_count, origin_type, TARGET_ARGUMENTS
#define PUT_MEMBERS .kind = PUT, TRANSFER_MEMBERS

#define GET_PARAMETERS(count_t) void *origin, ORIGIN_PARAMETERS(count_t), TARGET_PARAMETERS(count_t)
#define GET_ARGUMENTS PUT_ARGUMENTS
#define GET_MEMBERS .kind = GET, TRANSFER_MEMBERS

#define ACCUMULATE_PARAMETERS(count_t) PUT_PARAMETERS(count_t), MPI_Op op
#define ACCUMULATE_ARGUMENTS PUT_ARGUMENTS, op
#define ACCUMULATE_MEMBERS .kind = ACCUMULATE, TRANSFER_MEMBERS, .op = op

#define GET_ACCUMULATE_PARAMETERS(count_t)                                                         \
    const void *origin, ORIGIN_PARAMETERS(count_t), void *result, count_t result_count,            \
        MPI_Datatype result_type, TARGET_PARAMETERS(count_t), MPI_Op op
#define GET_ACCUMULATE_ARGUMENTS                                                                   \
    origin, origin_count, origin_type, result, result_count, result_type, TARGET_ARGUMENTS, op
#define GET_ACCUMULATE_MEMBERS                                                                     \
    .kind = GET_ACCUMULATE, TRANSFER_MEMBERS, .result = {result, result_count, result_type},       \
    .op = op

#define FETCH_AND_OP_PARAMETERS(count_t)                                                           \
    const void *origin, void *result, MPI_Datatype type, int rank, MPI_Aint disp, MPI_Op op
#define FETCH_AND_OP_ARGUMENTS origin, result, type, rank, disp, op
#define FETCH_AND_OP_MEMBERS .kind = FETCH_AND_OP, ELEMENT_MEMBERS, .op = op

#define COMPARE_AND_SWAP_PARAMETERS(count_t)                                                       \
    const void *origin, const void *compare, void *result, MPI_Datatype type, int rank,            \
        MPI_Aint disp
#define COMPARE_AND_SWAP_ARGUMENTS origin, compare, result, type, rank, disp
#define COMPARE_AND_SWAP_MEMBERS .kind = COMPARE_AND_SWAP, ELEMENT_MEMBERS, .compare = compare

#endif
