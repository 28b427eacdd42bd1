/* SPDX-License-Identifier: BSD-3-Clause */
#include "commands/outliers.h"

#include "engine/job.h"

#include <stdlib.h>

static bool is_local(const link_t *link)
{
    return link->from_host == link->to_host;
}

static void judge(link_t *links, size_t count, double threshold, bool local, size_t measure)
{
    double *medians = allocate(count, sizeof *medians);
    size_t alike = 0;
    for (size_t i = 0; i < count; i++)
        if (is_local(&links[i]) == local)
            medians[alike++] = links[i].measures[measure].median;
    stats_sort(medians, alike);
    for (size_t i = 0; i < count; i++) {
        link_t *link = &links[i];
        if (is_local(link) != local)
            continue;
        bool latency = measure == MEASURE_LATENCY;
        double typical = link->typical[measure] =
            medians[latency ? alike / 4 : alike - 1 - alike / 4];
        link->stands_out[measure] = latency ? link->measures[measure].low > typical * threshold
                                            : link->measures[measure].high * threshold < typical;
    }
    free(medians);
}

void outliers_judge(link_t *links, size_t count, double threshold)
{
    for (size_t measure = 0; measure < MEASURES; measure++) {
        judge(links, count, threshold, true, measure);
        judge(links, count, threshold, false, measure);
    }
}

bool *outliers_hosts(const link_t *links, size_t count, int hosts)
{
    struct tally {
        size_t all, bad;
    } *from = allocate(2 * (size_t)hosts, sizeof *from), *to = from + hosts;
    for (const link_t *link = links; link < links + count; link++) {
        if (is_local(link))
            continue;
        from[link->from_host].all++;
        to[link->to_host].all++;
        from[link->from_host].bad += link_stands_out(link);
        to[link->to_host].bad += link_stands_out(link);
    }
    /* Of two hosts, nothing says which is at fault. */
    bool *blamed = allocate((size_t)hosts, sizeof *blamed);
    for (int host = 0; hosts > 2 && host < hosts; host++)
        blamed[host] = 2 * from[host].bad > from[host].all || 2 * to[host].bad > to[host].all;
    free(from);
    return blamed;
}
