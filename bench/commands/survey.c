/* SPDX-License-Identifier: BSD-3-Clause */
/* The list of commands, and the one that runs a little of each. */
#include "commands/commands.h"

#include "io/system.h"

#include <stdlib.h>

static const int64_t SURVEY_NS = 25000000000;

const command_t *const commands[] = {&survey_command,     &latency_command, &bandwidth_command,
                                     &contention_command, &overlap_command, &matrix_command,
                                     &setup_command,      &info_command,    NULL};

const char *command_name(size_t index)
{
    return commands[index] ? commands[index]->name : NULL;
}

/* `setup` is first, since it measures first accesses; `matrix` is last, since it grows fastest. */
static const struct part {
    const command_t *command;
    const char *typed[COMMAND_OPTIONS];
} parts[] = {
    {&setup_command, {[OPTION_FLAVOR] = "allocate,create"}},
    {&info_command, {0}},
    {&latency_command, {[OPTION_OP] = "put,get", [OPTION_SIZES] = "8,512,32k,1M"}},
    {&latency_command, {[OPTION_OP] = "acc,fetch-op,cas", [OPTION_SIZES] = "8"}},
    {&bandwidth_command, {[OPTION_OP] = "put,get", [OPTION_SIZES] = "8,512,32k,1M"}},
    {&contention_command, {[OPTION_OP] = "fetch-op,lock"}},
    {&overlap_command, {[OPTION_FLAVOR] = "create", [OPTION_OP] = "get", [OPTION_SIZES] = "8,1M"}},
    {&matrix_command, {[OPTION_SIZES] = "256k", [OPTION_BATCH] = "4"}},
};

static void run(const options_t *survey)
{
    job_limit_time(SURVEY_NS);
    options_t *options = allocate(1, sizeof *options);
    for (size_t i = 0; i < LENGTH(parts) && job_goes_on(oriel_team_world()); i++) {
        *options = (options_t){.command = parts[i].command};
        for (option_t option = 0; option < COMMAND_OPTIONS; option++)
            if (options->command->defaults[option])
                options->typed[option] =
                    survey->typed[option] ? survey->typed[option] : parts[i].typed[option];
        if (options->command == &matrix_command && job_system.hosts > 1)
            options->typed[OPTION_PER_HOST] = "";
        const char *wrong = options_read_values(options);
        if (wrong)
            job_fail("%s", wrong);
        options->command->run(options);
    }
    free(options);
}

const command_t survey_command = {
    .name = "survey",
    .summary = "a little of everything, in under 30 seconds (the default)",
    .example = "oriel-run -n 2 oriel-bench -o today.json",
    .min_ranks = 2,
    .defaults = {[OPTION_RAW] = "rma", [OPTION_ROUNDS] = "", [OPTION_TIME] = ""},
    .run = run,
};
