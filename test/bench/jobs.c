/* SPDX-License-Identifier: BSD-3-Clause */
/* oriel-bench as users run it. No test here depends on how fast anything is, bar a throttled link.
 */
#include "support/job.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define BRIEFLY " --time 10us --rounds 6"
#define BENCH(arguments) "./oriel-bench --format json " arguments BRIEFLY

/* Those of the last job. */
static json_t *document, *rows;
static job_result_t result;

static void forget(void)
{
    json_decref(document);
    job_result_free(&result);
    document = NULL;
    result = (job_result_t){0};
}

TestSuite(bench, .fini = forget);

static const char *text(const json_t *object, const char *key)
{
    const char *value = json_string_value(json_object_get(object, key));
    cr_assert_not_null(value, "no text under \"%s\"", key);
    return value;
}

static void read_output(const char *outcome)
{
    json_error_t error;
    document = json_loads(result.out, 0, &error);
    cr_assert_not_null(document, "%s in:\n%.500s\n%s", error.text, result.out, result.err);
    cr_assert_str_eq(text(document, "outcome"), outcome);
    rows = json_object_get(document, "results");
}

static void run_plain(job_t job)
{
    forget();
    result = job_run(job);
}

static void run(job_t job)
{
    forget();
    result = job_run_ok(job);
    read_output("complete");
}

static bool matches(const json_t *item, json_t *wanted)
{
    const char *key;
    json_t *value;
    json_object_foreach(wanted, key, value)
    {
        if (!json_equal(json_object_get(item, key), value) &&
            !json_equal(json_object_get(json_object_get(item, "case"), key), value))
            return false;
    }
    return true;
}

/* Counts the items that have, or whose case has, the members of an object written with ' for ". */
static size_t count_in(const json_t *array, const char *members)
{
    char quoted[256];
    snprintf(quoted, sizeof quoted, "{%s}", members);
    for (char *quote = quoted; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_t *wanted = json_loads(quoted, 0, NULL);
    cr_assert_not_null(wanted, "%s", quoted);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(array); i++)
        count += matches(json_array_get(array, i), wanted);
    json_decref(wanted);
    return count;
}

#define EXPECT_COUNT(array, members, expected)                                                     \
    cr_expect_eq(count_in(array, members), expected, "%zu with %s", count_in(array, members),      \
                 members)
#define EXPECT_ROWS(members, expected) EXPECT_COUNT(rows, members, expected)
#define EXPECT_FINDINGS(members, expected)                                                         \
    EXPECT_COUNT(json_object_get(document, "findings"), members, expected)

static double median(const json_t *row, const char *key)
{
    double middle, low, high;
    cr_assert_eq(json_unpack(json_object_get(row, key), "{sF sF sF}", "median", &middle, "low",
                             &low, "high", &high),
                 0, "no %s", key);
    cr_assert(0 <= low && low <= middle && middle <= high);
    return middle;
}

/* 14 operations and 15 synchronisations, less 8 request forms, 11 counters and 8 lagged fetches. */
enum { OP_SYNC_CASES = 14 * 15 - 8 - 11 - 8 };

Test(bench, every_operation_with_every_synchronisation_on_every_path)
{
    static const char *const paths[][2] = {
        {"ORIEL_PATHS=direct", "'op': 'put', 'path': 'direct'"},
        {"ORIEL_PATHS=rdma", "'op': 'put', 'path': 'rdma'"},
        {"ORIEL_PATHS=message", "'op': 'put', 'path': 'message'"}};
    for (size_t i = 0; i < LENGTH(paths); i++) {
        run((job_t){BENCH("latency --op all --sync all --sizes 8 --raw none"), .ranks = 2,
                    .env = paths[i][0]});
        EXPECT_ROWS("", OP_SYNC_CASES);
        EXPECT_ROWS(paths[i][1], 14);
    }
}

