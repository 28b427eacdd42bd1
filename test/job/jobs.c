/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Runs the groups of cases in test/job/cases as jobs. A suite is a setting, and a test is a group:
 * `--filter 'rdma/passive'`. Where a setting is meant for one path, the statistics must show it.
 */
#include "support/job.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    job_t job;
    const char *barred; /* Paths that no window may have taken, as a regular expression. */
    const char *used;   /* A path that some window must have taken. */
    const char *flags;  /* For the ranks. */
} setting_t;

#define RDMA "ORIEL_PATHS=rdma "
#define MESSAGE "ORIEL_PATHS=message "
#define TCP MESSAGE "UCX_TLS=tcp,self "
#define ANY "ORIEL_PATHS=direct,rdma,message "

/* clang-format off */
static const setting_t
    direct =     {{.ranks = 3, .env = "ORIEL_PATHS=direct"}, "rdma", "direct", NULL},
    rdma =       {{.ranks = 2, .env = RDMA}, "direct", "rdma", NULL},
    message =    {{.ranks = 3, .env = MESSAGE}, "direct|rdma", "message", NULL},
    hosts_rdma = {{.ranks = 2, .env = RDMA "ORIEL_ATOMICS=ucp", .hosts = 2}, "direct", "rdma", NULL},
    hosts =      {.job = {.ranks = 3, .env = ANY, .hosts = 2}},
    alone =      {.job = {.ranks = 0, .env = ANY}},
    crowd =      {.job = {.ranks = 8, .env = ANY}},
    atomics =    {.job = {.ranks = 2, .env = ANY "ORIEL_ATOMICS=ucp"}},
    separate =   {.job = {.ranks = 2, .env = ANY "ORIEL_MEMORY_MODEL=separate"}},
    shuffled =   {.job = {.ranks = 2, .env = "ORIEL_PATHS=rdma,message ORIEL_RDMA_FROM=256 TEST_SHUFFLE=1"}},
    unthreaded = {.job = {.ranks = 2, .env = ANY "ORIEL_PROGRESS=off"}, .flags = "--one-thread"};
/* clang-format on */

static int windows_that_took(const char *report, const char *paths)
{
    char pattern[64];
    (void)snprintf(pattern, sizeof pattern, "^oriel: stats.* (%s)=[1-9]", paths);
    return count_lines(report, pattern);
}

/* Counting turns the library's short cuts off, so a setting that names no path runs without. */
static void run(setting_t setting, const char *group)
{
    char command[128];
    char env[256];
    (void)snprintf(command, sizeof command, "test/job/cases %s '%s/*'",
                   setting.flags ? setting.flags : "", group);
    /* Accumulates take the RDMA path only in UCP's domain. */
    const bool ucp = strcmp(setting.job.env, RDMA) == 0 && strcmp(group, "accumulate") == 0;
    (void)snprintf(env, sizeof env, "ORIEL_STATS=%d %s %s",
                   setting.used || strcmp(group, "paths") == 0, setting.job.env,
                   ucp ? "ORIEL_ATOMICS=ucp" : "");
    setting.job.command = command;
    setting.job.env = env;
    job_result_t result = job_run_ok(setting.job);
    if (setting.barred)
        cr_expect_eq(windows_that_took(result.err, setting.barred), 0, "%s", result.err);
    if (setting.used)
        cr_expect_gt(windows_that_took(result.err, setting.used), 0, "%s", result.err);
    cr_expect_eq(count_lines(result.out, "UCX +(WARN|ERROR)"), 0, "%s", result.out);
    job_result_free(&result);
}

/* clang-format off */
#define RUN(setting, group) Test(setting, group) { run(setting, #group); }

#define SINGLE_THREADED_GROUPS(setting) \
    RUN(setting, paths) RUN(setting, transfer) RUN(setting, accumulate) RUN(setting, layouts) \
    RUN(setting, active) RUN(setting, passive) RUN(setting, completion) RUN(setting, counters) \
    RUN(setting, models) RUN(setting, dynamic) RUN(setting, windows) RUN(setting, info) \
    RUN(setting, misuse)
