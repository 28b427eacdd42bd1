/* SPDX-License-Identifier: BSD-3-Clause */
/* Which links of a matrix stand out, and which hosts are to blame. */
#ifndef BENCH_OUTLIERS_H
#define BENCH_OUTLIERS_H

#include "engine/stats.h"

#include <stdbool.h>

enum { MEASURE_LATENCY, MEASURE_BANDWIDTH, MEASURES };

/* One direction between two ranks. */
typedef struct link {
    int from, to, from_host, to_host;
    estimate_t measures[MEASURES]; /* Nanoseconds, and bytes per second. */
    /* outliers_judge() sets these. */
    double weight, typical[MEASURES];
    bool stands_out[MEASURES];
} link_t;

/*
 * Compares links within hosts among themselves, and those between hosts likewise. One stands out if
 * its whole interval is `threshold` times worse than the quartile of good ones: with three hosts,
 * a bad one spoils two links in three, and so the median.
 */
void outliers_judge(link_t *links, size_t count, int hosts, double threshold);

static inline bool link_stands_out(const link_t *link)
{
    return link->stands_out[MEASURE_LATENCY] || link->stands_out[MEASURE_BANDWIDTH];
}

/* Returns a flag for each host: whether most links from it, or most to it, stand out. free() it. */
bool *outliers_hosts(const link_t *links, size_t count, int hosts);

#endif
