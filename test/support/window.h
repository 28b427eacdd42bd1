/* SPDX-License-Identifier: BSD-3-Clause */
/* A window of the running case's flavor, so that one test body serves all four. */
#ifndef TEST_SUPPORT_WINDOW_H
#define TEST_SUPPORT_WINDOW_H

#include "ranks.h"

/* An info array from its pairs: INFO({"no_locks", "true"}). */
#define INFO(...) ((const oriel_info_t[]){__VA_ARGS__, {NULL, NULL}})

typedef struct {
    oriel_win_t win;
    union { /* This rank's memory. */
        unsigned char *bytes;
        int64_t *words;
    };
    size_t size;
    ptrdiff_t *starts; /* Each rank's first displacement: 0, or an address in a dynamic window. */
} window_t;

/* Collective. The memory is zeroed and the displacement unit is 1. */
window_t window_open(size_t size, const oriel_info_t *info);
void window_close(window_t *w);

/* window_open() and window_close(), with lock_all held between them. */
window_t window_open_locked(size_t size, const oriel_info_t *info);
void window_close_locked(window_t *w);

/* Collective. Reconciles stores and completed operations, in either memory model. */
void window_settle(const window_t *w);

oriel_win_attr_t window_attr(oriel_win_t win);

/* The value in force of an info key. */
const char *window_info(oriel_win_t win, const char *key);
bool window_has_ucp_atomics(const window_t *w);

/* The displacement of a byte, or of a 64-bit word, in the memory of `target`. */
ptrdiff_t byte_at(const window_t *w, int target, size_t offset);
ptrdiff_t word_at(const window_t *w, int target, size_t index);

/* Operations on one 64-bit word, which must succeed. They only start it. */
void put_word(const window_t *w, const int64_t *value, int target, size_t index);
void get_word(const window_t *w, int64_t *value, int target, size_t index);
void accumulate_word(const window_t *w, const int64_t *value, int target, size_t index,
                     oriel_op_t op);

/* These also flush, so they need a passive epoch. */
void write_word(const window_t *w, int64_t value, int target, size_t index);
int64_t read_word(const window_t *w, int target, size_t index);
int64_t fetch_word(const window_t *w, int64_t operand, int target, size_t index, oriel_op_t op);

/* The status of an operation on `right`, or else of its flush: the error may come from either. */
oriel_status_t completed(oriel_status_t status, const window_t *w);

/* Polls one of this rank's own words, with oriel_win_sync(), until it is at least `least`. */
int64_t await_word(const window_t *w, size_t index, int64_t least);

#endif