Test(bench, flavors_types_and_strides)
{
    run((job_t){BENCH("bandwidth --op put,get,get-acc --flavor all --type all --block 24 --stride "
                      "40 --sizes 4800 --batch 3"),
                .ranks = 2});
    EXPECT_ROWS("'block': 24, 'stride': 40, 'batch': 3, 'raw_mb_per_s': null", 3 * 4 * 3);
}

Test(bench, separate_memory_model_and_ucp_atomics)
{
    run((job_t){BENCH("latency --op put,get,cas --sync flush,lock,fence,pscw,flag --sizes 8 --raw "
                      "none --info oriel_memory_model=separate"),
                .ranks = 2});
    EXPECT_ROWS("'info': ['oriel_memory_model=separate']", 15);
    run((job_t){BENCH("latency --op fetch-op,swap,cas --sizes 4,8 --info oriel_atomics=ucp"),
                .ranks = 2});
    EXPECT_ROWS("'path': 'rdma'", 6);
}

Test(bench, patterns_and_threads_on_two_hosts)
{
    run((job_t){BENCH("bandwidth --pattern all --op acc --sync flush,pscw --sizes 8 --batch 2"),
                .ranks = 4, .hosts = 2});
    EXPECT_ROWS("'ranks': 4", 16);
    EXPECT_ROWS("'pattern': 'one-way', 'path': 'message', 'transport': 'tcp/fabric0'", 2);
    run((job_t){
        BENCH("bandwidth --threads 1,3 --op put,rget-acc --flavor all --sizes 20k --batch 2"),
        .ranks = 2, .hosts = 2});
    EXPECT_ROWS("'threads': 3", 6);
    cr_expect_eq(count_lines(result.err, "left out: --flavor shared needs all ranks on one host"),
                 1);
}

Test(bench, raw_ucp_runs_beside_oriel)
{
    run((job_t){
        BENCH("bandwidth --op put,get,acc,fetch-op,swap,cas --sizes 8 --flavor allocate,create"),
        .ranks = 2});
    EXPECT_ROWS("'raw': 'rma'", 12);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        cr_expect_gt(median(row, "raw_mb_per_s"), 0);
        cr_expect_float_eq(median(row, "mb_per_s") / median(row, "million_per_s"), 8, 0.001);
    }
    run((job_t){BENCH("latency --raw ping --sizes 8"), .ranks = 2, .hosts = 2});
    cr_expect_gt(median(json_array_get(rows, 0), "raw_time_us"), 0);
}

Test(bench, wrong_data_fails_the_run)
{
#define FAULTY(arguments) "test/bench/faulty-bench --format json " arguments BRIEFLY
    static const char *const faults[][3] = {
        {"FAULT=short-put", FAULTY("latency --sizes 8,64"), "byte 56 of the target's memory"},
        {"FAULT=short-put", FAULTY("matrix --sizes 1k"), "byte 1016 of the target's memory"},
        {"FAULT=no-stride", FAULTY("bandwidth --block 8 --sizes 64"), "of the target's memory"},
        {"FAULT=stale-get", FAULTY("latency --op get --sizes 8"), "of the fetched data"},
        {"FAULT=stale-get", FAULTY("setup"), "after a get"},
        {"FAULT=lost-update", FAULTY("overlap --op acc --sizes 8"), "of the target's memory"},
        {"FAULT=lost-update", FAULTY("contention --op acc"), "steps of acc added"},
        {"FAULT=lost-notice", FAULTY("latency --op put-notify --sizes 8"), "the counter is"},
        {"FAULT=wrong-fetch", FAULTY("contention --op fetch-op"), "did not fetch each value once"},
    };
    for (size_t i = 0; i < LENGTH(faults); i++) {
        run_plain((job_t){faults[i][1], .ranks = 2, .env = faults[i][0]});
        cr_expect_eq(result.status, 1, "%s", faults[i][1]);
        cr_expect_geq(count_lines(result.err, faults[i][2]), 1, "%s: %s", faults[i][1], result.err);
        read_output("wrong data");
        cr_expect_eq(json_array_size(rows), i == 0, "%s", faults[i][1]);
    }
}

