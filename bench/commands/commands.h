/* SPDX-License-Identifier: BSD-3-Clause */
/* The commands. Each is collective, and returns early when the job is stopping. */
#ifndef BENCH_COMMANDS_H
#define BENCH_COMMANDS_H

#include "io/output.h"

extern const command_t survey_command, latency_command, bandwidth_command, contention_command,
    overlap_command, matrix_command, setup_command, info_command;

/* The first is the default, and NULL follows the last. */
extern const command_t *const commands[];
const char *command_name(size_t index);

/* What the target of `overlap` can do instead of waiting in Oriel. */
const char *target_name(size_t index);

/* Calls oriel_init(), and notes its cost for `setup`. */
oriel_status_t setup_timed_init(unsigned flags);

#define EFFORT_DEFAULTS(time) [OPTION_INFO] = "", [OPTION_ROUNDS] = "9", [OPTION_TIME] = (time)

#endif
