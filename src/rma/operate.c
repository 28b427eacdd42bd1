/* SPDX-License-Identifier: BSD-3-Clause */
/* Issues an operation: gives its pieces to the path of their target. */
#include "rma/job.h"

#include "path/direct.h"
#include "path/message.h"
#include "path/rdma.h"

/* Nearly all calls: the same count of the same predefined type on every side, and nothing wrong. */
INLINE bool read_plain(struct job *job)
{
    const struct buffer *side = job->call->side;
    job->bytes = plain_bytes(side[SIDE_TARGET].type, side[SIDE_TARGET].count);
    job->piece = (struct piece){.bytes = job->bytes, .blocks = 1};
    for (int i = SIDE_ORIGIN; i < SIDES; i++) {
        if (action_uses(job->action, i) &&
            (side[i].type != side[SIDE_TARGET].type || side[i].count != side[SIDE_TARGET].count ||
             !side[i].at))
            return false;
        job->piece.side[i].at = (uintptr_t)side[i].at;
    }
    if (!job->bytes ||
        !locate(job->target, job->call->disp, job->bytes, &job->piece.side[SIDE_TARGET].at))
        return false;
    if (!action_is_atomic(job->action))
        return true;
    job->action.element = (uint8_t)(uintptr_t)side[SIDE_TARGET].type;
    return action_fits(job->action);
}

INLINE oriel_status_t each_piece(struct job *job, visit_fn *visit, visit_crumbs_fn *visit_crumbs)
{
    return LIKELY(job->plain) ? visit(job, job->action, &job->piece)
                              : job_walk(job, visit, visit_crumbs);
}

static inline oriel_status_t apply_direct(struct job *job, struct action action,
                                          const struct piece *piece)
{
    direct_apply_any(job->target, action, piece);
    return ORIEL_OK;
}

static oriel_status_t apply_direct_crumbs(struct job *job, struct action action,
                                          const struct crumbs *crumbs)
{
    const struct target *target = job->target;
    direct_apply_crumbs(target->hub, target->control, target->memory, action, crumbs);
    return ORIEL_OK;
}

static oriel_status_t apply_layouts(struct job *job)
{
    if (!job->bytes)
        return ORIEL_OK;
    const uint32_t stripes =
        stripes_hold(job->target, &job->action, job->low, job->high, job->bytes);
    const oriel_status_t status =
        job_apply_runs(job) ? ORIEL_OK : job_walk(job, apply_direct, apply_direct_crumbs);
    stripes_unlock(job->target->control, stripes);
    return status;
}

/* Only finding a region needs ownership, but a smaller copy costs less than giving it up. */
enum { LET_GO_FROM = 4096 };

bool operate_attached(struct target *self, struct action action, size_t at, size_t bytes,
                      const void *origin, void *result)
{
    struct hub *hub = self->hub;
    if (bytes >= LET_GO_FROM || hub->ucp_atomics || settings.stats)
        return false;
    worker_enter();
    const struct region *region = hub->last_region;
    const bool holds = region && range_holds(region->range, at, bytes);
    if (holds)
        direct_apply_block(hub, hub->control, region_origin(region), action, at, bytes, origin,
                           result);
    worker_leave();
    if (holds && action_is_atomic(action))
        nudge_after(self);
    return holds;
}

static oriel_status_t vet_attached(struct job *job, struct action action, const struct piece *piece)
{
    struct hub *hub = job->target->hub;
    if (region_holding(hub, piece) || regions_cover(hub, action, piece))
        return ORIEL_OK;
    return not_attached(piece->side[SIDE_TARGET].at, hub->rank);
}

static oriel_status_t apply_attached(struct job *job, struct action action,
                                     const struct piece *piece)
{
    struct hub *hub = job->target->hub;
    const struct region *region = region_holding(hub, piece);
    const bool let_go = region && piece->bytes * piece->blocks >= LET_GO_FROM;
    if (let_go)
        worker_leave();
    regions_apply(hub, region, action, piece);
    if (let_go)
        worker_enter();
    return ORIEL_OK;
}

static oriel_status_t vet_atomics(struct job *job, struct action action, const struct piece *piece)
{
    return atomics_vet(job->target, action, piece);
}

static inline oriel_status_t route(struct job *job, struct action action, const struct piece *piece)
{
    TRY(prepare_piece(OWNER(job->target->hub, struct oriel_win, hub), job->target, &action,
                      piece->side[SIDE_TARGET], piece->bytes, piece->blocks));
    return route_piece(job->target, action, piece, &job->paths);
}

