/* SPDX-License-Identifier: BSD-3-Clause */
#include "engine/pattern.h"

/* Launchers fill one host before the next, so the last rank is the likeliest to be on another. */
static bool one_way(int from, int to, int ranks)
{
    return from == 0 && to == ranks - 1;
}

static bool both_ways(int a, int b, int ranks)
{
    return one_way(a, b, ranks) || one_way(b, a, ranks);
}

static bool pairs(int from, int to, int ranks)
{
    return from < ranks / 2 && to == from + ranks / 2;
}

static bool pairs_both_ways(int a, int b, int ranks)
{
    return pairs(a, b, ranks) || pairs(b, a, ranks);
}

static bool exchange(int from, int to, int ranks)
{
    return to == (from + 1) % ranks || from == (to + 1) % ranks;
}

static bool one_to_all(int from, int to, int ranks)
{
    (void)ranks;
    return from == 0 && to != 0;
}

static bool all_to_one(int a, int b, int ranks)
{
    return one_to_all(b, a, ranks);
}

static bool all_to_all(int from, int to, int ranks)
{
    (void)ranks;
    return from != to;
}

const pattern_t patterns[] = {
    {"one-way", one_way, true},
    {"both-ways", both_ways, false},
    {"pairs", pairs, true},
    {"pairs-both-ways", pairs_both_ways, false},
    {"exchange", exchange, false},
    {"one-to-all", one_to_all, false},
    {"all-to-one", all_to_one, false},
    {"all-to-all", all_to_all, false},
    {0},
};

const char *pattern_name(size_t index)
{
    return patterns[index].name;
}

size_t tournament_rounds(size_t players)
{
    return players % 2 ? players : players - 1;
}

/*
 * Two players meet when their numbers add up to the round, modulo an odd number. Whoever would meet
 * itself meets the last player instead, where their number is even.
 */
size_t tournament_partner(size_t player, size_t round, size_t players)
{
    size_t odd = tournament_rounds(players);
    if (player == odd)
        return round * ((odd + 1) / 2) % odd;
    size_t partner = (round + odd - player) % odd;
    return partner == player && odd < players ? odd : partner;
}
