/* SPDX-License-Identifier: BSD-3-Clause */
/* The tests of an adapter, built once for each. */
#include "launch.h"
#include "support/core.h"

#include <criterion/criterion.h>
#include <sched.h>

#define CASES "test/mpi/cases-" MPI
#define ONE_CASE CASES " create serialized "

/* The statistics show that Oriel did the work. */
static void passes_on_oriel(job_t job)
{
    job_result_t result = launch(job, job_run_ok);
    cr_assert_gt(count_lines(result.out, "^ok "), 0, "%s", result.out);
    cr_assert_geq(count_lines(result.err, STATS), job.ranks, "%s", result.err);
    job_result_free(&result);
}

/* For one case, which leaves no statistics. */
static void passes_without_a_window(job_t job)
{
    job_result_t result = launch(job, job_run_ok);
    cr_assert_eq(count_lines(result.out, "^ok "), 1);
    job_result_free(&result);
}

static void fails_saying(job_t job, const char *pattern)
{
    job_result_t result = launch(job, job_run);
    cr_assert_neq(result.status, 0);
    cr_assert_gt(count_lines(result.err, pattern), 0, "%s", result.err);
    job_result_free(&result);
}

static void all_cases(const char *command, int hosts)
{
    for (int ranks = 2; ranks <= 4; ranks++)
        passes_on_oriel((job_t){.command = command, .ranks = ranks, .hosts = hosts});
}

Test(cases, allocated_windows)
{
    all_cases(CASES " allocate serialized", 1);
}

Test(cases, created_windows)
{
    all_cases(CASES " create multiple", 1);
}

Test(cases, two_hosts)
{
    all_cases(CASES " allocate serialized", 2);
}

Test(adapter, progress_goes_both_ways_without_the_thread)
{
    passes_on_oriel((job_t){.command = ONE_CASE "host_serves_oriel oriel_serves_host",
                            .ranks = 2,
                            .env = "ORIEL_PROGRESS=off"});
    passes_on_oriel((job_t){.command = ONE_CASE "host_serves_oriel_beside_another_worker",
                            .ranks = 2,
                            .env = "ORIEL_PROGRESS=off"});
}

Test(adapter, reports_on_a_window_that_is_never_freed)
{
    passes_on_oriel((job_t){.command = ONE_CASE "never_freed", .ranks = 2});
}

Test(adapter, takes_settings_from_the_environment)
{
    passes_on_oriel((job_t){.command = ONE_CASE "settings_reach_windows",
                            .ranks = 1,
                            .env = "ORIEL_CONTIGUOUS_ONLY=1 ORIEL_MEMORY_MODEL=separate"});
}

Test(adapter, starts_nothing_without_a_window)
{
    passes_without_a_window((job_t){.command = ONE_CASE "no_window_no_oriel", .ranks = 1});
}

Test(adapter, a_hosted_rank_may_start_anew_alone)
{
    passes_without_a_window((job_t){.command = ONE_CASE "one_rank_starts_oriel_anew", .ranks = 2});
}

/* MPICH 4.0 hangs in its MPI_Finalize if one rank has sent to another and not heard from it. */
Test(adapter, ends_after_one_way_traffic_between_hosts)
{
    for (int ranks = 3; ranks <= 5; ranks++)
        passes_without_a_window(
            (job_t){.command = ONE_CASE "one_way_traffic", .ranks = ranks, .hosts = 2});
}

Test(adapter, names_the_cause_of_a_fatal_error)
{
    fails_saying((job_t){.command = ONE_CASE "fatal_by_default", .ranks = 1},
                 "oriel: bytes 308 to 311 are outside");
}

Test(adapter, names_a_bad_setting)
{
    fails_saying((job_t){.command = ONE_CASE "never_freed", .ranks = 2, .env = "ORIEL_PATHS=far"},
                 "oriel: ORIEL_PATHS is \"far\"");
}

#ifdef FOR_OMPI
Test(adapter, refuses_another_series)
{
    fails_saying((job_t){.command = ONE_CASE "never_freed",
                         .ranks = 1,
                         .env = "PRETENDED_VERSION='Open MPI v5.0.1, package: none'"},
                 "^oriel: .*cannot run in Open MPI v5.0.1$");
}
#else
Test(adapter, works_when_linked)
{
    passes_on_oriel(
        (job_t){.command = "test/mpi/linked-mpich create serialized", .ranks = 3, .options = ""});
}

/* Each rank, and the shell that waits for it, is bound to one core. */
#define WRAPPED "-bind-to hwthread sh -c '\"$@\"; exit' sh " ONE_CASE

Test(adapter, yields_only_with_more_ranks_than_cores)
{
    cpu_set_t cores;
    cr_assert_eq(sched_getaffinity(0, sizeof cores, &cores), 0);
    if (CPU_COUNT(&cores) > 1)
        passes_on_oriel((job_t){.command = WRAPPED "idle_polls_never_yield", .ranks = 2});
    cr_assert(keep_to_core(sched_getcpu()));
    passes_on_oriel((job_t){.command = ONE_CASE "idle_polls_yield", .ranks = 2});
}
#endif

Test(languages, fortran)
{
    if (!*MPI_FORTRAN)
        cr_skip_test("configure found no Fortran compiler for this MPI");
    passes_on_oriel((job_t){.command = "test/mpi/ring-" MPI "-mpif", .ranks = 2});
    passes_on_oriel((job_t){.command = "test/mpi/ring-" MPI "-mpi", .ranks = 2});
    passes_on_oriel((job_t){.command = "test/mpi/ring-" MPI "-f08", .ranks = 2});
}

Test(languages, python)
{
    if (!*MPI_PYTHON)
        cr_skip_test("configure found no mpi4py for this MPI");
    passes_on_oriel((job_t){.command = MPI_PYTHON " -m mpi4py \"$top_srcdir/test/mpi/tickets.py\"",
                            .ranks = 2});
}
