/* SPDX-License-Identifier: BSD-3-Clause */
/* matrix: latency and bandwidth both ways between every two players, in rounds of disjoint pairs.
 */
#include "commands/cases.h"

#include "commands/outliers.h"
#include "io/system.h"

#include <stdlib.h>

/* A round with a link that stands out is played again, and each link keeps its best figures. */
enum { PASSES = 3, LATENCY_BYTES = 8 };

/* What a rank learns of the link that starts from it. */
typedef struct sighting {
    bool measured;
    int to;
    result_t latency;
    estimate_t bandwidth;
    oriel_path_t path;
    oriel_peer_attr_t peer;
} sighting_t;

typedef struct matrix {
    const options_t *options;
    int *players;
    size_t player_count, me; /* `me` is player_count on a rank that does not play. */
    /* On rank 0, a link and its best sighting for each player of each round that was played. */
    link_t *links;
    sighting_t *sightings;
    size_t link_count, *round_ends;
} matrix_t;

static void choose_players(matrix_t *matrix)
{
    bool per_host = matrix->options->typed[OPTION_PER_HOST];
    matrix->players = allocate((size_t)job_size(), sizeof(int));
    for (int rank = 0; rank < job_size(); rank++)
        if (!per_host || job_system.host_of[rank] == (int)matrix->player_count)
            matrix->players[matrix->player_count++] = rank;
    while (matrix->me < matrix->player_count && matrix->players[matrix->me] != job_rank())
        matrix->me++;
}

static bool backwards(int from, int to, int ranks)
{
    (void)ranks;
    return from > to;
}

static sighting_t measure_pair(const options_t *options, oriel_team_t pair, int partner)
{
    static const pattern_t back = {"back", backwards, true};
    transfer_t *transfers[2 * MEASURES];
    trial_t trials[LENGTH(transfers)];
    result_t results[LENGTH(transfers)];
    for (size_t i = 0; i < LENGTH(transfers); i++) {
        workload_t work = case_at(options, 0);
        if (i >= MEASURES)
            work.pattern = &back;
        if (i % MEASURES == MEASURE_LATENCY) {
            work.bytes = LATENCY_BYTES;
            work.batch = 1;
        }
        transfers[i] = transfer_open(&work, pair);
        trials[i] = transfer_trial(transfers[i]);
    }
    sighting_t seen = {.to = partner};
    seen.measured = engine_measure(trials, LENGTH(trials), options_effort(options), pair, results);
    if (seen.measured) {
        size_t mine = (size_t)oriel_team_rank(pair) * MEASURES;
        const transfer_t *large = transfers[mine + MEASURE_BANDWIDTH];
        estimate_t rate = results[mine + MEASURE_BANDWIDTH].rate;
        double bytes = (double)large->work.bytes;
        seen.latency = results[mine + MEASURE_LATENCY];
        seen.bandwidth = (estimate_t){rate.median * bytes, rate.low * bytes, rate.high * bytes};
        seen.path = transfer_path(large);
        seen.peer = peer_of(pair, transfer_peer(large));
    }
    for (size_t i = 0; i < LENGTH(transfers); i++)
        transfer_close(transfers[i]);
    return seen;
}

/* Returns what each rank saw. free() it. */
static sighting_t *play_round(const matrix_t *matrix, size_t round)
{
    int me = job_rank(), partner = me;
    if (matrix->me < matrix->player_count)
        partner = matrix->players[tournament_partner(matrix->me, round, matrix->player_count)];
    oriel_team_t pair =
        partner == me ? job_pair(-1, -1) : job_pair(MIN(me, partner), MAX(me, partner));
    sighting_t seen = {0};
    if (pair) {
        seen = measure_pair(matrix->options, pair, partner);
        must(oriel_team_free(&pair));
    }
    return job_gather(&seen, sizeof seen, oriel_team_world());
}

static void record(matrix_t *matrix, size_t round, const sighting_t *all, bool first_pass)
{
    for (int rank = 0; first_pass && rank < job_size(); rank++) {
        if (!all[rank].measured)
            continue;
        matrix->sightings[matrix->link_count] = all[rank];
        matrix->links[matrix->link_count++] = (link_t){.from = rank,
                                                       .to = all[rank].to,
                                                       .from_host = job_system.host_of[rank],
                                                       .to_host = job_system.host_of[all[rank].to]};
        matrix->round_ends[round + 1] = matrix->link_count;
    }
    for (size_t i = matrix->round_ends[round]; i < matrix->round_ends[round + 1]; i++) {
        const sighting_t *seen = &all[matrix->links[i].from];
        sighting_t *best = &matrix->sightings[i];
        if (seen->measured && seen->latency.time.median < best->latency.time.median)
            best->latency = seen->latency;
        if (seen->measured && seen->bandwidth.median > best->bandwidth.median)
            best->bandwidth = seen->bandwidth;
        matrix->links[i].measures[MEASURE_LATENCY] = best->latency.time;
        matrix->links[i].measures[MEASURE_BANDWIDTH] = best->bandwidth;
    }
}

/* Collective. */
static bool is_in_doubt(const matrix_t *matrix, size_t round)
{
    bool doubt = false;
    for (size_t i = matrix->round_ends[round]; i < matrix->round_ends[round + 1]; i++)
        doubt |= link_stands_out(&matrix->links[i]);
    return job_largest(doubt, oriel_team_world());
}

