/* SPDX-License-Identifier: BSD-3-Clause */
/* setup: what it costs to join a job, to reach its ranks, to have windows, and to do nothing. */
#include "commands/cases.h"

#include "io/system.h"

#include <stdlib.h>
#include <time.h>

enum { WINDOW_BYTES = 4096, IDLE_TIMES = 5, MAX_IDLE_NS = 2000000000, CHECKED_REGIONS = 16 };

/* A moment in the life of a rank, or the difference between two. */
typedef struct usage {
    double us, cpu_us, private_kib, resident_kib;
} usage_t;

static usage_t init_cost;

static void read_clocks(usage_t *usage)
{
    usage->cpu_us = (double)clock() * 1e6 / CLOCKS_PER_SEC;
    usage->us = (double)clock_now() / 1e3;
}

static void read_memory(usage_t *usage)
{
    usage->private_kib = system_number("/proc/self/smaps_rollup", "Anonymous");
    usage->resident_kib = system_number("/proc/self/smaps_rollup", "Rss");
}

/* Reading the memory is slow, so it lies outside the readings of the clocks. */
static usage_t usage_start(void)
{
    usage_t start;
    read_memory(&start);
    read_clocks(&start);
    return start;
}

static usage_t usage_since(usage_t start)
{
    usage_t now;
    read_clocks(&now);
    read_memory(&now);
    return (usage_t){now.us - start.us, now.cpu_us - start.cpu_us,
                     now.private_kib - start.private_kib, now.resident_kib - start.resident_kib};
}

oriel_status_t setup_timed_init(unsigned flags)
{
    usage_t start = usage_start();
    oriel_status_t status =
        oriel_init(&(oriel_init_params_t){sizeof(oriel_init_params_t), .flags = flags});
    init_cost = usage_since(start);
    return status;
}

static double median_rank(double mine)
{
    double *all = job_gather(&mine, sizeof mine, oriel_team_world());
    double median = stats_median(all, (size_t)job_size());
    free(all);
    return median;
}

static json_t *step_row(const options_t *options, const char *step)
{
    return output_new_row(options, PACK("{ss si}", "step", step, "ranks", job_size()));
}

/* For what happens once in a job, and so has no rounds. */
static json_t *cost_row(const options_t *options, const char *step, usage_t cost, int shared_by)
{
    json_t *row = step_row(options, step);
    set(row, "once_us", json_real(median_rank(cost.us) / shared_by));
    set(row, "cpu_us", json_real(median_rank(cost.cpu_us) / shared_by));
    set(row, "private_kib", json_real(median_rank(cost.private_kib) / shared_by));
    set(row, "resident_kib", json_real(median_rank(cost.resident_kib) / shared_by));
    return row;
}

static uint64_t mark_of(int rank, size_t index)
{
    return ((uint64_t)rank + 1) << 32 | index;
}

static void fetch_mark(oriel_win_t win, int rank, ptrdiff_t base, size_t index)
{
    uint64_t mark = 0;
    must(oriel_get(&mark, 1, ORIEL_UINT64, rank, base + (ptrdiff_t)(index * sizeof mark), 1,
                   ORIEL_UINT64, win));
    must(oriel_win_flush(rank, win));
    if (mark != mark_of(rank, index))
        job_wrong_data("word %zu of rank %d, after a get", index, rank);
}

/* It ends when all are done, so that it includes being reached by the others. */
static usage_t reach_peers(oriel_win_t win)
{
    usage_t start = usage_start();
    must(oriel_team_barrier(oriel_team_world()));
    read_clocks(&start);
    for (int distance = 1; distance < job_size(); distance++)
        fetch_mark(win, (job_rank() + distance) % job_size(), 0, 0);
    must(oriel_team_barrier(oriel_team_world()));
    return usage_since(start);
}

/* User memory needs an endpoint to each peer, also on this host. */
static void measure_first_uses(const options_t *options)
{
    usage_t start = usage_start();
    window_t window = window_open(FLAVOR_CREATE, WINDOW_BYTES, options->info, oriel_team_world());
    usage_t first_window = usage_since(start);
    *(uint64_t *)(void *)window.memory = mark_of(job_rank(), 0);
    must(oriel_win_out(window.win));
    must(oriel_win_lock_all(ORIEL_MODE_NOCHECK, window.win));
    usage_t first = reach_peers(window.win), second = reach_peers(window.win);
    must(oriel_win_unlock_all(window.win));
    window_close(&window);
    if (!job_goes_on(oriel_team_world()))
        return;
    json_t *rows = PACK("[]");
    append(rows, cost_row(options, "init", init_cost, 1));
    append(rows, cost_row(options, "first window", first_window, 1));
    append(rows, cost_row(options, "first access, per peer", first, job_size() - 1));
    append(rows, cost_row(options, "second access, per peer", second, job_size() - 1));
    output_add(rows);
}

typedef struct recipe {
    size_t flavor;
    const oriel_info_t *info;
} recipe_t;

static void make_windows(void *context, size_t thread, size_t steps)
{
    (void)thread;
    const recipe_t *recipe = context;
    while (steps--) {
        window_t window =
            window_make(recipe->flavor, WINDOW_BYTES, recipe->info, oriel_team_world());
        window_close(&window);
    }
}

