/* SPDX-License-Identifier: BSD-3-Clause */
/* What all constructors of layouts come down to. */
#ifndef ORIEL_TYPE_RECIPE_H
#define ORIEL_TYPE_RECIPE_H

#include "type/layout.h"

#define TOO_LARGE FAIL(ORIEL_ERR_COUNT, "a layout's size and bounds must fit in 63 bits")

/* A layout as its constructor describes it: block i is lengths[i] copies of types[i]. */
struct recipe {
    size_t blocks;
    const size_t *lengths;
    const ptrdiff_t *displacements;
    const oriel_type_t *types;
    bool one_type;
    size_t repeats; /* of all the blocks together */
    ptrdiff_t stride;
};

/* Neighbouring blocks of one type, which are worked through in tight loops. */
struct group {
    const struct oriel_type *old;
    size_t first, end;
};

/* Goes to the next group, if `end` is not yet the number of blocks. The first follows {0}. */
static inline oriel_status_t group_next(const struct recipe *recipe, struct group *group)
{
    const size_t first = group->first = group->end;
    group->end = recipe->one_type ? recipe->blocks : first + 1;
    while (group->end < recipe->blocks && recipe->types[group->end] == recipe->types[first])
        group->end++;
    return type_resolve(recipe->types[first], &group->old);
}

/* bounds.c: sets a new layout's sizes, bounds and element. */
oriel_status_t recipe_measure(const struct recipe *recipe, struct oriel_type *type);

#endif
