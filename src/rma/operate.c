/* SPDX-License-Identifier: BSD-3-Clause */
#include "rma/operate.h"

#include "path/direct.h"
#include "path/message.h"
#include "path/rdma.h"

/* A call whose arguments have passed their checks. */
struct job {
    const struct call *call;
    struct target *target;
    struct action action;
    size_t bytes; /* that it touches at the target */
    bool plain;   /* the one piece below is all; otherwise the layouts are walked */
    struct piece piece;
    const struct oriel_type *types[SIDES];
    size_t sizes[SIDES];
    unsigned paths;
};

typedef oriel_status_t visit_fn(struct job *, struct action, const struct piece *);
typedef oriel_status_t visit_crumbs_fn(struct job *, struct action, const struct crumbs *);

static const char *const side_names[SIDES] = {"target", "origin", "result"};

static enum view view_of(struct action action)
{
    return action_is_atomic(action) ? VIEW_ELEMENTS : VIEW_BYTES;
}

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

static oriel_status_t measure(struct job *job, int side, ptrdiff_t *low, ptrdiff_t *high)
{
    const struct buffer *buffer = &job->call->side[side];
    TRY(type_resolve(buffer->type, &job->types[side]));
    const struct oriel_type *type = job->types[side];
    if (settings.contiguous_only && !type_is_predefined(buffer->type))
        return FAIL(ORIEL_ERR_TYPE,
                    "the %s type is a layout, but only contiguous predefined types were promised",
                    side_names[side]);
    *low = type->first;
    *high = type->end;
    if (__builtin_mul_overflow(buffer->count, type->size[view_of(job->action)],
                               &job->sizes[side]) ||
        job->sizes[side] > PTRDIFF_MAX ||
        (job->sizes[side] && !span_repeat(low, high, buffer->count, type->extent)))
        return FAIL(ORIEL_ERR_COUNT, "the %s count, %zu, overflows with its type", side_names[side],
                    buffer->count);
    /* With a layout of absolute addresses, NULL is a proper base. */
    if (side != SIDE_TARGET && job->sizes[side] && !buffer->at && *low < 4096)
        return FAIL(ORIEL_ERR_ARG, "the %s buffer is NULL", side_names[side]);
    return ORIEL_OK;
}

static oriel_status_t check_fit(const struct job *job, int from, int into)
{
    if (job->sizes[from] > job->sizes[into])
        return FAIL(ORIEL_ERR_COUNT, "the %s has %zu bytes, but the %s holds only %zu",
                    side_names[from], job->sizes[from], side_names[into], job->sizes[into]);
    return ORIEL_OK;
}

static oriel_status_t check_elements(struct job *job)
{
    const uint8_t element = job->action.element = job->types[SIDE_TARGET]->element;
    if (!element && !job->sizes[SIDE_TARGET])
        return ORIEL_OK;
    if (!element)
        return FAIL(ORIEL_ERR_TYPE,
                    "an accumulate call needs a target type that is made of one predefined type");
    for (int i = SIDE_ORIGIN; i < SIDES; i++)
        if (job->sizes[i] && job->types[i]->element != element)
            return FAIL(ORIEL_ERR_TYPE,
                        "the target's elements are %s, but the %s's are %s; they must be the same",
                        elements[element].name, side_names[i],
                        elements[job->types[i]->element].name);
    return action_fits(job->action) ? ORIEL_OK : action_misfit(job->action);
}

static NOINLINE oriel_status_t read_any(struct job *job)
{
    const struct target *target = job->target;
    ptrdiff_t low = 0, high = 0, offset = 0;
    for (int i = SIDES - 1; i >= SIDE_TARGET; i--) {
        job->sizes[i] = 0;
        if (action_uses(job->action, i))
            TRY(measure(job, i, &low, &high));
    }
    if (action_is_atomic(job->action))
        TRY(check_elements(job));
    TRY(check_fit(job, SIDE_ORIGIN, SIDE_TARGET));
    if (action_fetches(job->action))
        TRY(check_fit(job, SIDE_TARGET, SIDE_RESULT));
    job->bytes = job->sizes[action_fetches(job->action) ? SIDE_TARGET : SIDE_ORIGIN];
    if (!job->bytes)
        return ORIEL_OK;
    if (__builtin_mul_overflow(job->call->disp, (ptrdiff_t)target->extent.unit, &offset) ||
        __builtin_add_overflow(low, offset, &low) || __builtin_add_overflow(high, offset, &high))
        return FAIL(ORIEL_ERR_RANGE, "displacement %td overflows; rank %d has %zu bytes",
                    job->call->disp, target->rank, target->extent.size);
    if (low < 0 || (size_t)high > target->extent.size)
        return FAIL(ORIEL_ERR_RANGE,
                    "bytes %td to %td are outside the window of rank %d, which has %zu bytes", low,
                    high - 1, target->rank, target->extent.size);
    job->piece.side[SIDE_TARGET].at = (uintptr_t)offset;
    return ORIEL_OK;
}

