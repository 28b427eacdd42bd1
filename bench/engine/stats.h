/* SPDX-License-Identifier: BSD-3-Clause */
/* The clock, and what is made of its readings. */
#ifndef BENCH_STATS_H
#define BENCH_STATS_H

#include <stddef.h>
#include <stdint.h>

/* Fewer values have no 95% interval for their median; with more, its arithmetic underflows. */
enum { MIN_ROUNDS = 6, MAX_ROUNDS = 1000 };

/* A median, and the ends of its 95% confidence interval. */
typedef struct estimate {
    double median, low, high;
} estimate_t;

/* How single samples are spread. */
typedef struct spread {
    double min, mean, stdev, p99, p999, max;
} spread_t;

/* Returns nanoseconds since some moment. */
int64_t clock_now(void);

/* Returns the nanoseconds that one reading of the clock adds to an interval. */
double clock_cost(void);

/* Returns the nanoseconds between two readings, less the clock's cost. */
double clock_interval(int64_t start, int64_t end);

/* Computes for that long, with no call to Oriel. */
void clock_spin(int64_t nanoseconds);
void clock_sleep(int64_t nanoseconds);

/* These sort `values`, and need one at least. */
double stats_median(double *values, size_t count);
spread_t stats_spread(double *values, size_t count);
estimate_t stats_estimate(double *values, size_t count);

#endif
