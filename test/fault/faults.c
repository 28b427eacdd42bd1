/* SPDX-License-Identifier: BSD-3-Clause */
/* Launches the cases of the other programs in test/fault. */
#include "support/job.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define RANKS "test/fault/ranks "
#define STARVED "test/fault/starved "
#define HINDERED "test/fault/hindered "
#define COUNT(array) (sizeof(array) / sizeof(array)[0])

enum { KILLED = 128 + 9 };
enum { LONG = 900 }; /* Seconds, for jobs of many round trips where cores are shared. */

static const struct way {
    const char *flavor, *paths, *paths_in_deaths;
} ways[] = {{"allocate", "direct", "direct"},
            {"create", "message", "message"},
            {"dynamic", "rdma", "message,rdma"}};

static void expect_lines(const job_result_t *result, const char *text, const char *pattern,
                         int count)
{
    if (count_lines(text, pattern) == count)
        return;
    (void)fprintf(stderr, "%s%s", result->out, result->err);
    cr_assert_fail("the job did not print /%s/ %d times", pattern, count);
}

/* UCX aborts if its emulation of RDMA cannot answer, so only the survivors use that. */
#define BY_RDMA_BUT_THE_VICTIM "sh -c 'ORIEL_RDMA_FROM=$((PMIX_RANK == 3))GiB exec \"$@\"' - "

static void others_survive(const char *name, struct way way, int seed)
{
    char command[256], env[64];
    (void)snprintf(command, sizeof command, BY_RDMA_BUT_THE_VICTIM RANKS "--flavor %s death/%s",
                   way.flavor, name);
    (void)snprintf(env, sizeof env, "ORIEL_PATHS=%s SEED=%d", way.paths_in_deaths, seed);
    job_result_t result = job_run((job_t){command, 4, .env = env, .options = "--keep-going", 30});
    expect_lines(&result, result.out, "^rank [0-2] survived", 3);
    expect_lines(&result, result.err, "^oriel-run", 1);
    cr_assert_eq(result.status, KILLED);
    job_result_free(&result);
}

/* DEATHS=N kills at N moments in each case, and not one. */
Test(death, at_random_moments)
{
    static const char *const names[] = {
        "in_barrier",      "in_creation",  "in_fence",  "in_pscw",   "in_lock_all",
        "in_counter_wait", "in_peer_mark", "as_target", "as_writer", "as_reader"};
    int seed = 0;
    for (int left = getenv("DEATHS") ? atoi(getenv("DEATHS")) : 1; left > 0; left--)
        for (size_t i = 0; i < COUNT(names); i++)
            for (size_t j = 0; j < COUNT(ways); j++)
                others_survive(names[i], ways[j], ++seed);
}

Test(death, around_a_lock)
{
    for (size_t i = 0; i < COUNT(ways); i++) {
        others_survive("holding_exclusive_lock", ways[i], 0);
        others_survive("holding_shared_lock", ways[i], 0);
        others_survive("waiting_for_lock", ways[i], 0);
    }
}

Test(death, after_oriel_has_ended)
{
    others_survive("after_oriel_has_ended", ways[0], 0);
}

/* A direct put cannot be lost. */
Test(death, fails_the_flush_of_lost_data)
{
    for (size_t i = 1; i < COUNT(ways); i++)
        others_survive("before_data_arrives", ways[i], 0);
}

/* A test host has its own processes and shared memory, so whatever is there afterwards is ours. */
Test(death, ends_the_job_by_default_and_leaves_nothing)
{
    job_result_t result = job_run_ok(
        (job_t){"bash -c 'for case in in_creation in_fence as_writer; do SECONDS=0;"
                "  ./oriel-run -n 4 " RANKS "--flavor allocate death/$case;"
                "  echo status $? after $((SECONDS / ${TEST_TIME_SCALE:-1}));"
                "done;"
                "ls -A /dev/shm; tail -n +2 /proc/sysvipc/shm; ! grep -sx ranks /proc/*/comm'",
                .hosts = 2, .env = "UCX_TLS=all"});
    expect_lines(&result, result.out, "^status 137 after [0-5]$", 3);
    expect_lines(&result, result.out, ".", 3);
    expect_lines(&result, result.err, "^oriel-run: rank 3 was killed", 3);
    job_result_free(&result);
}

Test(silence, a_cut_link_is_a_failure)
{
    for (size_t i = 1; i < COUNT(ways); i++) {
        char command[128], env[64];
        (void)snprintf(command, sizeof command, RANKS "--flavor %s silence/cut_link",
                       ways[i].flavor);
        (void)snprintf(env, sizeof env, "ORIEL_PATHS=%s ORIEL_LINK_TIMEOUT=2s", ways[i].paths);
        job_result_t result = job_run_ok((job_t){command, 2, 2, env, .seconds = 60});
        expect_lines(&result, result.out, "^rank [01] survived", 2);
        job_result_free(&result);
    }
}

Test(silence, a_cut_link_is_a_failure_for_ranks_that_doze)
{
    job_result_t result = job_run_ok((job_t){RANKS "silence/cut_link_on_a_shared_core", 4, 2,
                                             "ORIEL_LINK_TIMEOUT=2s", .seconds = 60});
    expect_lines(&result, result.out, "^rank [0-3] survived", 4);
    job_result_free(&result);
}

Test(silence, a_rank_stopped_for_30_seconds_is_none)
{
    job_passes((job_t){RANKS "silence/stopped_rank", 4, .hosts = 2});
}

static void starved(const char *command, int least_refusals)
{
    job_result_t result = job_run_ok((job_t){command, .ranks = 3});
    cr_assert_geq(count_lines(result.out, "^rank 1: "), least_refusals, "%s", result.out);
    job_result_free(&result);
}

