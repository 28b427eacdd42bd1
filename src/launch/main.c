/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * oriel-run is two processes: the one that the user started, and its child, which runs the job.
 * Whichever of them is killed, the other ends every process that the job made.
 */
#include "launch/launch.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int watch(pid_t child)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        bool from_terminal = false;
        int signal = process_next_signal(-1, &from_terminal);
        if (signal != 0 && signal != SIGCHLD && !from_terminal)
            kill(child, signal);
    }
    if (WIFSIGNALED(status)) {
        process_kill_descendants();
        warnx("the job's server was killed by signal %d (%s)", WTERMSIG(status),
              strsignal(WTERMSIG(status)));
    }
    return process_exit_status(status);
}

int main(int argc, char **argv)
{
    options_t options = options_parse(argc, argv);
    process_block_signals();
    process_adopt_orphans();

    pid_t parent = getpid();
    pid_t child = fork();
    if (child < 0)
        err(EXIT_LAUNCHER, "cannot start the job's server");
    return child == 0 ? job_run(&options, parent) : watch(child);
}
