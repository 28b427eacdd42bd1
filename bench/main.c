/* SPDX-License-Identifier: BSD-3-Clause */
#include "commands/commands.h"
#include "io/system.h"

#include <stdlib.h>
#include <string.h>

enum { EXIT_SIGNAL = 128, FIRST_WORD_NS = 2000000000 };

static int print_help(const options_t *options)
{
    if (job_rank() <= 0 && options->typed[OPTION_HELP])
        options_print_help(options);
    else if (job_rank() <= 0)
        printf("oriel-bench (Oriel) %s\n", oriel_version());
    return EXIT_SUCCESS;
}

/* The cause is mostly the same everywhere. The launcher ends the job when rank 0 has named it. */
_Noreturn static void fail_to_join(void)
{
    const char *rank = getenv("PMIX_RANK");
    if (rank && strcmp(rank, "0") != 0)
        clock_sleep(FIRST_WORD_NS);
    job_fail("%s", oriel_last_error());
}

static int run(const options_t *options, int argc, char **argv)
{
    const command_t *command = options->command;
    if (job_size() < command->min_ranks)
        job_refuse("%s needs %d ranks or more; start it like this: %s", command->name,
                   command->min_ranks, command->example);
    job_catch_signals();
    system_explore();
    if (command->check)
        command->check(options);
    output_open(options, argc, argv);
    if (job_system.crowded_hosts)
        output_finding(
            PACK("{ss}", "kind", "cores"),
            "on %d of %d hosts there are more ranks than cores, so times include waiting "
            "for one",
            job_system.crowded_hosts, job_system.hosts);
    command->run(options);
    (void)job_goes_on(oriel_team_world());
    int reason = job_stop_reason();
    output_close(reason);
    if (reason == STOP_NONE || reason == STOP_TIME_LIMIT)
        return EXIT_SUCCESS;
    return reason == STOP_WRONG_DATA ? EXIT_FAILURE : EXIT_SIGNAL + reason;
}

/* The job is joined even for --help or a wrong option, so that one rank can speak for all. */
int main(int argc, char **argv)
{
    static options_t options;
    const char *wrong = options_parse(argc, argv, &options);
    bool threaded = list_largest(&options.values[OPTION_THREADS]) > 1;
    oriel_status_t joined = setup_timed_init(threaded ? 0 : ORIEL_INIT_ONE_THREAD);
    bool asks = options.typed[OPTION_HELP] || options.typed[OPTION_VERSION];
    if (wrong && !asks)
        job_refuse("%s", wrong);
    if (!asks && joined != ORIEL_OK)
        fail_to_join();
    int status = asks ? print_help(&options) : run(&options, argc, argv);
    if (joined == ORIEL_OK)
        must(oriel_finalize());
    return status;
}
