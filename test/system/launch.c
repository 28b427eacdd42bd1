/* SPDX-License-Identifier: BSD-3-Clause */
/* oriel-run as a user meets it. Every job here must leave no process and no file behind. */
#include "support/job.h"

#include <criterion/criterion.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { PROMISED_SECONDS = 5 };

#define CLIENT "test/system/client "
#define ON_RANK(rank, command) "if [ $PMIX_RANK = " #rank " ]; then " command "; fi; "
/* A rank that ignores TERM, with a child that has left its session. All get there before any goes
 * on. */
#define STUBBORN "trap '' TERM; setsid sleep 600 & " CLIENT "exchange; "

static job_result_t last;

/* Runs shell text in which `run ARGUMENT...` becomes oriel-run, whose pid is then $launcher. */
static void shell(const char *text, int status)
{
    int held_by_job[2];
    char folder[] = "/tmp/oriel-test-XXXXXX";
    cr_assert(pipe(held_by_job) == 0 && mkdtemp(folder));
    cr_assert(setenv("TMPDIR", folder, 1) == 0 && setenv("text", text, 1) == 0);
    job_result_free(&last);
    last = job_run((job_t){
        .command = "sh -c 'run() { launcher=$$ exec ./oriel-run \"$@\"; }; eval \"$text\"'"});
    cr_assert_eq(last.status, status, "%s gave %d:\n%s%s", text, last.status, last.out, last.err);

    close(held_by_job[1]);
    struct pollfd all_gone = {held_by_job[0], POLLIN, 0};
    cr_assert_eq(poll(&all_gone, 1, PROMISED_SECONDS * 1000), 1, "%s left a process", text);
    close(held_by_job[0]);
    cr_assert_eq(rmdir(folder), 0, "%s left files in %s", text, folder);
}

/* Runs a job whose ranks are shell scripts. */
static void launch(const char *options, const char *script, int status)
{
    cr_assert(setenv("options", options, 1) == 0 && setenv("script", script, 1) == 0);
    shell("run $options sh -ec \"$script\"", status);
}

static void expect_lines(const char *text, const char *pattern, int count)
{
    cr_assert_eq(count_lines(text, pattern), count, "wanted %d of /%s/ in:\n%s", count, pattern,
                 text);
}

Test(launch, a_mistake_gets_one_message)
{
    static const struct {
        const char *text;
        int status;
        const char *message;
    } mistakes[] = {
        {"run", 2, "give -n N"},
        {"run true", 2, "give -n N"},
        {"run -n 2", 2, "give -n N"},
        {"run -n 0 true", 2, "from 1 to 65535, not '0'"},
        {"run -n -1 true", 2, "not '-1'"},
        {"run -n 2x true", 2, "not '2x'"},
        {"run -n '' true", 2, "not ''"},
        {"run -n 99999999999999999999 true", 2, "from 1 to 65535"},
        {"run -n 2 --bind socket true", 2, "core or none, not 'socket'"},
        {"run -n 2 --host a true", 2, "unrecognized option '--host'"},
        {"run -n 4 ./no-such-program", 127, "cannot start './no-such-program'.*No such file"},
        {"run -n 4 ./Makefile", 126, "cannot start './Makefile'.*Permission denied"},
        {"ulimit -n 64; run -n 100 true", 125, "100 ranks need .* descriptors"},
    };
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        shell(mistakes[i].text, mistakes[i].status);
        expect_lines(last.err, mistakes[i].message, 1);
    }
}

Test(launch, options_read_as_people_type_them)
{
    static const char *const forms[] = {"-n 3", "-n3", "-np 3", "--ranks=3", "--bind None -n 3 --"};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        launch(forms[i], "echo here", 0);
        expect_lines(last.out, "^here$", 3);
    }
}

Test(launch, the_program_keeps_its_arguments)
{
    shell("run -n 1 printf '[%s]' -n 'a b' '' --help '$HOME'", 0);
    cr_assert_str_eq(last.out, "[-n][a b][][--help][$HOME]");
}

Test(launch, only_rank_0_reads_input)
{
    shell("yes | run -n 3 sh -c 'echo $PMIX_RANK:$(head -n 1)'", 0);
    expect_lines(last.out, "^(0:y|1:|2:)$", 3);
}

Test(launch, ranks_exchange_data)
{
    launch("-n 16", CLIENT "exchange", 0);
    expect_lines(last.out, "^rank [0-9]+ of 16 got 1[01][0-9]$", 16);
    expect_lines(last.out, "^rank (7 of 16 got 108|15 of 16 got 100)$", 2);
    cr_assert_str_empty(last.err);
}

Test(launch, ranks_get_a_core_each_if_they_fit)
{
    shell("hwloc-calc --number-of core $(hwloc-bind --get)", 0);
    int cores = atoi(last.out);
    if (cores < 2)
        cr_skip_test("there is only one core");
    setenv("where", "hwloc-calc --intersect core $(hwloc-bind --get)", 1);
    shell("run -n 2 sh -c \"$where\" | sort -u", 0);
    expect_lines(last.out, "^[0-9]+$", 2);
    launch("-n 2 --bind none", getenv("where"), 0);
    expect_lines(last.out, ",", 2);
    char too_many[32];
    snprintf(too_many, sizeof too_many, "-n %d", cores + 1);
    launch(too_many, getenv("where"), 0);
    expect_lines(last.out, ",", cores + 1);
}

