/* SPDX-License-Identifier: BSD-3-Clause */
#include "commands/outliers.h"

#include "engine/job.h"

#include <stdlib.h>

static bool is_local(const link_t *link)
{
    return link->from_host == link->to_host;
}

/* Each ordered pair of hosts counts as one, however many ranks those have. */
static void weigh(link_t *links, size_t count, size_t hosts)
{
    size_t *between = allocate(hosts * hosts, sizeof *between);
    for (link_t *link = links; link < links + count; link++)
        between[(size_t)link->from_host * hosts + (size_t)link->to_host]++;
    for (link_t *link = links; link < links + count; link++)
        link->weight = 1 / (double)between[(size_t)link->from_host * hosts + (size_t)link->to_host];
    free(between);
}

/* The margin keeps rounding from breaking a tie. */
static bool exceeds(double weight, double other)
{
    return weight > other * (1 + 1e-9);
}

typedef struct entry {
    double cost, weight;
} entry_t;

static int by_cost(const void *left, const void *right)
{
    const entry_t *a = left, *b = right;
    return (a->cost > b->cost) - (a->cost < b->cost);
}

static double best_quartile(const link_t *links, size_t count, bool local, size_t measure)
{
    const double sign = measure == MEASURE_LATENCY ? 1 : -1;
    entry_t *entries = allocate(count, sizeof *entries);
    size_t alike = 0;
    double all = 0, better = 0, quartile = 0;
    for (const link_t *link = links; link < links + count; link++)
        if (is_local(link) == local) {
            entries[alike++] = (entry_t){sign * link->measures[measure].median, link->weight};
            all += link->weight;
        }
    qsort(entries, alike, sizeof *entries, by_cost);
    for (size_t i = 0; i < alike && !exceeds(better, all / 4); i++) {
        quartile = sign * entries[i].cost;
        better += entries[i].weight;
    }
    free(entries);
    return quartile;
}

static void judge(link_t *links, size_t count, double threshold, bool local, size_t measure)
{
    const double typical = best_quartile(links, count, local, measure);
    for (size_t i = 0; i < count; i++) {
        link_t *link = &links[i];
        if (is_local(link) != local)
            continue;
        bool latency = measure == MEASURE_LATENCY;
        link->typical[measure] = typical;
        link->stands_out[measure] = latency ? link->measures[measure].low > typical * threshold
                                            : link->measures[measure].high * threshold < typical;
    }
}

void outliers_judge(link_t *links, size_t count, int hosts, double threshold)
{
    weigh(links, count, count ? (size_t)hosts : 0);
    for (size_t measure = 0; measure < MEASURES; measure++) {
        judge(links, count, threshold, true, measure);
        judge(links, count, threshold, false, measure);
    }
}

bool *outliers_hosts(const link_t *links, size_t count, int hosts)
{
    struct tally {
        double all, bad;
    } *from = allocate(2 * (size_t)hosts, sizeof *from), *to = from + hosts;
    for (const link_t *link = links; link < links + count; link++) {
        if (is_local(link))
            continue;
        from[link->from_host].all += link->weight;
        to[link->to_host].all += link->weight;
        from[link->from_host].bad += link_stands_out(link) * link->weight;
        to[link->to_host].bad += link_stands_out(link) * link->weight;
    }
    /* Of two hosts, nothing says which is at fault. */
    bool *blamed = allocate((size_t)hosts, sizeof *blamed);
    for (int host = 0; hosts > 2 && host < hosts; host++)
        blamed[host] =
            exceeds(from[host].bad, from[host].all / 2) || exceeds(to[host].bad, to[host].all / 2);
    free(from);
    return blamed;
}
