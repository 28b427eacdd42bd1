/* SPDX-License-Identifier: BSD-3-Clause */
/* Option values as people type them. */
#ifndef BENCH_VALUES_H
#define BENCH_VALUES_H

#include <stdbool.h>
#include <stddef.h>

enum { LIST_MAX = 256 };

typedef struct list {
    size_t count;
    size_t items[LIST_MAX];
} list_t;

typedef enum quantity {
    QUANTITY_COUNT,      /* 64, 4k */
    QUANTITY_BYTES,      /* 4k, 4 KiB, 1.5M */
    QUANTITY_DURATION,   /* 50ms, 2s, 2; as nanoseconds */
    QUANTITY_HUNDREDTHS, /* 1.5, 2x; as 150, 200 */
} quantity_t;

/* Gives the names of a table's entries, and NULL past the last. */
typedef const char *(*names_t)(size_t index);

/* Reads items like "8" and doubling ranges like "8:1M", with commas between them. */
bool read_numbers(const char *text, quantity_t quantity, list_t *list);

/* Reads names with commas between them, or "all", as indices. Case and hyphens are free. */
bool read_choices(const char *text, names_t names, list_t *list);

/* Adds `first`, its doubles below `last`, and `last`. Returns whether they had room. */
bool list_add_doubling(list_t *list, size_t first, size_t last);

/* Returns 0 for an empty list. */
size_t list_largest(const list_t *list);

#endif
