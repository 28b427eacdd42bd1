/* SPDX-License-Identifier: BSD-3-Clause */
/* contention: origins count one word of rank 0 up, each as fast as it can. */
#include "commands/cases.h"

#include <inttypes.h>
#include <stdlib.h>

enum { OWNER = 0 };

typedef struct score {
    uint64_t steps;
    uint64_t fetched; /* The sum of the values that this origin has seen. */
} score_t;

typedef struct contest {
    const struct contender *contender;
    window_t window;
    ptrdiff_t disp;
    uint64_t start; /* What the word holds before the round. */
    uint64_t guess; /* What it may hold now. */
    score_t round;
    uint64_t all_steps;
} contest_t;

static const uint64_t ONE = 1;

/* Each of these returns the value that it found. */
static uint64_t fetch_op(contest_t *contest)
{
    uint64_t old;
    must(oriel_fetch_and_op(&ONE, &old, ORIEL_UINT64, OWNER, contest->disp, ORIEL_SUM,
                            contest->window.win));
    must(oriel_win_flush(OWNER, contest->window.win));
    return old;
}

static uint64_t acc(contest_t *contest)
{
    must(oriel_accumulate(&ONE, 1, ORIEL_UINT64, OWNER, contest->disp, 1, ORIEL_UINT64, ORIEL_SUM,
                          contest->window.win));
    must(oriel_win_flush(OWNER, contest->window.win));
    return 0;
}

static uint64_t cas(contest_t *contest)
{
    for (uint64_t old;; contest->guess = old) {
        uint64_t next = contest->guess + 1;
        must(oriel_compare_and_swap(&next, &contest->guess, &old, ORIEL_UINT64, OWNER,
                                    contest->disp, contest->window.win));
        must(oriel_win_flush(OWNER, contest->window.win));
        if (old == contest->guess)
            return contest->guess++;
    }
}

static uint64_t under_lock(const contest_t *contest, oriel_lock_t type)
{
    oriel_win_t win = contest->window.win;
    uint64_t old, next;
    must(oriel_win_lock(type, OWNER, 0, win));
    must(oriel_get(&old, 1, ORIEL_UINT64, OWNER, contest->disp, 1, ORIEL_UINT64, win));
    if (type == ORIEL_LOCK_EXCLUSIVE) {
        must(oriel_win_flush(OWNER, win));
        next = old + 1;
        must(oriel_put(&next, 1, ORIEL_UINT64, OWNER, contest->disp, 1, ORIEL_UINT64, win));
    }
    must(oriel_win_unlock(OWNER, win));
    return old;
}

static uint64_t lock(contest_t *contest)
{
    return under_lock(contest, ORIEL_LOCK_EXCLUSIVE);
}

static uint64_t lock_shared(contest_t *contest)
{
    return under_lock(contest, ORIEL_LOCK_SHARED);
}

static const struct contender {
    const char *name;
    uint64_t (*step)(contest_t *contest);
    bool adds, fetches, locks;
} contenders[] = {
    {"fetch-op", fetch_op, .adds = true, .fetches = true},
    {"acc", acc, .adds = true},
    {"cas", cas, .adds = true, .fetches = true},
    {"lock", lock, .adds = true, .fetches = true, .locks = true},
    {"lock-shared", lock_shared, .fetches = true, .locks = true},
    {0},
};

static const char *contender_name(size_t index)
{
    return contenders[index].name;
}

static uint64_t *word_of(const contest_t *contest)
{
    return (void *)contest->window.memory;
}

static void begin_round(void *context)
{
    contest_t *contest = context;
    contest->round = (score_t){0};
    *word_of(contest) = contest->guess = contest->start += 1000003;
    must(oriel_win_out(contest->window.win));
    if (!contest->contender->locks)
        must(oriel_win_lock_all(ORIEL_MODE_NOCHECK, contest->window.win));
}

static void run_steps(void *context, size_t thread, size_t steps)
{
    (void)thread;
    contest_t *contest = context;
    contest->round.steps += steps;
    while (steps--)
        contest->round.fetched += contest->contender->step(contest);
}

