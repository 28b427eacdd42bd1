/* SPDX-License-Identifier: BSD-3-Clause */
/* A fixed set of random programs on each path, and on the mutants that they must catch. */
#include "support/job.h"

#include <criterion/criterion.h>
#include <stdio.h>

#define THREADS "test/random/programs random/threads"
#define ONE_THREAD "test/random/programs --one-thread random/one_thread"

/* `paths` matches the statistics of a window on which the intended paths have been used. */
static void agree(job_t job, const char *paths)
{
    char env[256];
    (void)snprintf(env, sizeof env, "ORIEL_STATS=1 %s", job.env);
    job.env = env;
    job_result_t result = job_run_ok(job);
    cr_assert_eq(count_lines(result.out, "agree with the model: [1-9]"), 1, "%s", result.out);
    cr_assert_gt(count_lines(result.err, paths), 0, "no window has %s", paths);
    job_result_free(&result);
}

static void agree_in_all_sizes(const char *settings, int seed, const char *paths)
{
    static const struct {
        const char *command;
        int ranks, programs;
    } jobs[] = {{ONE_THREAD, 2, 10}, {THREADS, 3, 6}, {THREADS, 8, 2}};
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; seed += jobs[i++].programs) {
        char env[200];
        (void)snprintf(env, sizeof env, "%s SEED=%d PROGRAMS=%d", settings, seed, jobs[i].programs);
        agree((job_t){jobs[i].command, jobs[i].ranks, .env = env}, paths);
    }
}

Test(random, direct_path)
{
    agree_in_all_sizes("", 100, "direct=[1-9]");
}

Test(random, rdma_path)
{
    agree_in_all_sizes("ORIEL_PATHS=rdma", 200, "direct=0 rdma=[1-9]");
}

Test(random, message_path)
{
    agree_in_all_sizes("ORIEL_PATHS=message", 300, "direct=0 rdma=0 message=[1-9]");
}

Test(random, no_progress_thread)
{
    agree((job_t){THREADS, 3, .env = "ORIEL_PROGRESS=off ORIEL_RDMA_FROM=64 SEED=400 PROGRAMS=6"},
          "rdma=[1-9].*message=[1-9]");
}

/* test/job/fabric.c delays and reorders what the library hands to UCP. */
Test(random, unkind_fabric)
{
    agree((job_t){THREADS, 3, .env = "TEST_SHUFFLE=1 ORIEL_RDMA_FROM=64 SEED=450 PROGRAMS=6"},
          "rdma=[1-9].*message=[1-9]");
}

Test(random, mixed_paths_on_two_hosts)
{
    agree((job_t){THREADS, 4, 2, .env = "ORIEL_RDMA_FROM=64 SEED=500 PROGRAMS=6"},
          "direct=[1-9].*rdma=[1-9].*message=[1-9]");
}

/* It starts with programs that the real library passes on the message path. */
static void caught(const char *mutant, const char *env, const char *symptom)
{
    char command[128], settings[128];
    (void)snprintf(command, sizeof command, "test/random/mutant-%s random/threads", mutant);
    (void)snprintf(settings, sizeof settings, "ORIEL_PATHS=message SEED=310 PROGRAMS=200 %s", env);
    job_result_t result = job_run((job_t){command, 3, .env = settings});
    cr_assert_neq(result.status, 0, "%s went unnoticed", mutant);
    cr_assert_gt(count_lines(result.err, symptom), 0, "%s", result.err);
    job_result_free(&result);
}

Test(mutants, dropped_acknowledgement)
{
    caught("dropped_acknowledgement", "STUCK_SECONDS=5", "hung .* SEED=[0-9]");
}

Test(mutants, unawaited_acknowledgement)
{
    caught("unawaited_acknowledgement", "TEST_SHUFFLE=1 PROGRAMS=600",
           "SEED=[0-9].*wrong (memory|result)");
}

Test(mutants, skipped_lock)
{
    caught("skipped_lock", "", "SEED=[0-9].*in the guarded plot");
}

Test(mutants, swapped_accumulates)
{
    caught("swapped_accumulates", "", "SEED=[0-9].*wrong (memory|result).*in the owned plot");
}
