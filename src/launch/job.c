/* SPDX-License-Identifier: BSD-3-Clause */
/* The life of a job: start the ranks, judge how each ends, and end the rest when that is due. */
#include "launch/launch.h"

#include <err.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { TICK_MS = 100 };          /* How often to look at what sends us no signal. */
enum { OWN_DESCRIPTORS = 16 };   /* What the server needs besides a socket per rank. */
static const double GRACE = 3;   /* Seconds from asking ranks to end until killing them. */
static const double SETTLE = .5; /* Seconds for an ended rank's last message or child to follow. */

typedef enum phase { RUNNING, EXITED, SUCCEEDED, ANNOUNCED } phase_t;

typedef struct rank {
    pid_t pid;
    phase_t phase;
    int wait_status;
    double exit_time;
} rank_t;

typedef struct job {
    const options_t *options;
    rank_t *ranks;
    int started;
    int running;
    int status;      /* That of the first failure, or 0. */
    int signal;      /* The last one that asked the job to end, or 0. */
    bool ending;     /* The ranks were told to end, so their endings are no news. */
    double deadline; /* When whatever is left is killed. */
} job_t;

static double now(void)
{
    struct timespec time = {0};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void signal_ranks(const job_t *job, int signal)
{
    for (int i = 0; i < job->started; i++)
        if (job->ranks[i].phase == RUNNING)
            kill(job->ranks[i].pid, signal);
}

static void begin_ending(job_t *job)
{
    job->ending = true;
    job->deadline = fmin(job->deadline, now() + GRACE);
}

static void record_failure(job_t *job, int status)
{
    if (job->status == 0)
        job->status = status;
}

static void end_job(job_t *job, int status)
{
    record_failure(job, status);
    if (!job->ending)
        signal_ranks(job, SIGTERM);
    begin_ending(job);
}

static void rank_failed(job_t *job, int index)
{
    rank_t *rank = &job->ranks[index];
    int status = process_exit_status(rank->wait_status);
    rank->phase = ANNOUNCED;
    if (job->ending) {
        record_failure(job, status);
        return;
    }
    const char *sequel = job->options->keep_going ? "the others keep going" : "ending the job";
    if (WIFSIGNALED(rank->wait_status))
        warnx("rank %d was killed by signal %d (%s); %s", index, WTERMSIG(rank->wait_status),
              strsignal(WTERMSIG(rank->wait_status)), sequel);
    else if (status != 0)
        warnx("rank %d exited with status %d; %s", index, status, sequel);
    else
        warnx("rank %d exited without %s; %s", index,
              server_client_state(index) == CLIENT_ABSENT ? "joining the others" : "finalizing",
              sequel);

    record_failure(job, status != 0 ? status : EXIT_FAILURE);
    if (job->options->keep_going)
        server_announce_end(index, true);
    else
        end_job(job, job->status);
}

/*
 * A clean exit is in doubt until the rank is known to have finalized. One that never used PMIx
 * stays so while no other rank does, for only then would somebody wait for it.
 */
static void judge_clean_exit(job_t *job, int index, double settled)
{
    rank_t *rank = &job->ranks[index];
    if (rank->phase == EXITED && server_client_state(index) == CLIENT_FINALIZED)
        rank->phase = SUCCEEDED;
    if (rank->phase == EXITED && server_has_clients() && rank->exit_time <= settled)
        rank_failed(job, index);
    /* Survivors of a failure cannot finalize together, so they must learn who has left. */
    if (rank->phase == SUCCEEDED && job->status != 0 && !job->ending) {
        rank->phase = ANNOUNCED;
        server_announce_end(index, false);
    }
}

static void rank_exited(job_t *job, int index, int wait_status)
{
    job->ranks[index] = (rank_t){.phase = EXITED, .wait_status = wait_status, .exit_time = now()};
    if (--job->running == 0)
        job->deadline = fmin(job->deadline, now() + SETTLE);
    if (wait_status != 0)
        rank_failed(job, index);
}

/* Returns whether any process of the job is left. */
static bool reap(job_t *job)
{
    int wait_status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &wait_status, WNOHANG)) > 0)
        for (int i = 0; i < job->started; i++)
            if (job->ranks[i].pid == pid)
                rank_exited(job, i, wait_status);
    return pid == 0;
}

static bool in_doubt(const job_t *job)
{
    for (int i = 0; i < job->started; i++)
        if (job->ranks[i].phase == EXITED && server_has_clients())
            return !job->ending;
    return false;
}

static bool asks_to_end(int signal)
{
    struct sigaction action; /* Under nohup, a hangup must not end the job. */
    return signal != SIGUSR1 && signal != SIGUSR2 && sigaction(signal, NULL, &action) == 0 &&
           action.sa_handler != SIG_IGN;
}

static void forward_signal(job_t *job)
{
    bool from_terminal = false;
    int signal = process_next_signal(TICK_MS, &from_terminal);
    if (signal == 0 || signal == SIGCHLD)
        return;
    if (!from_terminal)
        signal_ranks(job, signal);
    if (asks_to_end(signal)) {
        job->signal = signal;
        begin_ending(job);
    }
}

static void start_rank(job_t *job, const binding_t *plan)
{
    int index = job->started;
    char **environment = server_environment(index);
    pid_t pid =
        process_spawn(job->options->command, environment, plan ? &plan[index] : NULL, index == 0);
    if (pid < 0) {
        int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
        warn("cannot start '%s' as rank %d", job->options->command[0], index);
        end_job(job, status);
    } else {
        job->ranks[job->started++] = (rank_t){.pid = pid, .phase = RUNNING};
        job->running++;
    }
    server_free_environment(environment);
}

static void check_descriptors(int ranks)
{
    struct rlimit limit;
    rlim_t needed = (rlim_t)ranks + OWN_DESCRIPTORS;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < needed)
        errx(EXIT_LAUNCHER, "%d ranks need %lu descriptors, but ulimit -n is %lu", ranks,
             (unsigned long)needed, (unsigned long)limit.rlim_cur);
}

static void supervise(job_t *job, pid_t parent)
{
    for (bool alive = true; (alive || in_doubt(job)) && getppid() == parent;) {
        forward_signal(job);
        double time = now();
        if (server_abort_status() != 0)
            end_job(job, server_abort_status());
        alive = reap(job);
        for (int i = 0; i < job->started; i++)
            judge_clean_exit(job, i, time - SETTLE);
        if (time > job->deadline)
            break;
    }
    if (job->running > 0)
        record_failure(job, 128 + (job->signal != 0 ? job->signal : SIGKILL));
}

int job_run(const options_t *options, pid_t parent)
{
    check_descriptors(options->ranks);
    job_t job = {.options = options, .deadline = INFINITY};
    job.ranks = calloc((size_t)options->ranks, sizeof *job.ranks);
    if (job.ranks == NULL)
        err(EXIT_LAUNCHER, "cannot start %d ranks", options->ranks);
    binding_t *plan = options->bind ? binding_plan(options->ranks) : NULL;
    process_adopt_orphans();
    server_start(options->ranks, options->keep_going);

    while (job.started < options->ranks && !job.ending && getppid() == parent)
        start_rank(&job, plan);
    supervise(&job, parent);

    /* The server keeps no files, and PMIx_server_finalize would only have dead ranks to trip on. */
    process_kill_descendants();
    free(plan);
    free(job.ranks);
    return job.status;
}
