/* SPDX-License-Identifier: BSD-3-Clause */
/* The checks of an operation with any types and counts. */
#include "rma/job.h"

static const char *const side_names[SIDES] = {"target", "origin", "result"};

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

/* If all sides have the same run of blocks, or one block, the call is one piece. */
INLINE bool read_runs(struct job *job)
{
    struct piece piece = {.bytes = job->bytes, .blocks = 1};
    unsigned packed = 0;
#pragma GCC unroll 3
    for (int i = 0; i < SIDES; i++) {
        if (!action_uses(job->action, i))
            continue;
        struct part run = job->types[i]->root[view_of(job->action)];
        if (job->sizes[i] != job->bytes ||
            !part_repeat(&run, job->call->side[i].count, job->types[i]->extent) || run.inner ||
            (run.count > 1 && piece.blocks > 1 && run.count != piece.blocks))
            return false;
        if (run.count > 1)
            piece.bytes = run.bytes, piece.blocks = run.count;
        piece.side[i] = (struct side){base_of(job, i) + (uintptr_t)run.offset, run.stride};
        packed |= (unsigned)(run.count == 1) << i;
    }
#pragma GCC unroll 3
    for (int i = 0; i < SIDES; i++)
        if (packed & 1U << i)
            piece.side[i].stride = (ptrdiff_t)piece.bytes;
    job->piece = piece;
    job->action.flags |= piece.blocks > 1 ? ACTION_SCATTERED : 0;
    return true;
}

oriel_status_t job_read(struct job *job)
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
    job->low = (size_t)low, job->high = (size_t)high;
    job->plain = read_runs(job);
    return ORIEL_OK;
}
