/* SPDX-License-Identifier: BSD-3-Clause */
/* The programs of contrib/examples, each of which checks its own result. */
#include "support/job.h"

#include <criterion/criterion.h>
#include <stdio.h>

static void run_example(const char *name, job_t job)
{
    char command[64];
    char verdict[64];
    (void)snprintf(command, sizeof command, "contrib/examples/%s", name);
    (void)snprintf(verdict, sizeof verdict, "^%s: ok on %d ranks$", name, job.ranks);
    job.command = command;
    job_result_t result = job_run_ok(job);
    cr_expect_eq(count_lines(result.out, verdict), 1, "%s", result.out);
    job_result_free(&result);
}

#define EXAMPLE(name)                                                                              \
    Test(examples, name)                                                                           \
    {                                                                                              \
        run_example(#name, (job_t){.ranks = 5});                                                   \
        run_example(#name, (job_t){.ranks = 2, .env = "ORIEL_PATHS=rdma"});                        \
        run_example(                                                                               \
            #name, (job_t){.ranks = 3, .env = "ORIEL_PATHS=message ORIEL_MEMORY_MODEL=separate"}); \
    }                                                                                              \
    Test(hosts_examples, name)                                                                     \
    {                                                                                              \
        run_example(#name, (job_t){.ranks = 2, .hosts = 2});                                       \
    }

EXAMPLE(halo_exchange)
EXAMPLE(work_counter)
EXAMPLE(strided_patch)
EXAMPLE(info_agreement)
EXAMPLE(flush_request)
EXAMPLE(peer_mark)
EXAMPLE(window_counter)
EXAMPLE(window_in_out)
EXAMPLE(contiguous_only)
