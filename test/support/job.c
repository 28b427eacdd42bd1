/* SPDX-License-Identifier: BSD-3-Clause */
#include "job.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { DEFAULT_SECONDS = 120, SHOWN_BYTES = 6000, STATUS_SKIPPED = 77 };

/* The test hosts have one TCP device, whatever the caller chose for this machine. */
#define TWO_HOSTS                                                                                  \
    "UCX_TLS=tcp,self UCX_NET_DEVICES=fabric0 \"$top_srcdir/contrib/hosts/two-hosts\" "            \
    "sh -c 'eval \"$job\"'"
#define MPIRUN                                                                                     \
    "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none --host hosta,hostb "        \
    "--map-by node --mca plm_rsh_agent \"$TWO_HOSTS_AGENT\" --mca mpi_yield_when_idle 1"

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static int time_limit(const job_t *job)
{
    const char *scale = getenv("TEST_TIME_SCALE");
    long factor = scale ? strtol(scale, NULL, 10) : 1;
    cr_assert_gt(factor, 0, "TEST_TIME_SCALE is \"%s\"; it must be a positive integer", scale);
    return (job->seconds ? job->seconds : DEFAULT_SECONDS) * (int)factor;
}

/* The limit wraps the launcher, which ends its ranks; Criterion's own would leave them running. */
static char *command_line(const job_t *job)
{
    char launcher[512] = "";
    char *line;
    if (job->ranks)
        (void)snprintf(launcher, sizeof launcher, "%s -n %d",
                       job->hosts == 2 ? MPIRUN : "./oriel-run", job->ranks);
    cr_assert_geq(asprintf(&line, "%s timeout -k 5 %d %s %s %s", or_empty(job->env),
                           time_limit(job), launcher, or_empty(job->options), job->command),
                  0);
    return line;
}

static void become_job(const job_t *job, const char *line, FILE *out, FILE *err)
{
    int nothing = open("/dev/null", O_RDONLY);
    if (nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 && dup2(fileno(out), STDOUT_FILENO) >= 0 &&
        dup2(fileno(err), STDERR_FILENO) >= 0 && chdir(TEST_BUILD_DIR) == 0 &&
        setenv("top_srcdir", TEST_SOURCE_DIR, 1) == 0 && setenv("job", line, 1) == 0 &&
        setenv("UCX_NET_DEVICES", "lo", 0) == 0 && setenv("UCX_WARN_UNUSED_ENV_VARS", "n", 0) == 0)
        execlp("sh", "sh", "-c", job->hosts == 2 ? TWO_HOSTS : line, (char *)NULL);
    perror("starting the job");
    _exit(127);
}

static char *read_and_close(FILE *file)
{
    cr_assert_eq(fseek(file, 0, SEEK_END), 0);
    long size = ftell(file);
    cr_assert_geq(size, 0);
    char *text = calloc((size_t)size + 1, 1);
    cr_assert_not_null(text);
    cr_assert_eq(fseek(file, 0, SEEK_SET), 0);
    cr_assert_eq(fread(text, 1, (size_t)size, file), (size_t)size);
    cr_assert_eq(fclose(file), 0);
    return text;
}

static const char *tail(const char *text)
{
    size_t length = strlen(text);
    return length > SHOWN_BYTES ? text + length - SHOWN_BYTES : text;
}

static void fail(const job_t *job, const job_result_t *result, const char *why)
{
    (void)fprintf(stderr, "%s%s\n--- stdout\n%s--- stderr\n%s---\n",
                  job->hosts == 2 ? "on two hosts: " : "", command_line(job), tail(result->out),
                  tail(result->err));
    cr_assert_fail("the job %s, with status %d", why, result->status);
}

job_result_t job_run(job_t job)
{
    char *line = command_line(&job);
    FILE *out = tmpfile();
    FILE *err = tmpfile();
    cr_assert(out && err);
    time_t start = time(NULL);
    pid_t child = fork();
    cr_assert_geq(child, 0);
    if (child == 0)
        become_job(&job, line, out, err);
    free(line);

    int status;
    cr_assert_eq(waitpid(child, &status, 0), child);
    job_result_t result = {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                           read_and_close(out), read_and_close(err)};
    if (job.hosts == 2 && result.status == STATUS_SKIPPED)
        cr_skip_test("%s", result.err);
    if (result.status != 0 && time(NULL) - start >= time_limit(&job))
        fail(&job, &result, "ran past its time limit");
    return result;
}

job_result_t job_run_ok(job_t job)
{
    job_result_t result = job_run(job);
    if (result.status != 0)
        fail(&job, &result, "failed");
    return result;
}

void job_passes(job_t job)
{
    job_result_t result = job_run_ok(job);
    job_result_free(&result);
}

void job_result_free(job_result_t *result)
{
    free(result->out);
    free(result->err);
}

int count_lines(const char *text, const char *pattern)
{
    regex_t regex;
    regmatch_t match;
    int count = 0;
    cr_assert_eq(regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE), 0, "bad pattern %s",
                 pattern);
    while (*text && regexec(&regex, text, 1, &match, 0) == 0) {
        count++;
        text = strchrnul(text + match.rm_eo, '\n');
        text += *text == '\n';
    }
    regfree(&regex);
    return count;
}
