/* SPDX-License-Identifier: BSD-3-Clause */
/* Who sends to whom, and who meets whom in each round of a matrix. */
#ifndef BENCH_PATTERN_H
#define BENCH_PATTERN_H

#include <stdbool.h>
#include <stddef.h>

typedef struct pattern {
    const char *name;
    bool (*sends)(int from, int to, int ranks);
    bool simplex_pairs; /* Each rank has one partner at most, and only one of the two sends. */
} pattern_t;

enum { PATTERN_ONE_WAY };
extern const pattern_t patterns[];
const char *pattern_name(size_t index);

/* In this many rounds of disjoint pairs, every two of `players` meet once. */
size_t tournament_rounds(size_t players);

/* Returns the player's partner in that round, or the player itself if it sits out. */
size_t tournament_partner(size_t player, size_t round, size_t players);

#endif