Test(bench, contention_gives_each_origin_a_share)
{
    run((job_t){BENCH("contention --flavor allocate,create"), .ranks = 3});
    EXPECT_ROWS("'origins': 3", 10);
    EXPECT_ROWS("'origins': 1, 'share_percent': [100.0], 'fairness': 1.0", 10);
    json_t *shares = json_object_get(json_array_get(rows, 2), "share_percent");
    double a, b, c;
    cr_assert_eq(json_unpack(shares, "[FFF!]", &a, &b, &c), 0);
    cr_expect_float_eq(a + b + c, 100, 0.01);
}

/* Rank 1 sleeps 5 ms in each step. Rank 0 takes far more steps than it has room for samples. */
Test(bench, contention_does_not_hold_a_fast_origin_back)
{
    run((job_t){
        "test/bench/faulty-bench --format json contention --op fetch-op --origins 2 --time 100ms",
        .ranks = 2, .env = "FAULT=slow-origin"});
    json_t *shares = json_object_get(json_array_get(rows, 0), "share_percent");
    cr_expect_gt(json_number_value(json_array_get(shares, 0)), 97);
}

/* Without the thread, nothing is served until the target gives up computing after 20 ms. */
Test(bench, overlap_really_keeps_the_target_busy)
{
    run((job_t){BENCH("overlap --op get --flavor create --sizes 8 --delay 1us"), .ranks = 2,
                .env = "ORIEL_PROGRESS=off ORIEL_PATHS=message"});
    cr_expect_gt(median(json_array_get(rows, 0), "time_us"), 5000);
    run((job_t){
        BENCH("overlap --op put,rget --sync lock --sizes 64k --target direct-calls --delay 1us"),
        .ranks = 3});
    EXPECT_ROWS("'target': 'direct-calls'", 4);
}

Test(bench, matrix_has_every_link)
{
    run((job_t){BENCH("matrix --sizes 1k --threshold 1000000"), .ranks = 3});
    EXPECT_ROWS("'stands_out': false", 6);
    EXPECT_ROWS("'from': 2, 'to': 0", 1);
    run((job_t){BENCH("matrix --sizes 1k --per-host --threshold 1000000"), .ranks = 4, .hosts = 2});
    EXPECT_ROWS("", 2);
    EXPECT_ROWS("'from': 1, 'from_host': 'hostb', 'to': 0, 'to_host': 'hosta'", 1);
}

/* The slow links have about a hundredth of the others' bandwidth; the threshold allows for load. */
static void run_matrix_slowing(const char *links)
{
    char command[256];
    snprintf(command, sizeof command, "\"$top_srcdir/test/bench/four-hosts\" '%s' %s", links,
             BENCH("matrix --sizes 10k --batch 16 --threshold 8"));
    run_plain((job_t){.command = command});
    if (result.status == 77)
        cr_skip_test("%s", result.err);
    cr_assert_eq(result.status, 0, "%s", result.err);
    read_output("complete");
    EXPECT_ROWS("", 12);
}

Test(bench, matrix_names_a_slow_link_or_host_and_else_nothing)
{
    run_matrix_slowing("");
    EXPECT_ROWS("'stands_out': true", 0);
    EXPECT_FINDINGS("'kind': 'link'", 0);
    EXPECT_FINDINGS("'kind': 'host'", 0);

    run_matrix_slowing("2-3 3-2");
    EXPECT_FINDINGS("'kind': 'link'", 2);
    EXPECT_FINDINGS("'kind': 'host'", 0);
    cr_expect_eq(
        count_lines(result.err, "link from host2 \\(rank 1\\) to host3 \\(rank 2\\) stands out"),
        1);
    cr_expect_eq(
        count_lines(result.err, "link from host3 \\(rank 2\\) to host2 \\(rank 1\\) stands out"),
        1);

    run_matrix_slowing("1-4 2-4 3-4");
    EXPECT_FINDINGS("'kind': 'link'", 0);
    EXPECT_FINDINGS("'kind': 'host'", 1);
    EXPECT_FINDINGS("'kind': 'host', 'host': 'host4'", 1);
}

