/* SPDX-License-Identifier: BSD-3-Clause */
/* Starting, signalling and ending processes. */
#include "launch/launch.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t awaited;
static sigset_t original_mask;

void process_block_signals(void)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGCHLD};
    sigemptyset(&awaited);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaddset(&awaited, signals[i]);

    sigset_t blocked = awaited;
    sigaddset(&blocked, SIGPIPE); /* PMIx writes to ranks that have died. */
    /* An inherited SIG_IGN would throw the ranks' statuses away. */
    if (signal(SIGCHLD, SIG_DFL) == SIG_ERR || sigprocmask(SIG_BLOCK, &blocked, &original_mask))
        err(EXIT_LAUNCHER, "cannot set up signals");
}

int process_next_signal(int milliseconds, bool *from_terminal)
{
    struct timespec limit = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    siginfo_t info;
    int signal = sigtimedwait(&awaited, &info, milliseconds < 0 ? NULL : &limit);
    if (signal < 0)
        return 0;
    /* A terminal signals the whole job by itself, but tells only a session's leader of a hangup. */
    *from_terminal = info.si_code == SI_KERNEL && signal != SIGHUP;
    return signal;
}

/* The parent has threads, so only async-signal-safe calls may come between fork and exec. */
static bool prepare_child(pid_t parent, const binding_t *binding, bool has_input)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        return false;
    if (binding != NULL && sched_setaffinity(0, sizeof binding->sets, binding->sets) != 0)
        return false;
    if (!has_input && dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) < 0)
        return false;
    return sigprocmask(SIG_SETMASK, &original_mask, NULL) == 0;
}

/* Returns -1 and sets errno if the command did not start. */
pid_t process_spawn(char **command, char **environment, const binding_t *binding, bool has_input)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return -1;
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0) {
        if (prepare_child(parent, binding, has_input))
            execvpe(command[0], command, environment);
        _exit(write(report[1], &errno, sizeof errno) < 0 ? EXIT_LAUNCHER : EXIT_CANNOT_RUN);
    }
    int error = errno;
    close(report[1]);
    if (child > 0 && TEMP_FAILURE_RETRY(read(report[0], &error, sizeof error)) != 0)
        child = -1;
    close(report[0]);
    errno = error;
    return child;
}

int process_exit_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

void process_adopt_orphans(void)
{
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
        err(EXIT_LAUNCHER, "cannot adopt the ranks' children");
}

static int kill_children(void)
{
    FILE *list = fopen("/proc/thread-self/children", "re");
    if (list == NULL)
        return 0;
    int killed = 0;
    char word[16];
    while (fscanf(list, "%15s", word) == 1) {
        pid_t child = (pid_t)strtol(word, NULL, 10);
        /* Asking first keeps us from the pids of a /proc of another namespace. */
        siginfo_t info;
        if (waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) == 0)
            killed += kill(child, SIGKILL) == 0;
    }
    fclose(list);
    return killed;
}

/* The children of each killed process become ours, and are killed in the next round. */
void process_kill_descendants(void)
{
    for (int killed = kill_children(); killed > 0; killed = kill_children())
        while (killed-- > 0)
            wait(NULL);
}
