/* SPDX-License-Identifier: BSD-3-Clause */
#include "engine/stats.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

int64_t clock_now(void)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

double clock_cost(void)
{
    enum { TRIES = 31, READINGS = 64 };
    static double cost;
    if (cost == 0) {
        double tries[TRIES];
        for (size_t i = 0; i < TRIES; i++) {
            int64_t start = clock_now(), end = start;
            for (size_t reading = 0; reading < READINGS; reading++)
                end = clock_now();
            tries[i] = (double)(end - start) / READINGS;
        }
        cost = stats_median(tries, TRIES);
    }
    return cost;
}

double clock_interval(int64_t start, int64_t end)
{
    return fmax((double)(end - start) - clock_cost(), 0);
}

void clock_spin(int64_t nanoseconds)
{
    for (int64_t end = clock_now() + nanoseconds; clock_now() < end;)
        continue;
}

void clock_sleep(int64_t nanoseconds)
{
    struct timespec time = {nanoseconds / 1000000000, nanoseconds % 1000000000};
    (void)nanosleep(&time, NULL); /* Only a signal cuts it short, and then the job is stopping. */
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void stats_sort(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
}

double stats_median(double *values, size_t count)
{
    stats_sort(values, count);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

spread_t stats_spread(double *values, size_t count)
{
    stats_sort(values, count);
    double mean = 0, variance = 0;
    for (size_t i = 0; i < count; i++)
        mean += values[i] / (double)count;
    for (size_t i = 0; i < count; i++)
        variance += (values[i] - mean) * (values[i] - mean) / (double)count;
    return (spread_t){.min = values[0],
                      .mean = mean,
                      .stdev = sqrt(variance),
                      .p99 = values[count - 1 - count / 100],
                      .p999 = values[count - 1 - count / 1000],
                      .max = values[count - 1]};
}

/*
 * Each value falls below the true median like a tossed coin, whatever the distribution. So the
 * interval drops from each end as many values as leave the binomial tail within 2.5%.
 */
estimate_t stats_estimate(double *values, size_t count)
{
    double median = stats_median(values, count);
    double term = ldexp(1, -(int)count), tail = term;
    size_t dropped = 0;
    for (; dropped < count / 2; dropped++) {
        term *= (double)(count - dropped) / (double)(dropped + 1);
        tail += term;
        if (tail > 0.025)
            break;
    }
    return (estimate_t){median, values[dropped], values[count - 1 - dropped]};
}