Test(shortage, each_allocation_in_turn)
{
    starved(STARVED "allocations init", 5);
    starved(STARVED "allocations windows", 50);
}

Test(shortage, each_descriptor_in_turn)
{
    starved(STARVED "descriptors init", 5);
    starved(STARVED "descriptors windows", 2);
}

Test(shortage, a_rank_that_is_given_up_writes_no_more)
{
    job_passes((job_t){"test/fault/disowned disowned/within_an_epoch", .ranks = 2});
    job_passes((job_t){"test/fault/disowned disowned/between_epochs", .ranks = 2});
    job_passes((job_t){"test/fault/disowned 'disowned/a_lost*'", 3, .env = "ORIEL_PROGRESS=off"});
}

Test(shortage, all_end_when_one_rank_gives_up_another)
{
    for (int ranks = 2; ranks <= 5; ranks++) {
        job_passes((job_t){"test/fault/disowned disowned/unaware_by_message", .ranks = ranks});
        job_passes((job_t){"test/fault/disowned disowned/unaware_and_direct", .ranks = ranks});
        job_passes((job_t){"test/fault/disowned disowned/told_with_many_windows", .ranks = ranks});
        job_passes((job_t){"test/fault/disowned disowned/told_and_starting_anew", .ranks = ranks});
    }
    job_passes((job_t){"test/fault/disowned disowned/hearsay_opens_no_epoch", .ranks = 2});
    job_passes((job_t){"test/fault/disowned 'disowned/fences_of*'", .ranks = 3});
    job_passes((job_t){"test/fault/disowned 'disowned/failed_fences*'", .ranks = 3});
    job_passes((job_t){"test/fault/disowned 'disowned/an_epoch_without*'", .ranks = 3});
}

Test(shortage, a_rank_that_is_given_up_has_its_buffers_back)
{
    const char *const command = "test/fault/disowned 'disowned/a_failed_unlock*'";
    job_passes((job_t){command, 2, .env = "ORIEL_PROGRESS=off"});
    job_passes((job_t){command, 2, .hosts = 2, .env = "ORIEL_PROGRESS=off"});
}

Test(shortage, all_end_when_even_the_reserve_is_spent)
{
    job_passes((job_t){HINDERED "hindered/no_memory_to_take_part", .ranks = 3});
    job_passes((job_t){HINDERED "hindered/no_memory_for_a_new_origin", .ranks = 2});
}

Test(creation, a_failure_on_some_ranks_only_is_safe)
{
    job_passes((job_t){HINDERED "--flavor create 'hindered/a_window_that*'", .ranks = 3});
    job_passes((job_t){HINDERED "--flavor allocate 'hindered/a_window_that*'", .ranks = 3});
    job_passes((job_t){HINDERED "'hindered/keys_to*'", .ranks = 3, .env = "ORIEL_RDMA_FROM=1M"});
}

Test(creation, pages_are_reserved_in_short_steps)
{
    job_passes((job_t){HINDERED "'hindered/signals*'", .ranks = 2});
    job_passes((job_t){HINDERED "'hindered/a_long*'", .ranks = 3});
}

Test(shortage, a_window_larger_than_memory)
{
    job_passes((job_t){RANKS "shortage/larger_than_memory", .ranks = 3});
}

Test(shortage, spares_make_way)
{
    job_passes((job_t){"./oriel-run -n 2 " RANKS "shortage/freed*", .hosts = 2});
}

Test(shortage, user_memory_leaves_dev_shm_to_others)
{
    job_passes((job_t){"./oriel-run -n 2 " RANKS "shortage/user_memory*", .hosts = 2});
}

Test(shortage, a_full_dev_shm)
{
    job_passes((job_t){"./oriel-run -n 3 " RANKS "shortage/full_dev_shm", .hosts = 2});
}

Test(flood, ten_million_operations_keep_memory_flat)
{
    job_passes(
        (job_t){RANKS "--flavor create flood/ten_million_unflushed", .ranks = 2, .seconds = LONG});
    job_passes((job_t){RANKS "--flavor create flood/ten_million_unflushed", 2,
                       .env = "ORIEL_PATHS=rdma", .seconds = LONG});
}

Test(flood, seven_origins_on_a_slow_target_keep_memory_flat)
{
    job_passes((job_t){RANKS "--flavor create flood/slow_target", 8, .env = "ORIEL_PROGRESS=off"});
    job_passes((job_t){RANKS "--flavor create flood/slow_target", 8,
                       .env = "ORIEL_PROGRESS=off ORIEL_PATHS=rdma"});
}

Test(flood, ten_thousand_windows_work)
{
    job_passes((job_t){RANKS "flood/ten_thousand_windows", .ranks = 2, .seconds = LONG});
}

Test(flood, sixty_four_ranks_finish_the_examples)
{
    job_result_t result = job_run_ok(
        (job_t){"sh -ec 'for source in \"$top_srcdir\"/contrib/examples/*.c; do echo started;"
                "  ./oriel-run -n 64 contrib/examples/$(basename \"$source\" .c); done'",
                .seconds = LONG});
    expect_lines(&result, result.out, ": ok on 64 ranks$", count_lines(result.out, "^started$"));
    job_result_free(&result);
}

Test(stranger, cannot_attach_a_window)
{
    if (geteuid() != 0)
        cr_skip_test("only root can become another user");
    job_passes(
        (job_t){"env -u UCX_TLS ./oriel-run -n 2 " RANKS "stranger/cannot_attach", .hosts = 2});
}