Test(launch, a_failure_ends_the_job_and_names_the_rank)
{
    static const struct {
        const char *script;
        int status;
        const char *message;
    } failures[] = {
        {ON_RANK(1, "exit 7") "sleep 600", 7, "rank 1 exited with status 7"},
        {ON_RANK(2, "exec " CLIENT "kill") "exec " CLIENT "hang", 137, "rank 2 .* signal 9"},
        {ON_RANK(0, "exec " CLIENT "leave") "exec " CLIENT "hang", 1, "rank 0 .* finalizing"},
        {ON_RANK(1, "exit 0") "exec " CLIENT "exchange", 1, "rank 1 exited without joining"},
        {ON_RANK(2, "exec " CLIENT "abort hang") "sleep 600", 42, "rank 2 aborted .* on purpose"},
    };
    for (size_t i = 0; i < sizeof failures / sizeof *failures; i++) {
        launch("-n 3", failures[i].script, failures[i].status);
        expect_lines(last.err, failures[i].message, 1);
        expect_lines(last.err, "^oriel-run", 1);
    }
}

Test(launch, ranks_that_ignore_term_end_in_time)
{
    launch("-n 3", STUBBORN ON_RANK(1, "date +%s.%N >&2; exit 3") "sleep 600", 3);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    double failed = atof(last.err);
    cr_assert_lt((double)now.tv_sec + (double)now.tv_nsec * 1e-9 - failed, PROMISED_SECONDS);
}

Test(launch, children_end_with_a_job_that_succeeds)
{
    launch("-n 2", STUBBORN, 0);
}

Test(launch, signals_reach_every_rank)
{
    launch("-n 3",
           "trap 'echo caught; exit 0' USR1; " CLIENT
           "exchange; " ON_RANK(0, "kill -USR1 $launcher") "sleep 600 & wait",
           0);
    expect_lines(last.out, "^caught$", 3);
    launch("-n 3", CLIENT "exchange; " ON_RANK(0, "kill $launcher") "sleep 600", 143);
    launch("-n 2", STUBBORN ON_RANK(0, "kill $launcher") "sleep 600", 143);
}

Test(launch, a_stopped_rank_has_not_failed)
{
    launch("-n 2",
           ON_RANK(1, "(sleep 1; while kill -CONT $$; do sleep 0.1; done) & kill -STOP $$") CLIENT
           "exchange",
           0);
    expect_lines(last.out, "^rank . of 2", 2);
}

Test(launch, nothing_outlives_a_killed_launcher)
{
    launch("-n 3", STUBBORN ON_RANK(2, "kill -KILL $launcher") "sleep 600", 137);
    launch("-n 3", STUBBORN ON_RANK(2, "kill -KILL $PPID") "sleep 600", 137);
}

/* A test host has shared memory of its own, so whatever is there afterwards is the job's. */
Test(launch, no_segment_outlives_a_killed_launcher)
{
    setenv("text",
           "list() { ls -A /dev/shm; tail -n +2 /proc/sysvipc/shm; };"
           "sh -c 'exec ./oriel-run -n 4 test/system/ring \"echo killing; kill -KILL $$\"' | cat;"
           "for _ in $(seq 50); do [ -z \"$(list)\" ] || sleep 0.1; done; list",
           1);
    last = job_run_ok((job_t){.command = "sh -c \"$text\"", .hosts = 2, .env = "UCX_TLS=all"});
    cr_assert_str_eq(last.out, "killing\n");
}

Test(launch, survivors_keep_going_and_learn_who_ended)
{
    launch("-n 3 --keep-going",
           ON_RANK(0, "exec " CLIENT "watch exchange kill")
               ON_RANK(1, "exec " CLIENT "watch exchange await") "exec " CLIENT
                                                                 "watch exchange await await",
           137);
    expect_lines(last.err, "rank 0 .* the others keep going", 1);
    expect_lines(last.out, "^rank [12] heard that 0 failed$", 2);
    expect_lines(last.out, "^rank 2 heard that 1 finished$", 1);
}

Test(launch, a_late_rank_learns_of_an_earlier_failure)
{
    launch("-n 2 --keep-going", ON_RANK(0, "exit 5") "sleep 0.5; exec " CLIENT "watch await", 5);
    /* PMIx may repeat the event. */
    cr_assert_geq(count_lines(last.out, "^rank 1 heard that 0 failed$"), 1);
}

/* The other user has the rank's whole environment and its group, and gives the owner's id. */
Test(launch, another_user_cannot_join)
{
    if (geteuid() != 0)
        cr_skip_test("only root can become another user");
    launch("-n 1", "CLAIMED_UID=0 setpriv --reuid 65534 " CLIENT "exchange || " CLIENT "exchange",
           0);
    expect_lines(last.err, "cannot join", 1);
    expect_lines(last.out, "^rank 0 of 1", 1);
}
