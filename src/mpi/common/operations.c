/* SPDX-License-Identifier: BSD-3-Clause */
#include "operations.h"

enum side { TARGET, ORIGIN, RESULT, SIDES };

ALWAYS_INLINE int translate_data(const struct call *c, enum side side, struct translation *t,
                                 struct repeat **lenders)
{
    static const char *const names[] = {"target", "origin", "result"};
    const struct data *data = side == TARGET   ? &c->target
                              : side == ORIGIN ? &c->origin
                                               : &c->result;
    oriel_type_t *type = side == TARGET ? &t->target : side == ORIGIN ? &t->origin : &t->result;
    if (data->count < 0)
        return refuse(MPI_ERR_COUNT, "the %s count is %lld; it may not be negative", names[side],
                      (long long)data->count);
    *type = side != TARGET && data->datatype == c->target.datatype
                ? t->target
                : handle_find(&known_types, (handle_t)data->datatype);
    return *type ? MPI_SUCCESS : datatype_learn(data->datatype, type, &lenders[side]);
}

ALWAYS_INLINE int translate(const struct call *c, struct translation *t, struct repeat **lenders)
{
    int error = translate_data(c, TARGET, t, lenders);
    t->origin = t->result = t->target;
    if (!error && call_has_origin(c))
        error = translate_data(c, ORIGIN, t, lenders);
    if (!error && c->kind == GET_ACCUMULATE)
        error = translate_data(c, RESULT, t, lenders);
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