static void measure_windows(const options_t *options, size_t flavor)
{
    trial_t trial = {.context = &(recipe_t){flavor, options->info},
                     .run = make_windows,
                     .threads = 1,
                     .operations = 1};
    result_t result;
    if (!engine_measure(&trial, 1, options_effort(options), oriel_team_world(), &result))
        return;
    char step[64];
    (void)snprintf(step, sizeof step, "%s, free", flavor_name(flavor));
    json_t *row = step_row(options, step);
    set_times(row, &result);
    output_add(row);
}

/* Each region is one word. */
typedef struct regions {
    oriel_win_t win;
    uint64_t *words;
    size_t count, turn;
} regions_t;

/* A prime above any count visits each region once in `count` turns, in no helpful order. */
static uint64_t *next_region(regions_t *regions)
{
    regions->turn = (regions->turn + 1) % regions->count;
    return &regions->words[regions->turn * 2654435761U % regions->count];
}

static void attach_again(void *context, size_t thread, size_t steps)
{
    (void)thread;
    regions_t *regions = context;
    while (steps--) {
        uint64_t *word = next_region(regions);
        must(oriel_win_detach(regions->win, word));
        must(oriel_win_attach(regions->win, word, sizeof *word));
    }
}

static void check_regions(const regions_t *regions)
{
    ptrdiff_t base = (intptr_t)regions->words;
    ptrdiff_t *bases = job_gather(&base, sizeof base, oriel_team_world());
    int next = (job_rank() + 1) % job_size();
    must(oriel_win_lock_all(ORIEL_MODE_NOCHECK, regions->win));
    for (size_t i = 0; i < CHECKED_REGIONS; i++)
        fetch_mark(regions->win, next, bases[next], i * regions->count / CHECKED_REGIONS);
    must(oriel_win_unlock_all(regions->win));
    must(oriel_team_barrier(oriel_team_world()));
    free(bases);
}

static void measure_regions(const options_t *options, size_t count)
{
    regions_t regions = {.words = allocate(count, sizeof(uint64_t)), .count = count};
    for (size_t i = 0; i < count; i++)
        regions.words[i] = mark_of(job_rank(), i);
    must_together(oriel_win_create_dynamic(options->info, oriel_team_world(), &regions.win),
                  oriel_team_world());
    int64_t start = clock_now();
    for (size_t i = 0; i < count; i++)
        must(oriel_win_attach(regions.win, next_region(&regions), sizeof(uint64_t)));
    double total = clock_interval(start, clock_now());

    trial_t trial = {.context = &regions, .run = attach_again, .threads = 1, .operations = 1};
    result_t result;
    bool measured = engine_measure(&trial, 1, options_effort(options), oriel_team_world(), &result);
    check_regions(&regions);

    start = clock_now();
    for (size_t i = 0; i < count; i++)
        must(oriel_win_detach(regions.win, next_region(&regions)));
    total += clock_interval(start, clock_now());
    must(oriel_win_free(&regions.win));
    free(regions.words);
    if (!measured || !job_goes_on(oriel_team_world()))
        return;
    json_t *row = step_row(options, "detach, attach");
    set(json_object_get(row, "case"), "regions", json_integer((json_int_t)count));
    set_times(row, &result);
    set(row, "total_us", json_real(median_rank(total) / 1e3));
    output_add(row);
}

/* The whole process counts: the progress thread, and those of UCX and PMIx. */
static void measure_idling(const options_t *options)
{
    window_t window = window_open(FLAVOR_CREATE, WINDOW_BYTES, options->info, oriel_team_world());
    usage_t start = usage_start();
    clock_sleep((int64_t)MIN(option_value(options, OPTION_TIME) * IDLE_TIMES, MAX_IDLE_NS));
    usage_t idle = usage_since(start);
    window_close(&window);
    json_t *row = step_row(options, "idle");
    set(row, "cpu_percent", json_real(100 * median_rank(idle.cpu_us / idle.us)));
    output_add(row);
}

static void run(const options_t *options)
{
    const list_t *flavors = &options->values[OPTION_FLAVOR],
                 *counts = &options->values[OPTION_REGIONS];
    size_t total = flavors->count + counts->count;
    measure_first_uses(options);
    for (size_t i = 0; i <= total && job_goes_on(oriel_team_world()); i++) {
        output_progress(options, i, total + 1);
        if (i == total)
            measure_idling(options);
        else if (i >= flavors->count)
            measure_regions(options, counts->items[i - flavors->count]);
        else if (!flavor_conflict(flavors->items[i]))
            measure_windows(options, flavors->items[i]);
    }
}

const command_t setup_command = {
    .name = "setup",
    .summary = "wire-up, first access, windows, attached regions and memory per peer",
    .example = "oriel-run -n 16 oriel-bench setup --regions 1000,100000",
    .min_ranks = 2,
    .defaults = {[OPTION_FLAVOR] = "all", [OPTION_REGIONS] = "1000", EFFORT_DEFAULTS("100ms")},
    .check = flavors_check,
    .run = run,
};
