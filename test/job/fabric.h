/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An unkind fabric. This program defines UCP's sending calls itself, so the library's calls come
 * here first, and are passed on late and out of order. UCX promises no order but that of a flush.
 *
 * With TEST_SHUFFLE=SEED in the environment, operations and arrivals are delayed at random.
 */
#ifndef TEST_JOB_FABRIC_H
#define TEST_JOB_FABRIC_H

#include <stdbool.h>

/* Operations that the library starts between these two calls wait for fabric_release(). */
void fabric_hold(void);
void fabric_pass(void);
void fabric_release(void);

/* Whether all traffic comes through here; with the direct path, some goes through shared memory. */
bool fabric_sees_all(void);

/* Like fabric_pass(), but where it sees all, it first drives progress until something is held. */
void fabric_catch(void);

typedef struct {
    long messages, puts, gets, atomics, flushes, endpoints, keys;
} fabric_counts_t;

/* What this process has asked of UCP so far. */
fabric_counts_t fabric_counts(void);

/* How often the calling thread has polled UCP. */
long fabric_own_polls(void);

#endif
