/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An unkind fabric. This program defines UCP's sending calls itself, so the library's calls come
 * here first, and are passed on late and out of order. UCX promises no order but that of a flush.
 *
 * With TEST_SHUFFLE=SEED in the environment, operations are delayed at random.
 */
#ifndef TEST_JOB_FABRIC_H
#define TEST_JOB_FABRIC_H

/* Operations that the library starts between these two calls wait for fabric_release(). */
void fabric_hold(void);
/* Returns how many are held. */
int fabric_pass(void);
void fabric_release(void);

typedef struct {
    long messages, puts, gets, atomics, flushes, endpoints, keys;
} fabric_counts_t;

/* What this process has asked of UCP so far. */
fabric_counts_t fabric_counts(void);

#endif
