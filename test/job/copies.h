/* SPDX-License-Identifier: BSD-3-Clause */
/* Counts or refuses the kernel's copies between ranks, in calls that the library finds first. */
#ifndef TEST_JOB_COPIES_H
#define TEST_JOB_COPIES_H

#include "support/window.h"

#include <stdatomic.h>

/*
 * The first is the most that is copied only for a target that computes. The second fits a ring, so
 * its put by message asks for no answer before its flush.
 */
enum { TINY = 511, SMALL = 601, MEDIUM = 4001 };

extern atomic_int refusal;       /* What every copy fails with; or 0. */
extern atomic_bool unpinnable;   /* The large buffers of other processes. */
extern atomic_bool tears_reads;  /* A read gets its first byte wrong. */
extern atomic_int copy_delay_ms; /* How much longer each takes. */
extern atomic_long tiny_copies, small_copies, medium_copies, large_copies, large_bytes;

/* Collective. */
bool system_allows_copies(void);

/* A put or get on all of the right neighbour's memory; the second with a flush. */
void start(const window_t *w, bool put, void *data);
oriel_status_t move(const window_t *w, bool put, void *data);

/* Collective. The first of each opens the ring. */
void check_there_and_back(const window_t *w, void *data, uint64_t seed);

/* A created window in a lock-all, in which rank 0 and each other rank have rings both ways. */
window_t open_with_rings(size_t bytes);

/* A window of MEDIUM bytes in a lock-all, in which rank 0 has just begun to copy, if it may. */
window_t open_in_reach(oriel_flavor_t wanted, void *data);

#endif