static void play(matrix_t *matrix)
{
    size_t rounds = tournament_rounds(matrix->player_count);
    double threshold = (double)option_value(matrix->options, OPTION_THRESHOLD) / 100;
    for (size_t pass = 0; pass < PASSES; pass++) {
        for (size_t round = 0; round < rounds; round++) {
            if ((pass > 0 && !is_in_doubt(matrix, round)) || !job_goes_on(oriel_team_world()))
                continue;
            output_progress(matrix->options, round, rounds);
            sighting_t *all = play_round(matrix, round);
            if (job_rank() == 0)
                record(matrix, round, all, pass == 0);
            free(all);
        }
        outliers_judge(matrix->links, matrix->link_count, job_system.hosts, threshold);
    }
}

static json_t *link_row(const options_t *options, const link_t *link, const sighting_t *seen)
{
    workload_t work = case_at(options, 0);
    json_t *row = output_new_row(
        options, PACK("{si si ss ss sI sI}", "from", link->from, "to", link->to, "operation",
                      work.op->name, "flavor", flavor_name(work.flavor), "bandwidth_bytes",
                      (json_int_t)work.bytes, "bandwidth_batch", (json_int_t)work.batch));
    set(row, "from_host", json_string(system_host_name(link->from)));
    set(row, "to_host", json_string(system_host_name(link->to)));
    set(row, "path", json_string(path_name(seen->path)));
    set(row, "transport", text_json(seen->peer.transport));
    set(row, "mb_per_s", estimate_json(seen->bandwidth, 1e-6));
    set_times(row, &seen->latency);
    set(row, "stands_out", json_boolean(link_stands_out(link)));
    return row;
}

static int by_ends(const void *left, const void *right, void *links)
{
    const link_t *a = (link_t *)links + *(const size_t *)left,
                 *b = (link_t *)links + *(const size_t *)right;
    return a->from != b->from ? a->from - b->from : a->to - b->to;
}

static void name_link(const link_t *link)
{
    output_finding(
        PACK("{ss si si}", "kind", "link", "from", link->from, "to", link->to),
        "the link from %s (rank %d) to %s (rank %d) stands out: %.4g us and %.5g MB/s, where "
        "good links have %.4g us and %.5g MB/s",
        system_host_name(link->from), link->from, system_host_name(link->to), link->to,
        link->measures[MEASURE_LATENCY].median / 1e3,
        link->measures[MEASURE_BANDWIDTH].median / 1e6, link->typical[MEASURE_LATENCY] / 1e3,
        link->typical[MEASURE_BANDWIDTH] / 1e6);
}

static void report(const matrix_t *matrix)
{
    bool *blamed = outliers_hosts(matrix->links, matrix->link_count, job_system.hosts);
    for (int rank = 0, host = 0; rank < job_size(); rank++)
        if (job_system.host_of[rank] == host && blamed[host++])
            output_finding(PACK("{ss ss}", "kind", "host", "host", system_host_name(rank)),
                           "the host %s stands out: most of its links are slow",
                           system_host_name(rank));
    size_t *order = allocate(matrix->link_count, sizeof *order);
    for (size_t i = 0; i < matrix->link_count; i++)
        order[i] = i;
    qsort_r(order, matrix->link_count, sizeof *order, by_ends, matrix->links);
    json_t *rows = PACK("[]");
    for (size_t i = 0; i < matrix->link_count; i++) {
        const link_t *link = &matrix->links[order[i]];
        append(rows, link_row(matrix->options, link, &matrix->sightings[order[i]]));
        if (link_stands_out(link) && !blamed[link->from_host] && !blamed[link->to_host])
            name_link(link);
    }
    output_add(rows);
    free(order);
    free(blamed);
}

static void check(const options_t *options)
{
    if (cases_count(options) > 1)
        job_refuse("matrix takes one value each for --op, --flavor, --sizes and --batch");
    if (options->typed[OPTION_PER_HOST] && job_system.hosts < 2)
        job_refuse("--per-host needs ranks on 2 hosts or more, but all are on one");
    cases_check(options, NULL);
}

static void run(const options_t *options)
{
    matrix_t matrix = {.options = options};
    choose_players(&matrix);
    size_t room = job_rank() == 0 ? matrix.player_count * matrix.player_count : 0;
    matrix.links = allocate(room, sizeof(link_t));
    matrix.sightings = allocate(room, sizeof(sighting_t));
    matrix.round_ends = allocate(matrix.player_count + 1, sizeof(size_t));
    play(&matrix);
    if (job_rank() == 0)
        report(&matrix);
    free(matrix.players);
    free(matrix.links);
    free(matrix.sightings);
    free(matrix.round_ends);
}

static const char *put_or_get(size_t index)
{
    return index <= OP_GET ? op_name(index) : NULL;
}

const command_t matrix_command = {
    .name = "matrix",
    .summary = "latency and bandwidth between every two ranks; names what stands out",
    .example = "srun --mpi=pmix -N 32 oriel-bench matrix --per-host -o links.json",
    .min_ranks = 2,
    .op_names = put_or_get,
    .defaults = {[OPTION_FLAVOR] = "allocate",
                 [OPTION_OP] = "put",
                 [OPTION_SIZES] = "1M",
                 [OPTION_BATCH] = "",
                 [OPTION_PER_HOST] = "",
                 [OPTION_THRESHOLD] = "1.5",
                 EFFORT_DEFAULTS("50ms")},
    .check = check,
    .run = run,
};