/* Block by block, unless one region holds all. */
static oriel_status_t vouch_crumbs(struct target *target, const struct crumbs *crumbs)
{
    const struct piece span = crumbs_span(crumbs);
    struct remote unused;
    if (key_find(target, span.side[SIDE_TARGET].at, span.bytes, &unused))
        return ORIEL_OK;
    for (size_t i = 0, done = 0; i < crumbs->count; done += crumb_bytes(crumbs, i++))
        TRY(key_vouch(target, (struct side){trail_at(crumbs->there, i, done), 0},
                      crumb_bytes(crumbs, i), 1));
    return ORIEL_OK;
}

/* They are too small for RDMA. */
static oriel_status_t route_crumbs(struct job *job, struct action action,
                                   const struct crumbs *crumbs)
{
    if (wants_vouching(OWNER(job->target->hub, struct oriel_win, hub)))
        TRY(vouch_crumbs(job->target, crumbs));
    job->paths |= ORIEL_PATH_MESSAGE;
    return batch_add_crumbs(job->target, action, crumbs);
}

INLINE oriel_status_t issue(struct job *job)
{
    struct target *target = job->target;
    const bool by_ucp = UNLIKELY(target->hub->ucp_atomics) && action_is_atomic(job->action);
    if (UNLIKELY(target->control) && !by_ucp) {
        job->paths = ORIEL_PATH_DIRECT;
        TRY(each_piece(job, vet_attached, NULL));
        return each_piece(job, apply_attached, NULL);
    }
    if (by_ucp)
        TRY(each_piece(job, vet_atomics, NULL));
    TRY(each_piece(job, route, by_ucp ? NULL : route_crumbs));
    /* The epochs take all that was issued to a direct target to be complete. */
    return UNLIKELY(target->control) ? target_wait(target, SCOPE_RDMA, tickets) : ORIEL_OK;
}

static oriel_status_t notify(struct target *target, size_t counter)
{
    if (target->control) {
        counter_add(target->hub, target->control, counter);
        return ORIEL_OK;
    }
    TRY(batch_await_credit(target));
    route_follow_rdma(target);
    TRY(batch_add_note(target, VERB_NOTICE, counter));
    batch_ship(target, 0);
    return ORIEL_OK;
}

static oriel_status_t issue_with_request(struct job *job)
{
    struct follower follower;
    TRY(follow_begin(&follower, job->target, job->action));
    return follow_end(&follower, job->target, job->action, issue(job), job->call->request);
}

static oriel_status_t operate_owned(struct job *job)
{
    TRY(UNLIKELY(job->call->request) ? issue_with_request(job) : issue(job));
    if (UNLIKELY(job->action.flags & ACTION_COUNTED))
        TRY(notify(job->target, job->call->counter));
    /* An operation on several paths counts once: as RDMA if any of it went that way. */
    if (job->paths)
        hub_count(job->target->hub, (oriel_path_t)(job->paths & -job->paths));
    return ORIEL_OK;
}

oriel_status_t operate(struct oriel_win *win, struct action action, const struct call *call)
{
    struct job job;
    job.call = call;
    job.action = action;
    job.paths = 0;
    if (UNLIKELY(call->request)) {
        REQUIRE(win);
        TRY(check_passive(win));
    }
    TRY(window_target(win, call->rank, &job.target));
    const bool admitted = stamp_holds(&job.target->stamp, win);
    if (UNLIKELY(!admitted))
        TRY(epoch_check(win, job.target));
    struct hub *hub = &win->hub;
    const bool counted = job.action.flags & ACTION_COUNTED;
    if (UNLIKELY(counted))
        TRY(counter_check(hub, call->counter));
    if (UNLIKELY(!(job.plain = read_plain(&job))))
        TRY(job_read(&job));
    /* Only now, since a call that is refused must not count as the epoch's first. */
    if (UNLIKELY(!admitted))
        TRY(epoch_admit_first(win, job.target));
    if (!job.target->control || hub->dynamic ||
        (hub->ucp_atomics && action_is_atomic(job.action))) {
        worker_enter();
        TRY(worker_leave_with(operate_owned(&job)));
    } else {
        TRY(LIKELY(job.plain) ? apply_direct(&job, job.action, &job.piece) : apply_layouts(&job));
        if (UNLIKELY(counted))
            TRY(notify(job.target, call->counter));
        if (job.bytes)
            hub_count(hub, ORIEL_PATH_DIRECT);
    }
    return job.target->control && action_is_atomic(job.action) ? nudge_after(job.target) : ORIEL_OK;
}