static bool any_is_slight(struct cursor *const cursors[SIDES])
{
    bool slight = false;
    for (int i = 0; i < SIDES; i++)
        slight |= cursors[i] && cursors[i]->blocks && cursor_is_slight(cursors[i]);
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

/* Without `visit_crumbs`, all comes as pieces. */
static NOINLINE oriel_status_t walk(struct job *job, visit_fn *visit, visit_crumbs_fn *visit_crumbs)
{
    struct cursor storage[SIDES], *cursors[SIDES] = {0};
    struct action action = job->action;
    struct piece piece;
    for (int i = 0; i < SIDES && job->bytes; i++)
        if (job->sizes[i])
            cursor_start(cursors[i] = &storage[i],
                         i == SIDE_TARGET ? job->piece.side[i].at
                                          : (uintptr_t)job->call->side[i].at,
                         job->call->side[i].count, job->types[i], view_of(action));
    for (bool was_slight = false; job->bytes;) {
        /* An origin may be shorter than its target, whose rest is then only fetched. */
        if (action_fetches(action) && (!cursors[SIDE_ORIGIN] || !cursors[SIDE_ORIGIN]->blocks)) {
            cursors[SIDE_ORIGIN] = NULL;
            action.op = ORIEL_NO_OP;
        }
        bool moved = false;
        if (was_slight || any_is_slight(cursors))
            TRY(walk_finely(job, action, cursors, visit, visit_crumbs, &moved));
        if (moved)
            continue;
        if (!walk_next(cursors, &piece))
            break;
        action.flags |= piece.bytes != job->bytes ? ACTION_SCATTERED : 0;
        TRY(visit(job, action, &piece));
        was_slight = run_is_slight(piece.blocks, piece.bytes) && cursors[SIDE_TARGET]->blocks;
    }
    return ORIEL_OK;
}

INLINE oriel_status_t each_piece(struct job *job, visit_fn *visit, visit_crumbs_fn *visit_crumbs)
{
    return LIKELY(job->plain) ? visit(job, job->action, &job->piece)
                              : walk(job, visit, visit_crumbs);
}

static inline oriel_status_t apply_direct(struct job *job, struct action action,
                                          const struct piece *piece)
{
    const struct target *target = job->target;
    if (UNLIKELY(block_weight(piece) * piece->blocks >= SWEEP_LEAST))
        direct_sweep(target, action, piece);
    else
        direct_apply(target->hub, target->control, target->memory, action, piece);
    return ORIEL_OK;
}

static oriel_status_t apply_direct_crumbs(struct job *job, struct action action,
                                          const struct crumbs *crumbs)
{
    const struct target *target = job->target;
    direct_apply_crumbs(target->hub, target->control, target->memory, action, crumbs);
    return ORIEL_OK;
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
    /* Only finding the region needs ownership, but a small copy costs less than giving it up. */
    const bool let_go = region && piece->bytes * piece->blocks >= 4096;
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
    const struct oriel_win *win = OWNER(job->target->hub, struct oriel_win, hub);
    if (job->target->lock || window_access(win) == ACCESS_FENCE)
        action.flags |= ACTION_AWAITED;
    if (wants_vouching(win))
        TRY(key_vouch(job->target, piece->side[SIDE_TARGET], piece->bytes, piece->blocks));
    return route_piece(job->target, action, piece, &job->paths);
}

/* They are too small for RDMA. */
static oriel_status_t route_crumbs(struct job *job, struct action action,
                                   const struct crumbs *crumbs)
{
    if (wants_vouching(OWNER(job->target->hub, struct oriel_win, hub))) {
        const struct piece span = crumbs_span(crumbs);
        TRY(key_vouch(job->target, span.side[SIDE_TARGET], span.bytes, 1));
    }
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
    struct target *target = job->target;
    struct oriel_request *request = pool_get(&records);
    const uint64_t from = tickets;
    if (!request)
        return OUT_OF_MEMORY("a request");
    const oriel_status_t status = issue(job);
    request_follow(request, target, from);
    if (status != ORIEL_OK ||
        (!request->fault.status && target_reached(target, SCOPE_LOCAL, tickets))) {
        list_remove(&request->link);
        pool_put(&records, request);
        return status;
    }
    batch_hurry(target);
    *job->call->request = request;
    return ORIEL_OK;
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

oriel_status_t operate(struct oriel_win *win, const struct call *call)
{
    struct job job;
    job.call = call;
    job.action = call->action;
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
        TRY(read_any(&job));
    /* Only now, since a call that is refused must not count as the epoch's first. */
    if (UNLIKELY(!admitted))
        TRY(epoch_admit_first(win, job.target));
    if (!job.target->control || hub->dynamic ||
        (hub->ucp_atomics && action_is_atomic(job.action))) {
        worker_enter();
        TRY(worker_leave_with(operate_owned(&job)));
    } else {
        TRY(each_piece(&job, apply_direct, apply_direct_crumbs));
        if (UNLIKELY(counted))
            TRY(notify(job.target, call->counter));
        if (job.bytes)
            hub_count(hub, ORIEL_PATH_DIRECT);
    }
    return job.target->control && action_is_atomic(job.action) ? nudge_after(job.target) : ORIEL_OK;
}
