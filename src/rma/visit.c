/* SPDX-License-Identifier: BSD-3-Clause */
/* Goes through an operation's layouts, each stretch in the way that suits it. */
#include "rma/job.h"

#include "path/runs.h"
#include "type/box.h"

static size_t crumbs_scale(const struct job *job)
{
    return job->target->control ? DIRECT_CRUMBS_SCALE : 1;
}

/* A block that holds the whole operation is left to be a piece, which may go by RDMA. */
static bool any_is_slight(const struct job *job, struct cursor *const cursors[SIDES])
{
    bool slight = false;
    for (int i = 0; i < SIDES; i++)
        slight |= cursors[i] && cursors[i]->blocks && cursors[i]->bytes < job->bytes &&
                  cursor_is_slight(cursors[i], crumbs_scale(job));
    return slight;
}

/* The operands of a call that fetches too are no side of its crumbs, so they are packed first. */
static NOINLINE oriel_status_t visit_gathered(struct job *job, struct action action,
                                              struct cursor *origin, struct crumbs crumbs,
                                              visit_crumbs_fn *visit_crumbs)
{
    char packed[DIRECT_CRUMBS_SCALE * CRUMBS_BYTES];
    for (size_t done = 0, bytes = 0; done < crumbs.bytes; done += bytes) {
        bytes = MIN(origin->bytes - origin->used, crumbs.bytes - done);
        copy_bytes(packed + done, (const void *)cursor_take(origin, bytes, 1).at, bytes);
    }
    crumbs.operands = trail_packed((uintptr_t)packed);
    return visit_crumbs(job, action, &crumbs);
}

/* Visits a tile or some crumbs, if the cursors are at one of those. */
static NOINLINE oriel_status_t walk_finely(struct job *job, struct action action,
                                           struct cursor *const cursors[SIDES], visit_fn *visit,
                                           visit_crumbs_fn *visit_crumbs, bool *moved)
{
    struct crumb_lists lists;
    struct crumbs crumbs;
    struct tile tile;
    action.flags |= ACTION_SCATTERED;
    if ((*moved = tile_start(cursors, &tile))) {
        for (struct piece piece; tile_next(cursors, &tile, &piece);)
            TRY(visit(job, action, &piece));
        return ORIEL_OK;
    }
    const bool fetches = action_fetches(action);
    struct cursor *operands = fetches ? cursors[SIDE_ORIGIN] : NULL;
    *moved = visit_crumbs && action_takes_crumbs(action) &&
             (!operands || job->sizes[SIDE_ORIGIN] == job->bytes) &&
             walk_crumbs(cursors[SIDE_TARGET], cursors[fetches ? SIDE_RESULT : SIDE_ORIGIN],
                         crumbs_scale(job), &lists, &crumbs);
    if (!*moved)
        return ORIEL_OK;
    if (operands && operands->bytes - operands->used < crumbs.bytes)
        return visit_gathered(job, action, operands, crumbs, visit_crumbs);
    crumbs.operands = trail_packed(operands ? cursor_take(operands, crumbs.bytes, 1).at : 0);
    return visit_crumbs(job, action, &crumbs);
}

static NOINLINE oriel_status_t walk(struct job *job, visit_fn *visit, visit_crumbs_fn *visit_crumbs)
{
    struct cursor storage[SIDES], *cursors[SIDES] = {0};
    struct action action = job->action;
    struct piece piece;
    for (int i = 0; i < SIDES; i++)
        if (i == SIDE_TARGET || job->sizes[i])
            cursor_start(cursors[i] = &storage[i], base_of(job, i), job->call->side[i].count,
                         job->types[i], view_of(action));
    for (bool was_slight = false; storage[SIDE_TARGET].blocks;) {
        /* An origin may be shorter than its target, whose rest is then only fetched. */
        if (action_fetches(action) && (!cursors[SIDE_ORIGIN] || !cursors[SIDE_ORIGIN]->blocks)) {
            cursors[SIDE_ORIGIN] = NULL;
            action.op = ORIEL_NO_OP;
        }
        bool moved = false;
        if (was_slight || any_is_slight(job, cursors))
            TRY(walk_finely(job, action, cursors, visit, visit_crumbs, &moved));
        if (moved)
            continue;
        if (!walk_next(cursors, &piece))
            break;
        action.flags |= piece.bytes != job->bytes ? ACTION_SCATTERED : 0;
        TRY(visit(job, action, &piece));
        was_slight = run_is_slight(piece.blocks, piece.bytes);
    }
    return ORIEL_OK;
}

static bool is_box(const struct job *job, struct box *box)
{
    struct nest storage[SIDES], *nests[SIDES] = {0};
    for (int i = 0; i < SIDES; i++)
        if (action_uses(job->action, i) &&
            (job->sizes[i] != job->bytes ||
             !nest_read(nests[i] = &storage[i], base_of(job, i), job->call->side[i].count,
                        job->types[i], view_of(job->action))))
            return false;
    return box_start(box, nests);
}

oriel_status_t job_walk(struct job *job, visit_fn *visit, visit_crumbs_fn *visit_crumbs)
{
    struct box box;
    struct action action = job->action;
    if (!job->bytes)
        return ORIEL_OK;
    if (!is_box(job, &box))
        return walk(job, visit, visit_crumbs);
    action.flags |= ACTION_SCATTERED;
    do
        TRY(visit(job, action, &box.piece));
    while (box_next(&box));
    return ORIEL_OK;
}

bool job_apply_runs(const struct job *job)
{
    struct runs runs = {0};
    if (!job->bytes)
        return false;
#pragma GCC unroll 3
    for (int i = 0; i < SIDES; i++)
        if (action_uses(job->action, i) &&
            (job->sizes[i] != job->bytes ||
             !runs_add(&runs, i, base_of(job, i), job->call->side[i].count, job->types[i],
                       view_of(job->action), job->bytes)))
            return false;
    direct_apply_runs(job->target, job->action, &runs);
    return runs.lead;
}
