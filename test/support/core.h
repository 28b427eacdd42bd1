/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TEST_SUPPORT_CORE_H
#define TEST_SUPPORT_CORE_H

#include <sched.h>
#include <stdbool.h>

/* Keeps this thread on one core, and all that it starts from now on. */
static inline bool keep_to_core(int core)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(core, &set);
    return sched_setaffinity(0, sizeof set, &set) == 0;
}

#endif
