/* SPDX-License-Identifier: BSD-3-Clause */
/* Goes through an operation's layouts, each stretch in the way that suits it. */
#include "rma/job.h"

/* A block that holds the whole operation is left to be a piece, which may go by RDMA. */
static bool any_is_slight(struct cursor *const cursors[SIDES], size_t whole)
{
    bool slight = false;
    for (int i = 0; i < SIDES; i++)
        slight |= cursors[i] && cursors[i]->blocks && cursors[i]->bytes < whole &&
                  cursor_is_slight(cursors[i]);
    return slight;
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
    *moved =
        visit_crumbs && action_takes_crumbs(action) &&
        walk_crumbs(cursors[SIDE_TARGET],
                    cursors[action_fetches(action) ? SIDE_RESULT : SIDE_ORIGIN], &lists, &crumbs);
    return *moved ? visit_crumbs(job, action, &crumbs) : ORIEL_OK;
}

static NOINLINE oriel_status_t walk_by_cursors(struct job *job, visit_fn *visit,
                                               visit_crumbs_fn *visit_crumbs)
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
        if (was_slight || any_is_slight(cursors, job->bytes))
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

/* One copy of a few runs, which every side either has too or holds in one block. */
struct lone_struct {
    const struct shape *shape;
    uintptr_t bases[SIDES];
    bool spread[SIDES];
};

INLINE bool read_lone_struct(const struct job *job, struct lone_struct *lone)
{
#pragma GCC unroll 3
    for (int i = 0; i < SIDES; i++) {
        if (!action_uses(job->action, i))
            continue;
        struct part run;
        if (!side_as_part(job, i, &run) || run.count > 1 ||
            (run.inner && lone->shape && run.inner != lone->shape))
            return false;
        lone->bases[i] = base_of(job, i) + (uintptr_t)run.offset;
        if ((lone->spread[i] = run.inner))
            lone->shape = run.inner;
    }
    return lone->shape && lone->shape->depth == 1 && lone->shape->count < RUN_LEAST;
}

oriel_status_t job_walk(struct job *job, visit_fn *visit, visit_crumbs_fn *visit_crumbs)
{
    struct lone_struct lone = {0};
    if (!job->bytes)
        return ORIEL_OK;
    /* Crumbs are cheaper where each piece would cost a record or a stripe. */
    if (!job->target->control || action_is_atomic(job->action) || !read_lone_struct(job, &lone))
        return walk_by_cursors(job, visit, visit_crumbs);
    struct action action = job->action;
    action.flags |= ACTION_SCATTERED;
    for (size_t member = 0, done = 0; member < lone.shape->count; member++) {
        const struct part *part = &lone.shape->parts[member];
        struct piece piece = {.bytes = part->bytes, .blocks = part->count};
#pragma GCC unroll 3
        for (int i = 0; i < SIDES; i++)
            piece.side[i] =
                lone.spread[i]
                    ? (struct side){lone.bases[i] + (uintptr_t)part->offset, part->stride}
                    : (struct side){lone.bases[i] + done, (ptrdiff_t)part->bytes};
        TRY(visit(job, action, &piece));
        done += part->count * part->bytes;
    }
    return ORIEL_OK;
}
