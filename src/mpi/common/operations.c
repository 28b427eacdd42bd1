/* SPDX-License-Identifier: BSD-3-Clause */
#include "operations.h"

static int prepare(struct data data, const char *whose)
{
    if (data.count < 0)
        return refuse(MPI_ERR_COUNT, "the %s count is %lld; it may not be negative", whose,
                      (long long)data.count);
    return datatype_learn(data.datatype);
}

int rma_issue_slowly(const struct call *c, oriel_win_t win)
{
    struct translation t;
    int error = prepare(c->target, "target");
    if (!error && call_has_origin(c))
        error = prepare(c->origin, "origin");
    if (!error && c->kind == GET_ACCUMULATE)
        error = prepare(c->result, "result");
    if (error)
        return error;
    if (call_has_op(c) && !known_op(c->op))
        return refuse(MPI_ERR_OP, "one-sided calls take only MPI's predefined operations");
    /* A null process is the one reason left for this to fail, and then there is nothing to do. */
    return rma_translate(c, &t) ? from_oriel(rma_issue(c, &t, win)) : MPI_SUCCESS;
}