#define ALL_GROUPS(setting) \
    SINGLE_THREADED_GROUPS(setting) RUN(setting, threads) RUN(setting, busy) RUN(setting, leases)

ALL_GROUPS(direct)
ALL_GROUPS(rdma)
ALL_GROUPS(message)
ALL_GROUPS(atomics)
ALL_GROUPS(separate)
ALL_GROUPS(shuffled)
ALL_GROUPS(crowd)
ALL_GROUPS(hosts)
ALL_GROUPS(hosts_rdma)
SINGLE_THREADED_GROUPS(unthreaded)
SINGLE_THREADED_GROUPS(alone)
RUN(alone, threads)
RUN(unthreaded, departures)
/* clang-format on */

/* A rank that is bound to a core runs its threads only in turns. */
Test(unbound, threads)
{
    run((setting_t){.job = {.ranks = 2, .env = ANY, .options = "--bind=none"}}, "threads");
}

/* Such ranks, as in rootless containers, cannot open one another's shared memory. */
Test(hosts, user_namespaces_count_as_hosts)
{
    job_result_t probe = job_run((job_t){.command = "unshare --user true"});
    const int status = probe.status;
    job_result_free(&probe);
    if (status)
        cr_skip_test("this user may not make user namespaces");
    job_passes(
        (job_t){"unshare --user --map-current-user test/job/cases --flavor allocate 'transfer/*'",
                .ranks = 2, .env = ANY});
}

Test(direct, sweeps)
{
    run((setting_t){.job = {.ranks = 2, .env = ANY}}, "sweeps");
}

Test(message, traffic)
{
    run((setting_t){{.ranks = 2, .env = MESSAGE "ORIEL_PROGRESS=off"}, .used = "message"},
        "traffic");
}

Test(tcp, bursts)
{
    run((setting_t){.job = {.ranks = 2, .env = ANY, .hosts = 2}}, "bursts");
    run((setting_t){.job = {.ranks = 2, .env = TCP "TEST_SHUFFLE=2"}}, "bursts");
    run((setting_t){.job = {.ranks = 2, .env = TCP "UCX_TCP_MAX_IOV=3 UCX_TCP_RX_SEG_SIZE=64k"}},
        "bursts");
    run((setting_t){.job = {.ranks = 2, .env = TCP "ORIEL_PROGRESS=off"}}, "links");
}

Test(tcp, habits)
{
    run((setting_t){.job = {.ranks = 2, .env = TCP "ORIEL_PROGRESS=off"}}, "habits");
}

/* Nothing would answer a recall while that rank computes. */
Test(unthreaded, one_rank_rules_out_leases)
{
    job_passes((job_t){"sh -c '[ $PMIX_RANK = 0 ] || export ORIEL_PROGRESS=off; exec \"$@\"' - "
                       "test/job/cases --flavor allocate 'leases/ranks_that_compute*'",
                       .ranks = 2, .env = ANY});
}

Test(crowd, first_use)
{
    run((setting_t){{.ranks = 8, .env = RDMA}, .used = "rdma"}, "first_use");
}

/* Crews need the direct path. TCP rules out rings, whose messages could not be counted. */
Test(crowd, fences)
{
    const char *const cases = "test/job/cases 'fences/*' 'active/*fence*'";
    job_passes((job_t){cases, .ranks = 24, .env = MESSAGE});
    for (int hosts = 1; hosts <= 2; hosts++)
        job_passes((job_t){cases, .ranks = 18, .env = ANY "UCX_TLS=tcp,self", .hosts = hosts});
    job_passes((job_t){"test/job/cases 'active/*'", .ranks = 5, .env = ANY "ORIEL_RDMA_FROM=0",
                       .hosts = 2});
}

Test(crowd, dozes)
{
    job_passes((job_t){"test/job/dozes 'dozes/*'", .ranks = 4, .env = ANY, .hosts = 2});
}

