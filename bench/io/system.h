/* SPDX-License-Identifier: BSD-3-Clause */
/* What the job runs on: its hosts, their devices, and the versions and settings in force. */
#ifndef BENCH_SYSTEM_H
#define BENCH_SYSTEM_H

#include "engine/job.h"

typedef struct system {
    int hosts;
    int *host_of;        /* By rank: hosts are numbered in the order of their lowest ranks. */
    int crowded_hosts;   /* Those whose ranks have fewer cores than one each. */
    size_t fewest_cores; /* That any rank may use. */
    size_t least_memory; /* Any rank's share of its host's memory. */
    json_t *description; /* The "system" of the JSON format. Whole on rank 0 only. */
} system_t;

extern system_t job_system;

/* Fills job_system. Collective. */
void system_explore(void);

/* These two work on rank 0 only. */
const json_t *system_host(int rank);
const char *system_host_name(int rank);

/* Returns the number that follows `field` in a file such as /proc/self/status, or 0. */
double system_number(const char *path, const char *field);

#endif
