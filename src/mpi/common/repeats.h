/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The layouts of datatypes that a program makes again and again, as ARMCI-MPI does for each
 * operation. They are found by their recipe, so a new handle costs no layout and no attribute.
 */
#ifndef MPI_COMMON_REPEATS_H
#define MPI_COMMON_REPEATS_H

#include "recipe.h"

#include <stdatomic.h>

struct repeat {
    atomic_bool taken; /* Guards the rest. Nobody waits for it. */
    unsigned uses;
    uint64_t hash;     /* Of the last recipe that came here. */
    oriel_type_t type; /* NULL, or the layout of this recipe, which is not nested: */
    int combiner;
    size_t bytes;
    void *arguments;
};

/*
 * Takes the place of a derived type's recipe, and leaves there its type or NULL; the caller may
 * then fill that in. Returns NULL if the recipe is new or too large, or the place is in use.
 */
struct repeat *repeat_take(const struct recipe *r);

static inline void repeat_give_back(struct repeat *repeat)
{
    if (repeat) /* Release: the next taker may free the type. */
        atomic_store_explicit(&repeat->taken, false, memory_order_release);
}

/* Frees all. No operation may be under way. */
void repeats_stop(void);

#endif