Test(bench, info_tells_paths_transports_and_settings)
{
    run((job_t){"./oriel-bench info --format json", .ranks = 2, .hosts = 2,
                .env = "ORIEL_LINK_TIMEOUT=77s"});
    EXPECT_ROWS("'section': 'hosts'", 2);
    EXPECT_ROWS("'device': 'fabric0', 'kind': 'net', 'state': 'up'", 2);
    EXPECT_ROWS("'host': 'hostb', 'allocated_path': 'message', 'transport': 'tcp/fabric0', "
                "'atomics': 'emulated'",
                1);
    EXPECT_ROWS("'setting': 'ORIEL_LINK_TIMEOUT', 'value': '77s', 'default': '60s'", 1);
    EXPECT_ROWS("'setting': 'UCX_TLS', 'value': 'tcp,self'", 1);
}

Test(bench, info_shows_the_transport_that_ucx_conf_chooses)
{
    run((job_t){
        "sh -c 'export UCX_CONFIG_DIR=$(mktemp -d); unset UCX_TLS; trap \"rm -r $UCX_CONFIG_DIR\" "
        "EXIT; "
        "echo UCX_TLS=tcp,self > $UCX_CONFIG_DIR/ucx.conf; ./oriel-bench info --format json'",
        .ranks = 2});
    EXPECT_ROWS("'transport': 'tcp/lo'", 1);
}

/* Each test host has its own /sys, where a list of RDMA devices can be made up. */
#define WITH_RDMA_DEVICES(devices)                                                                 \
    "sh -ec 'd=$(mktemp -d); cp -a /sys/class/net $d; mount -t tmpfs none /sys/class; "            \
    "mv $d/net /sys/class; rmdir $d; for d in " devices "; do "                                    \
    "mkdir -p /sys/class/infiniband/$d/ports/1; done; exec ./oriel-bench info'"

Test(bench, info_warns_of_tcp_beside_an_rdma_device)
{
    result = job_run_ok((job_t){WITH_RDMA_DEVICES("mock0"), .ranks = 2, .hosts = 2});
    cr_expect_eq(count_lines(result.out,
                             "^warning: hostb is reached by tcp/fabric0, .* RDMA device mock0:1"),
                 1, "%s", result.out);
    forget();
    result = job_run_ok((job_t){WITH_RDMA_DEVICES(""), .ranks = 2, .hosts = 2});
    cr_expect_eq(count_lines(result.out, "RDMA device"), 0);
}

Test(bench, the_survey_has_every_command_and_says_what_produced_it)
{
    run((job_t){BENCH("--label 'né \xff'"), .ranks = 2});
    static const char *const commands[] = {
        "'command': 'latency'",    "'command': 'bandwidth'",
        "'command': 'contention'", "'command': 'overlap'",
        "'command': 'matrix'",     "'command': 'info'",
        "'step': 'init'",          "'step': 'first access, per peer'",
        "'step': 'create, free'",  "'regions': 1000",
        "'step': 'idle'"};
    for (size_t i = 0; i < LENGTH(commands); i++)
        cr_expect_gt(count_in(rows, commands[i]), 0, "%s", commands[i]);
    int version;
    const char *ucx, *pmix, *cores;
    cr_assert_eq(json_unpack(document, "{si s{s[{ss ss}] s[{ss}]}}", "version", &version, "system",
                             "hosts", "ucx", &ucx, "pmix", &pmix, "ranks", "cores", &cores),
                 0);
    cr_expect(version == 1 && ucx[0] == '1' && strstr(pmix, "PMIx") && *cores);
    cr_expect_str_eq(text(document, "label"), "n?? ?");
}

