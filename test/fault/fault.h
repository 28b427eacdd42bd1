/* SPDX-License-Identifier: BSD-3-Clause */
/* What the cases that break things share. */
#ifndef TEST_FAULT_FAULT_H
#define TEST_FAULT_FAULT_H

#include "support/window.h"

#include <stdio.h>

/* Seconds on a clock that all ranks share, on the test hosts too. */
double now(void);

/* The promised time for news of a death, times TEST_TIME_SCALE. */
double promised_seconds(void);

/* The memory that this process holds. */
size_t resident_bytes(void);

/* For the survivors of a failure, which can pass no barrier: finalizes, says so and exits. */
_Noreturn void survive(void);

/* Frees a window that has a failed member. */
void window_abandon(window_t *w);

/* Fails unless this runs in contrib/hosts/two-hosts, where it disturbs nobody else. */
void require_test_host(void);

#endif