/* Above 64 ranks, a lock's bitmaps have a second word, and the counts of posts are packed. */
Test(crowd, beyond_64_ranks)
{
    job_passes((job_t){"test/job/cases --flavor allocate 'active/*' 'passive/*' 'counters/stay*'",
                       .ranks = 66, .env = ANY, .seconds = 600});
}

/* Each host has two crews, whose leaders are direct to one another if memory is allocated. */
Test(crowd, four_crews)
{
    job_passes((job_t){"test/job/cases 'active/*fence*'", .ranks = 66, .env = ANY, .hosts = 2,
                       .seconds = 600});
}

Test(rings, outbox)
{
    run((setting_t){.job = {.ranks = 3, .env = ANY "ORIEL_PROGRESS=off"}}, "outbox");
}

Test(rings, steps)
{
    run((setting_t){.job = {.ranks = 2, .env = ANY "ORIEL_PROGRESS=off"}}, "steps");
}

Test(references, allowed_or_refused)
{
    run((setting_t){.job = {.ranks = 2, .env = ANY}}, "references");
    run((setting_t){.job = {.ranks = 2, .env = ANY "TEST_REFUSE_COPIES=1"}}, "references");
}

Test(race, allowed_or_refused)
{
    run((setting_t){.job = {.ranks = 2, .env = ANY}}, "race");
    run((setting_t){.job = {.ranks = 2, .env = ANY "TEST_REFUSE_COPIES=1"}}, "race");
}

Test(computing, allowed_or_refused)
{
    run((setting_t){.job = {.ranks = 2, .env = ANY}}, "computing");
    run((setting_t){.job = {.ranks = 2, .env = ANY "ORIEL_MEMORY_MODEL=separate"}}, "computing");
    run((setting_t){.job = {.ranks = 2, .env = ANY "TEST_REFUSE_COPIES=1"}}, "computing");
}

Test(views, allowed_or_refused)
{
    run((setting_t){.job = {.ranks = 2, .env = ANY}}, "views");
    run((setting_t){.job = {.ranks = 2, .env = ANY "ORIEL_MEMORY_MODEL=separate"}}, "views");
    run((setting_t){.job = {.ranks = 2, .env = ANY "TEST_REFUSE_COPIES=1"}}, "views");
}

Test(views, with_no_progress_thread)
{
    run((setting_t){.job = {.ranks = 2, .env = ANY "ORIEL_PROGRESS=off"}}, "spins");
}

Test(views, among_many_and_beside_another_host)
{
    run((setting_t){.job = {.ranks = 2, .env = ANY}}, "sharing");
    run((setting_t){.job = {.ranks = 3, .env = ANY "ORIEL_PROGRESS=off"}}, "sharing");
    run((setting_t){.job = {.ranks = 5, .env = ANY}}, "sharing");
    run((setting_t){.job = {.ranks = 3, .env = ANY, .hosts = 2}}, "sharing");
}

Test(contiguous_only, by_flag_or_setting)
{
    const setting_t flag = {{.ranks = 2, .env = ANY}, .flags = "--contiguous-only"};
    run(flag, "contiguous_only");
    run(flag, "transfer");
    run((setting_t){{.ranks = 2, .env = RDMA "ORIEL_CONTIGUOUS_ONLY=yes"}, .used = "rdma"},
        "contiguous_only");
}

Test(large, on_each_path)
{
    setting_t settings[] = {direct, rdma, message};
    for (int i = 0; i < 3; i++) {
        settings[i].job.ranks = i ? 2 : 1; /* A rank reaches only its own user memory directly. */
        settings[i].job.seconds = 600;
        run(settings[i], "large");
    }
}

Test(growth, memory_stays_flat)
{
    job_passes((job_t){"test/job/cases 'growth/*'", .ranks = 2, .env = ANY, .seconds = 600});
    job_passes((job_t){"test/job/cases 'growth/*flood*'", .ranks = 2, .env = RDMA});
    job_passes((job_t){"test/job/cases 'growth/*flood*'", .ranks = 2,
                       .env = MESSAGE "ORIEL_PROGRESS=off"});
}
