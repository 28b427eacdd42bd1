/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Memory for windows. What ranks share comes from one sparse file for each process. It has no name,
 * so nothing is ever left behind, and others open it through /proc, which only the same user may.
 */
#ifndef ORIEL_NET_SEGMENT_H
#define ORIEL_NET_SEGMENT_H

#include "net/mapping.h"

struct segment {
    char *memory; /* NULL for a size of 0 */
    struct place place;
    struct block *block; /* NULL if the memory is private */
};

/* Making a larger one polls, so handlers and chores must not. */
enum { SEGMENT_SMALL_ORDER = 20, SEGMENT_SMALL_MOST = 1 << SEGMENT_SMALL_ORDER };

/* All need ownership of the worker. Freeing a segment that is all zero does nothing. */
oriel_status_t segment_alloc(size_t bytes, size_t alignment, bool shared, struct segment *segment);
void segment_free(struct segment *segment);

/* Whether a shared one is small, and can be had without making shared memory scarce. */
bool segment_is_cheap(size_t bytes);

void segments_release(void);

#endif
