/* SPDX-License-Identifier: BSD-3-Clause */
/* An operation on its way through operate(). */
#ifndef ORIEL_RMA_JOB_H
#define ORIEL_RMA_JOB_H

#include "rma/operate.h"

/* A call whose arguments have passed their checks. */
struct job {
    const struct call *call;
    struct target *target;
    struct action action;
    size_t bytes;     /* that it touches at the target */
    size_t low, high; /* their bounds, unless it is plain */
    bool plain;       /* the one piece below is all; otherwise the layouts are walked */
    struct piece piece;
    const struct oriel_type *types[SIDES];
    size_t sizes[SIDES];
    unsigned paths;
};

typedef oriel_status_t visit_fn(struct job *, struct action, const struct piece *);
typedef oriel_status_t visit_crumbs_fn(struct job *, struct action, const struct crumbs *);

static inline enum view view_of(struct action action)
{
    return action_is_atomic(action) ? VIEW_ELEMENTS : VIEW_BYTES;
}

static inline uintptr_t base_of(const struct job *job, int side)
{
    return side == SIDE_TARGET ? job->piece.side[side].at : (uintptr_t)job->call->side[side].at;
}

/* arguments.c: checks any call, and fills in the rest of its job. */
oriel_status_t job_read(struct job *job);

/* visit.c: for a job that is not plain. Without `visit_crumbs`, all comes as pieces. */
oriel_status_t job_walk(struct job *job, visit_fn *visit, visit_crumbs_fn *visit_crumbs);
/* The same on the direct path, if it needs no walk. False, with nothing done, otherwise. */
bool job_apply_runs(const struct job *job);

#endif
