/* SPDX-License-Identifier: BSD-3-Clause */
/* The sizes and bounds of a layout, by MPI's rules. */
#include "type/recipe.h"

/* How many copies a group has, and the least and the greatest of their displacements. */
struct spread {
    size_t copies;
    ptrdiff_t low, high;
};

static bool group_spread(const struct recipe *recipe, struct group group, struct spread *found)
{
    struct spread spread = {0, PTRDIFF_MAX, PTRDIFF_MIN};
    for (size_t i = group.first; i < group.end; i++) {
        ptrdiff_t low = recipe->displacements[i], high = low;
        if (!recipe->lengths[i])
            continue;
        if (!span_repeat(&low, &high, recipe->lengths[i], group.old->extent) ||
            __builtin_add_overflow(spread.copies, recipe->lengths[i], &spread.copies))
            return false;
        spread.low = MIN(spread.low, low);
        spread.high = MAX(spread.high, high);
    }
    *found = spread;
    return true;
}

/* Moves a group's bounds into place, and merges them into those of the groups before it. */
static bool bounds_merge(ptrdiff_t bounds[2], bool first, ptrdiff_t low, ptrdiff_t high,
                         const struct spread *spread)
{
    if (__builtin_add_overflow(low, spread->low, &low) ||
        __builtin_add_overflow(high, spread->high, &high))
        return false;
    bounds[0] = first ? low : MIN(bounds[0], low);
    bounds[1] = first ? high : MAX(bounds[1], high);
    return true;
}

static bool size_add(size_t *size, size_t count, size_t each)
{
    size_t more = 0;
    return !__builtin_mul_overflow(count, each, &more) &&
           !__builtin_add_overflow(*size, more, size) && *size <= PTRDIFF_MAX;
}

oriel_status_t recipe_measure(const struct recipe *recipe, struct oriel_type *type)
{
    ptrdiff_t data[2] = {0}, bounds[2] = {0}, width = 0;
    size_t size[VIEWS] = {0};
    bool bounded = false, fits = true;
    for (struct group group = {0}; group.end < recipe->blocks && recipe->repeats;) {
        struct spread spread = {0};
        TRY(group_next(recipe, &group));
        const struct oriel_type *old = group.old;
        if (old->resized || old->size[0])
            fits &= group_spread(recipe, group, &spread);
        if (spread.copies && (old->resized || !type->resized)) {
            fits &= bounds_merge(bounds, !bounded || old->resized != type->resized, old->lower,
                                 old->lower + old->extent, &spread);
            type->resized = old->resized;
            bounded = true;
        }
        if (!spread.copies || !old->size[0])
            continue;
        fits &= bounds_merge(data, !size[0], old->first, old->end, &spread);
        type->element = !size[0] || type->element == old->element ? old->element : ELEMENT_NONE;
        for (int view = 0; view < VIEWS; view++)
            fits &= size_add(&size[view], spread.copies, old->size[view]);
    }
    for (int view = 0; view < VIEWS; view++)
        fits &= size_add(&type->size[view], recipe->repeats, size[view]);
    fits &= !size[0] || span_repeat(&data[0], &data[1], recipe->repeats, recipe->stride);
    fits &= !bounded || span_repeat(&bounds[0], &bounds[1], recipe->repeats, recipe->stride);
    if (!fits || __builtin_sub_overflow(bounds[1], bounds[0], &type->extent) ||
        __builtin_sub_overflow(data[1], data[0], &width))
        return TOO_LARGE;
    type->lower = bounds[0];
    type->first = data[0];
    type->end = data[1];
    return ORIEL_OK;
}
