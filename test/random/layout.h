/* SPDX-License-Identifier: BSD-3-Clause */
/* Random layouts, each with the model's own list of where its elements lie. */
#ifndef TEST_RANDOM_LAYOUT_H
#define TEST_RANDOM_LAYOUT_H

#include "value.h"

/* Places count in elements. No two are equal. */
typedef struct {
    size_t count;
    oriel_type_t type;   /* NULL if it was not built. */
    ptrdiff_t *places;   /* One for each element, in the layout's order. */
    ptrdiff_t low, high; /* The lowest place, and just past the highest. */
} layout_t;

/* Holds exactly `elements`, nested up to `depth` levels; depth 0 is the predefined type. */
layout_t layout_draw(uint64_t *dice, const element_t *element, size_t elements, int depth,
                     bool build);

/* Frees the type, and keeps the places. */
void layout_drop_type(layout_t *layout);
void layout_free(layout_t *layout);

#endif
