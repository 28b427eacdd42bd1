/* SPDX-License-Identifier: BSD-3-Clause */
/* The workloads that a command line asks for: every combination of its lists that makes sense. */
#ifndef BENCH_CASES_H
#define BENCH_CASES_H

#include "commands/commands.h"
#include "engine/transfer.h"

/* Returns why a command cannot run a workload, or NULL if it can. */
typedef const char *(*objection_t)(const workload_t *work);

size_t cases_count(const options_t *options);
workload_t case_at(const options_t *options, size_t index);

/* Refuses the job if no case can run, and else says which are left out. `objection` may be NULL. */
void cases_check(const options_t *options, objection_t objection);

void cases_run(const options_t *options, objection_t objection,
               void (*measure)(const options_t *options, const workload_t *work));

/* Returns why the job cannot have windows of that flavor, or NULL if it can. */
const char *flavor_conflict(size_t flavor);

/* Refuses the job if it can have none of the flavors that the options ask for. */
void flavors_check(const options_t *options);

/* Starts the row of a transfer, with its path and transport as this rank sees them. */
json_t *case_row(const options_t *options, const transfer_t *transfer);

#endif