/* A lost or doubled update shows in the word, and a value seen twice in the sum of all seen. */
static void end_round(void *context, size_t planned_steps)
{
    (void)planned_steps;
    contest_t *contest = context;
    const struct contender *contender = contest->contender;
    if (!contender->locks)
        must(oriel_win_unlock_all(contest->window.win));
    contest->all_steps += contest->round.steps;
    score_t *scores = job_gather(&contest->round, sizeof *scores, oriel_team_world()), sum = {0};
    for (int rank = 0; rank < job_size(); rank++) {
        sum.steps += scores[rank].steps;
        sum.fetched += scores[rank].fetched;
    }
    free(scores);
    if (job_rank() != OWNER)
        return;
    must(oriel_win_in(contest->window.win));
    uint64_t added = contender->adds ? sum.steps : 0;
    if (*word_of(contest) != contest->start + added)
        job_wrong_data("%" PRIu64 " steps of %s added %" PRId64, sum.steps, contender->name,
                       (int64_t)(*word_of(contest) - contest->start));
    if (contender->fetches && sum.fetched != sum.steps * contest->start + added * (added - 1) / 2)
        job_wrong_data("the origins of %s did not fetch each value once", contender->name);
}

/* The origins are the last ranks, so the owner itself joins only when all do. */
static void set_shares(json_t *row, const contest_t *contest, size_t origins)
{
    uint64_t *steps = job_gather(&contest->all_steps, sizeof *steps, oriel_team_world());
    const uint64_t *theirs = steps + (size_t)job_size() - origins;
    double sum = 0, squares = 0;
    for (size_t i = 0; i < origins; i++) {
        sum += (double)theirs[i];
        squares += (double)theirs[i] * (double)theirs[i];
    }
    json_t *shares = PACK("[]");
    for (size_t i = 0; i < origins; i++)
        append(shares, number_json(100 * (double)theirs[i] / sum));
    set(row, "share_percent", shares);
    set(row, "fairness", number_json(sum * sum / ((double)origins * squares))); /* Jain's index. */
    free(steps);
}

static oriel_path_t path_from_last_rank(const contest_t *contest)
{
    oriel_path_t mine = contest->contender->locks ? window_path(&contest->window, OWNER, sizeof ONE)
                                                  : window_atomic_path(&contest->window, OWNER);
    return (oriel_path_t)job_largest(job_rank() == job_size() - 1 ? mine : 0, oriel_team_world());
}

static void measure(const options_t *options, size_t flavor, size_t op, size_t origins)
{
    contest_t contest = {.contender = &contenders[op],
                         .window =
                             window_open(flavor, CACHE_LINE, options->info, oriel_team_world())};
    contest.disp = window_base(&contest.window, OWNER);
    trial_t trial = {.context = &contest,
                     .begin = begin_round,
                     .run = run_steps,
                     .end = end_round,
                     .threads = (size_t)(job_size() - job_rank()) <= origins,
                     .operations = 1,
                     .by_clock = true,
                     .bystander = job_rank() != OWNER};
    result_t result;
    if (engine_measure(&trial, 1, options_effort(options), oriel_team_world(), &result)) {
        json_t *row = output_new_row(options, PACK("{ss sI ss si}", "op", contenders[op].name,
                                                   "origins", (json_int_t)origins, "flavor",
                                                   flavor_name(flavor), "ranks", job_size()));
        set(row, "path", json_string(path_name(path_from_last_rank(&contest))));
        set(row, "million_per_s", estimate_json(result.rate, 1e-6));
        set_times(row, &result);
        set_shares(row, &contest, origins);
        output_add(row);
    }
    window_close(&contest.window);
}

static void check(const options_t *options)
{
    size_t most = list_largest(&options->values[OPTION_ORIGINS]);
    if (most > (size_t)job_size())
        job_refuse("--origins %zu needs as many ranks, but the job has %d", most, job_size());
    flavors_check(options);
}

static void run(const options_t *options)
{
    const list_t *flavors = &options->values[OPTION_FLAVOR], *kinds = &options->values[OPTION_OP];
    list_t origins = options->values[OPTION_ORIGINS];
    if (!origins.count)
        (void)list_add_doubling(&origins, 1, (size_t)job_size());
    size_t count = flavors->count * kinds->count * origins.count;
    for (size_t i = 0; i < count && job_goes_on(oriel_team_world()); i++) {
        size_t flavor = flavors->items[i / origins.count / kinds->count];
        output_progress(options, i, count);
        if (!flavor_conflict(flavor))
            measure(options, flavor, kinds->items[i / origins.count % kinds->count],
                    origins.items[i % origins.count]);
    }
}

const command_t contention_command = {
    .name = "contention",
    .summary = "atomics and locks against the number of origins, with each one's share",
    .example = "oriel-run -n 8 oriel-bench contention --op fetch-op,lock",
    .min_ranks = 2,
    .op_names = contender_name,
    .defaults = {[OPTION_FLAVOR] = "allocate",
                 [OPTION_OP] = "all",
                 [OPTION_ORIGINS] = "",
                 EFFORT_DEFAULTS("200ms")},
    .check = check,
    .run = run,
};
