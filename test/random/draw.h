/* SPDX-License-Identifier: BSD-3-Clause */
/* Seeded choices. Every rank draws the same sequence, and so knows the whole program. */
#ifndef TEST_RANDOM_DRAW_H
#define TEST_RANDOM_DRAW_H

#include "support/ranks.h"

#include <sys/param.h>

static inline size_t below(uint64_t *dice, size_t bound)
{
    return (size_t)((__uint128_t)next_random(dice) * bound >> 64);
}

static inline bool one_in(uint64_t *dice, size_t odds)
{
    return below(dice, odds) == 0;
}

/* From 1 to `most`, each order of magnitude about as likely as the next. */
static inline size_t any_magnitude(uint64_t *dice, size_t most)
{
    size_t bits = below(dice, 65 - (size_t)__builtin_clzl(most));
    return 1 + below(dice, MIN(most, (size_t)1 << bits));
}

#endif
