/* SPDX-License-Identifier: BSD-3-Clause */
/* A fixed set of random programs through one MPI adapter. */
#include "mpi/launch.h"

#include <criterion/criterion.h>

#define PROGRAMS "test/random/programs-" MPI

static void agree(job_t job)
{
    job_result_t result = launch(job, job_run_ok);
    cr_assert_eq(count_lines(result.out, "agree with the model: [1-9]"), 1, "%s", result.out);
    cr_assert_geq(count_lines(result.err, STATS), job.ranks, "Oriel did not do the work");
    job_result_free(&result);
}

Test(random, one_host)
{
    agree((job_t){PROGRAMS " --one-thread random/one_thread", 2, .env = "SEED=600 PROGRAMS=20"});
    agree((job_t){PROGRAMS " random/threads", 3, .env = "SEED=620 PROGRAMS=6"});
}

Test(random, two_hosts)
{
    agree((job_t){PROGRAMS " random/threads", 2, .hosts = 2, .env = "SEED=630 PROGRAMS=8"});
}
