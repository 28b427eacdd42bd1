/* SPDX-License-Identifier: BSD-3-Clause */
#include "operations.h"

ALWAYS_INLINE int translate_data(struct data data, const char *whose, oriel_type_t *type)
{
    if (data.count < 0)
        return refuse(MPI_ERR_COUNT, "the %s count is %lld; it may not be negative", whose,
                      (long long)data.count);
    *type = handle_find(&known_types, (handle_t)data.datatype);
    return *type ? MPI_SUCCESS : datatype_learn(data.datatype, type);
}

int rma_issue_any(const struct call *c, oriel_win_t win)
{
    struct translation t = {.op = ORIEL_NO_OP};
    int error = translate_data(c->target, "target", &t.target);
    t.origin = t.result = t.target;
    if (!error && call_has_origin(c))
        error = translate_data(c->origin, "origin", &t.origin);
    if (!error && c->kind == GET_ACCUMULATE)
        error = translate_data(c->result, "result", &t.result);
    if (error)
        return error;
    if (call_has_op(c)) {
        const void *op = handle_find(&known_ops, (handle_t)c->op);
        if (!op)
            return refuse(MPI_ERR_OP, "one-sided calls take only MPI's predefined operations");
        t.op = op_of(op);
    }
    return c->rank == MPI_PROC_NULL ? MPI_SUCCESS : from_oriel(rma_issue(c, &t, win));
}