Test(bench, misuse_gets_one_message)
{
    static const char *const wrong[][2] = {
        {"latncy", "the commands are survey, latency, .*; not 'latncy'"},
        {"latency --sises 8", "cannot read the option '--sises'"},
        {"latency --sizes", "--sizes needs a value"},
        {"latency --sizes 0", "--sizes takes sizes of 1 byte or more"},
        {"latency --sizes 8 64", "'64' belongs to no option"},
        {"latency --op put --op get", "--op is given twice"},
        {"latency --op send", "--op takes put, get, .*; not 'send'"},
        {"latency --op rput --sync fence", "request forms need a passive-target"},
        {"latency --time 1s,2s", "--time takes one value"},
        {"bandwidth --sizes 1000G", "more memory than a host has"},
        {"info --sizes 8", "info does not take --sizes"},
        {"contention --origins 4", "--origins 4 needs as many ranks, but the job has 3"},
        {"matrix --per-host", "--per-host needs ranks on 2 hosts"},
        {"latency -o /dev/null/x", "cannot write '/dev/null/x'"},
    };
    for (size_t i = 0; i < LENGTH(wrong); i++) {
        char command[128];
        snprintf(command, sizeof command, "./oriel-bench %s", wrong[i][0]);
        run_plain((job_t){command, .ranks = 3});
        cr_expect(result.status == 2 && !*result.out, "%s", command);
        cr_expect(count_lines(result.err, "^oriel-bench:") == 1 &&
                      count_lines(result.err, wrong[i][1]) == 1,
                  "%s: %s", command, result.err);
    }
    run_plain((job_t){.command = "./oriel-bench latency"});
    cr_expect(result.status == 2 && count_lines(result.err, "latency needs 2 ranks") == 1);
}

Test(bench, help_comes_once_and_the_man_page_has_all_of_it)
{
    result = job_run_ok((job_t){"./oriel-bench bandwidth --help", .ranks = 3});
    cr_expect(count_lines(result.out, "^Examples:") == 1 &&
              count_lines(result.out, "\\[8:1M\\]") == 1);
    run_plain((job_t){
        .command =
            "sh -c './oriel-bench --help | grep -v \" oriel-bench \" | grep -Eo -e "
            "\"--[a-z][a-z-]+\" | while read -r name; do "
            "tr -d \\\\\\\\ <\"$top_srcdir/bench/oriel-bench.1\" | grep -q -e $name && echo has || "
            "echo lacks $name; done'"});
    cr_expect(count_lines(result.out, "^has") > 20 && !count_lines(result.out, "^lacks"), "%s",
              result.out);
}

/* Waits for the first row of a run that would take minutes, sends the signal, and shows the file.
 */
#define STOPPED_BY(signal)                                                                         \
    "sh -c 'f=$(mktemp --suffix .json); env --default-signal=INT ./oriel-run -n 2 ./oriel-bench "  \
    "latency --op all --progress -o $f >&2 & until [ -s $f ]; do sleep 0.05; done; "               \
    "kill -" signal " $!; wait $!; s=$?; cat $f; rm $f; exit $s'"

Test(bench, an_interrupt_keeps_the_rows_so_far)
{
    run_plain((job_t){.command = STOPPED_BY("INT")});
    cr_expect_eq(result.status, 130, "%s", result.err);
    read_output("interrupted");
    EXPECT_ROWS("'op': 'put', 'bytes': 8", 1);
    cr_expect_eq(count_lines(result.err, "^latency: 1 of 252$"), 1);
    cr_expect_eq(count_lines(result.err, "^put +8 "), 1);
}

Test(bench, a_refused_run_leaves_the_old_file_and_a_good_one_replaces_it)
{
    result = job_run_ok((job_t){
        .command = "sh -c 'f=$(mktemp --suffix .CSV); seq 1000 >$f; "
                   "./oriel-run -n 2 ./oriel-bench latency --op cas -s 64 -o $f; tail -n 1 $f; "
                   "./oriel-run -n 2 ./oriel-bench latency -s 8,4KiB" BRIEFLY
                   " -o $f >&2; cat $f; rm $f'"});
    cr_expect_eq(count_lines(result.out, "."), 4, "%s", result.out);
    cr_expect_eq(count_lines(result.out, "^1000$|^label,command,op,bytes,|^,latency,put,(8|4096),"),
                 4);
}
