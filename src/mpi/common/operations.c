/* SPDX-License-Identifier: BSD-3-Clause */
#include "operations.h"

enum { SIDES = 3 };

/* Leaves a type that is set already. */
ALWAYS_INLINE int translate_data(struct data data, const char *whose, oriel_type_t *type,
                                 struct repeat **lender)
{
    if (data.count < 0)
        return refuse(MPI_ERR_COUNT, "the %s count is %lld; it may not be negative", whose,
                      (long long)data.count);
    if (!*type)
        *type = handle_find(&known_types, (handle_t)data.datatype);
    return *type ? MPI_SUCCESS : datatype_learn(data.datatype, type, lender);
}

ALWAYS_INLINE int translate(const struct call *c, struct translation *t, struct repeat **lenders)
{
    const bool has_origin = call_has_origin(c), has_result = c->kind == GET_ACCUMULATE;
    int error = translate_data(c->target, "target", &t->target, &lenders[0]);
    /* A lender serves one taker, so sides of the target's datatype share its loan. */
    if (!has_origin || c->origin.datatype == c->target.datatype)
        t->origin = t->target;
    if (!has_result || c->result.datatype == c->target.datatype)
        t->result = t->target;
    if (!error && has_origin)
        error = translate_data(c->origin, "origin", &t->origin, &lenders[1]);
    if (!error && has_result)
        error = translate_data(c->result, "result", &t->result, &lenders[2]);
    if (error || !call_has_op(c))
        return error;
    const void *op = handle_find(&known_ops, (handle_t)c->op);
    if (!op)
        return refuse(MPI_ERR_OP, "one-sided calls take only MPI's predefined operations");
    t->op = op_of(op);
    return MPI_SUCCESS;
}

int rma_issue_any(const struct call *c, oriel_win_t win)
{
    struct translation t = {.op = ORIEL_NO_OP};
    struct repeat *lenders[SIDES] = {NULL};
    int error = translate(c, &t, lenders);
    if (!error && c->rank != MPI_PROC_NULL)
        error = from_oriel(rma_issue(c, &t, win));
    for (int side = 0; side < SIDES; side++)
        repeat_give_back(lenders[side]);
    return error;
}
