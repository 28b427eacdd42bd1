/* SPDX-License-Identifier: BSD-3-Clause */
/* Goes through an operation's layouts, each stretch in the way that suits it. */
#include "rma/job.h"

#include "path/runs.h"
#include "type/box.h"

static struct walk_limits limits_of(const struct job *job)
{
    return job->target->control ? LIMITS_DIRECT : LIMITS_BY_MESSAGE;
}

/* A block that holds the whole operation is left to be a piece, which may go by RDMA. */
static bool any_is_slight(const struct job *job, struct cursor *const cursors[SIDES])
{
    bool slight = false;
    for (int i = 0; i < SIDES; i++)
        slight |= cursors[i] && cursors[i]->blocks && cursors[i]->bytes < job->bytes &&
                  cursor_is_slight(cursors[i], limits_of(job));
    return slight;
}

/* The operands of a call that fetches too are no side of its crumbs, so they are packed first. */
static NOINLINE oriel_status_t visit_gathered(struct job *job, struct action action,
                                              struct cursor *origin, struct crumbs crumbs,
                                              visit_crumbs_fn *visit_crumbs)
{
    char packed[DIRECT_CRUMBS_BYTES];
    stage_pack(job->target, origin, packed, crumbs.bytes);
    crumbs.operands = trail_packed((uintptr_t)packed);
    return visit_crumbs(job, action, &crumbs);
}

/*
 * By message, the target's blocks set the pace. They are so small that they make one record, whose
 * data is copied at once, or else is told where to land before it can come.
 */
static NOINLINE oriel_status_t visit_packed(struct job *job, struct action action,
                                            struct cursor *const cursors[SIDES], visit_fn *visit,
                                            visit_crumbs_fn *visit_crumbs)
{
    char packed[UNCUT_MOST];
    struct cursor *there = cursors[SIDE_TARGET];
    struct crumbs crumbs;
    struct piece piece = {0};
    const bool is_listed = cursor_take_crumbs(there, sizeof packed, &crumbs);
    if (!is_listed)
        piece = cursor_take_piece(there, sizeof packed);
    const size_t bytes = is_listed ? crumbs.bytes : piece.bytes * piece.blocks;
    crumbs.here = crumbs.operands = trail_packed((uintptr_t)packed);
    piece.side[SIDE_ORIGIN] = piece.side[SIDE_RESULT] = side_at(packed, piece.bytes);
    action.flags |= cursors[SIDE_RESULT] ? ACTION_UNCUT : 0;
    if (cursors[SIDE_ORIGIN])
        stage_pack(job->target, cursors[SIDE_ORIGIN], packed, bytes);
    TRY(is_listed ? visit_crumbs(job, action, &crumbs) : visit(job, action, &piece));
    return cursors[SIDE_RESULT] ? landing_spread(job->target, cursors[SIDE_RESULT], bytes)
                                : ORIEL_OK;
}

/* Otherwise it would need a record or a landing for every few blocks. */
static bool goes_in_bulk(const struct cursor *cursor)
{
    return cursor_handful(cursor) || cursor_has_many_small(cursor);
}

static bool may_stage(const struct job *job, struct cursor *const cursors[SIDES])
{
    if (job->target->control)
        return true;
    const struct cursor *result = cursors[SIDE_RESULT];
    return goes_in_bulk(cursors[SIDE_TARGET]) &&
           (!result || goes_in_bulk(result) || result->bytes >= job->bytes) &&
           (!cursors[SIDE_ORIGIN] || job->sizes[SIDE_ORIGIN] == job->sizes[SIDE_TARGET]);
}

static enum clash clash_of(struct cursor *const cursors[SIDES])
{
    enum clash clash = CLASH_NONE;
    for (int i = SIDE_ORIGIN; i < SIDES && !clash; i++)
        if (cursors[i])
            clash = cursors_clash(cursors[SIDE_TARGET], cursors[i]);
    return clash;
}

static oriel_status_t visit_tile(struct job *job, struct action action,
                                 struct cursor *const cursors[SIDES], struct tile *tile,
                                 visit_fn *visit)
{
    const size_t strip = strip_copies(tile->strides) * limits_of(job).piece_cost;
    struct piece members[MEMBERS_MOST];
    for (size_t count = MEMBERS_MOST; count == MEMBERS_MOST;) {
        for (count = 0; count < MEMBERS_MOST && tile_next(cursors, tile, &members[count]);)
            count++;
        for (size_t done = 0; done < tile->copies; done += strip)
            for (struct piece *member = members; member < members + count; member++) {
                member->blocks = MIN(strip, tile->copies - done);
                TRY(visit(job, action, member));
                piece_skip(member, member->blocks);
            }
    }
    return ORIEL_OK;
}

/* Visits a tile, a stage or some crumbs, if the cursors are at one of those. */
static NOINLINE oriel_status_t walk_finely(struct job *job, struct action action,
                                           struct cursor *const cursors[SIDES], visit_fn *visit,
                                           visit_crumbs_fn *visit_crumbs, enum clash clash,
                                           bool *moved)
{
    struct crumb_lists lists;
    struct crumbs crumbs;
    struct tile tile;
    const bool takes_crumbs = visit_crumbs && action_takes_crumbs(action);
    const bool stages = clash && takes_crumbs && may_stage(job, cursors);
    action.flags |= ACTION_SCATTERED;
    if ((*moved = !(stages && clash == CLASH_OF_RUNS) &&
                  tile_start(cursors, limits_of(job).block, &tile)))
        return visit_tile(job, action, cursors, &tile, visit);
    if ((*moved = stages)) {
        if (!job->target->control)
            return visit_packed(job, action, cursors, visit, visit_crumbs);
        direct_stage(job->target, action, cursors);
        return ORIEL_OK;
    }
    const bool fetches = action_fetches(action);
    struct cursor *operands = fetches ? cursors[SIDE_ORIGIN] : NULL;
    *moved = takes_crumbs && (!operands || job->sizes[SIDE_ORIGIN] == job->bytes) &&
             walk_crumbs(cursors[SIDE_TARGET], cursors[fetches ? SIDE_RESULT : SIDE_ORIGIN],
                         limits_of(job), &lists, &crumbs);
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
        const enum clash clash = clash_of(cursors);
        if (clash || was_slight || any_is_slight(job, cursors))
            TRY(walk_finely(job, action, cursors, visit, visit_crumbs, clash, &moved));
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

enum { STAGED_LEAST = 1024 }; /* below this, a box of any blocks is done before a walk has begun */

static bool is_box(const struct job *job, struct box *box)
{
    struct nest storage[SIDES], *nests[SIDES] = {0};
    for (int i = 0; i < SIDES; i++)
        if (action_uses(job->action, i) &&
            (job->sizes[i] != job->bytes ||
             !nest_read(nests[i] = &storage[i], base_of(job, i), job->call->side[i].count,
                        job->types[i], view_of(job->action))))
            return false;
    return (job->bytes < STAGED_LEAST || !nests_clash(nests)) &&
           box_start(box, nests, limits_of(job).piece_cost);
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
