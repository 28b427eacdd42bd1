/* SPDX-License-Identifier: BSD-3-Clause */
/* The command line. */
#include "launch/launch.h"

#include <argp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_RANKS = UINT16_MAX }; /* PMIx numbers a host's ranks in 16 bits. */
enum { OPTION_BIND = 256 };

static const struct argp_option table[] = {
    {"ranks", 'n', "N", 0, "Start N copies of PROGRAM (required)", 0},
    {"np", 0, NULL, OPTION_ALIAS | OPTION_HIDDEN, NULL, 0},
    {"keep-going", 'k', NULL, 0,
     "When a rank fails, tell the others through PMIx and let them finish", 0},
    {"bind", OPTION_BIND, "core|none", 0,
     "Give each rank a core of its own if there are enough (the default), or leave ranks unbound",
     0},
    {0},
};

static const char description[] =
    "Start the ranks of a PMIx job on this host.\v"
    "When a rank fails, the job ends with that rank's status. "
    "For several hosts, start the same program with srun --mpi=pmix, prterun or Open MPI's "
    "mpirun.\n\n"
    "Examples:\n"
    "  oriel-run -n 2 oriel-bench latency\n"
    "  oriel-run -n 8 --keep-going ./work_counter";

static int parse_ranks(const char *text, const struct argp_state *state)
{
    char *end = NULL;
    long ranks = strtol(text, &end, 10);
    if (end[strspn(end, " \t")] != '\0' || ranks < 1 || ranks > MAX_RANKS)
        argp_error(state, "-n takes a number of ranks from 1 to %d, not '%s'", MAX_RANKS, text);
    return (int)ranks;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    options_t *options = state->input;
    switch (key) {
    case 'n':
        options->ranks = parse_ranks(value, state);
        return 0;
    case 'k':
        options->keep_going = true;
        return 0;
    case OPTION_BIND:
        options->bind = strcasecmp(value, "core") == 0;
        if (!options->bind && strcasecmp(value, "none") != 0)
            argp_error(state, "--bind takes core or none, not '%s'", value);
        return 0;
    case ARGP_KEY_ARGS:
        options->command = state->argv + state->next;
        return 0;
    case ARGP_KEY_SUCCESS:
        if (options->command == NULL || options->ranks == 0)
            argp_error(state, "give -n N and then a program, as in: oriel-run -n 2 ./a.out");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

options_t options_parse(int argc, char **argv)
{
    static const struct argp parser = {
        .options = table,
        .parser = parse_option,
        .args_doc = "-n N PROGRAM [ARGUMENT...]",
        .doc = description,
    };
    options_t options = {.bind = true};
    argp_program_version = "oriel-run (Oriel) " PACKAGE_VERSION;
    argp_err_exit_status = EXIT_USAGE;
    /* In order, so that the program's options stay its own; long-only, for mpirun's -np. */
    if (argp_parse(&parser, argc, argv, ARGP_IN_ORDER | ARGP_LONG_ONLY, NULL, &options) != 0)
        exit(EXIT_USAGE);
    return options;
}
