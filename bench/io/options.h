/* SPDX-License-Identifier: BSD-3-Clause */
/* The command line. One table of options gives both the parser and --help. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include "engine/engine.h"
#include "io/values.h"

typedef enum option_id {
    /* Every combination of these is a case, and the last varies fastest. */
    OPTION_PATTERN,
    OPTION_FLAVOR,
    OPTION_SYNC,
    OPTION_TYPE,
    OPTION_THREADS,
    OPTION_BATCH,
    OPTION_BLOCK,
    OPTION_OP,
    OPTION_SIZES,
    CASE_OPTIONS,

    OPTION_STRIDE = CASE_OPTIONS,
    OPTION_RAW,
    OPTION_ORIGINS,
    OPTION_TARGET,
    OPTION_DELAY,
    OPTION_PER_HOST,
    OPTION_THRESHOLD,
    OPTION_REGIONS,
    OPTION_INFO,
    OPTION_ROUNDS,
    OPTION_TIME,
    COMMAND_OPTIONS,

    /* Every command takes these. */
    OPTION_FORMAT = COMMAND_OPTIONS,
    OPTION_OUTPUT,
    OPTION_LABEL,
    OPTION_PROGRESS,
    OPTION_HELP,
    OPTION_VERSION,
    OPTIONS
} option_t;

enum { INFO_KEYS_MAX = 16 };

typedef struct command command_t;

typedef struct options {
    const command_t *command;
    const char *typed[OPTIONS]; /* NULL if not given; a flag is "". */
    list_t values[OPTIONS];     /* As typed, or else the command's default. */
    oriel_info_t info[INFO_KEYS_MAX + 1];
} options_t;

struct command {
    const char *name, *summary, *example;
    int min_ranks;
    names_t op_names;
    /* NULL for an option that the command does not take, and "" for one that has no default. */
    const char *defaults[COMMAND_OPTIONS];
    /* Refuses options that do not go together, or do not fit the job. May be NULL. */
    void (*check)(const options_t *options);
    void (*run)(const options_t *options);
};

/* Both return what is wrong, or NULL. They print nothing, and need no job. */
const char *options_parse(int argc, char **argv, options_t *options);
const char *options_read_values(options_t *options);

void options_print_help(const options_t *options);

/* Returns an option's first value, or 0 if it has none. */
static inline size_t option_value(const options_t *options, option_t option)
{
    return options->values[option].count ? options->values[option].items[0] : 0;
}

static inline effort_t options_effort(const options_t *options)
{
    return (effort_t){option_value(options, OPTION_ROUNDS),
                      (double)option_value(options, OPTION_TIME)};
}

#endif
