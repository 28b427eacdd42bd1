/* SPDX-License-Identifier: BSD-3-Clause */
/* The data that is moved, and what it must be afterwards. */
#ifndef BENCH_DATA_H
#define BENCH_DATA_H

#include "engine/job.h"

/* Sums of floats stay exact for this many steps. */
enum { FLOAT_MAX_STEPS = 1 << 20 };

typedef struct element {
    oriel_type_t type;
    size_t width;
    uint64_t mask; /* Keeps values so small that their sums are exact. */
} element_t;

/* `blocks` runs of `block` bytes, `stride` bytes apart. */
typedef struct shape {
    const element_t *element;
    size_t blocks, block, stride;
} shape_t;

/* Each element is a sum of two pseudo-random values: the target's first one, and the origin's. */
typedef struct content {
    uint64_t seed;
    uint64_t target_times, origin_times;
} content_t;

enum { TYPE_INTEGER, TYPE_DOUBLE, TYPE_FLOAT };
const char *type_name(size_t index);

/* Returns the widest element of that type that divides `bytes`, or NULL. */
const element_t *element_for(size_t type, size_t bytes);

/* Writes the content, and a fixed byte to the gaps. */
void data_write(char *memory, shape_t shape, content_t content);

/* Returns whether memory is as data_write() leaves it; if not, gives the first offset that isn't.
 */
bool data_matches(const char *memory, shape_t shape, content_t content, size_t *offset);

#endif
