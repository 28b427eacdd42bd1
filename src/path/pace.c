/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/pace.h"

enum {
    RATE_BYTES = 4096, /* a rate is the nanoseconds for so many */
    COLD_LAPS = 8,     /* the first of a size, which may find the caches cold */
};

struct pace *pace_of(size_t bytes)
{
    static struct pace by_leading_zeros[64];
    return &by_leading_zeros[__builtin_clzll(bytes)];
}

/*
 * The best of the first copies. Then a moving mean, which follows a much faster copy at once, and
 * which one slow copy hardly moves.
 */
void pace_learn(struct pace *pace, uint64_t took_ns, size_t bytes)
{
    const uint64_t rate = took_ns * RATE_BYTES / bytes;
    const uint64_t mean = pace->laps++ ? MIN(pace->rate, 2 * rate) : rate;
    pace->rate =
        pace->laps <= COLD_LAPS ? MIN(mean, rate) : (7 * mean + MIN(rate, 2 * mean) + 4) / 8;
}

uint64_t pace_time_ns(const struct pace *pace, size_t bytes)
{
    return pace->rate * bytes / RATE_BYTES;
}
