/* SPDX-License-Identifier: BSD-3-Clause */
#include "win/crew.h"

struct resident {
    uint64_t host;
    int rank;
};

static int by_host_and_rank(const void *left, const void *right)
{
    const struct resident *a = left, *b = right;
    return a->host != b->host ? by_key(left, right) : a->rank - b->rank;
}

/* In round k a leader tells the one 2^k places on. Without a list, every rank is one. */
static void plan_rounds(struct crew *crew, const struct resident *leaders)
{
    for (int64_t distance = 1; distance < crew->count; distance *= 2) {
        const int to = (int)((crew->own + distance) % crew->count),
                  from = (int)((crew->own - distance + crew->count) % crew->count);
        crew->rounds[crew->round_count++] =
            leaders ? (struct round){leaders[to].rank, leaders[from].rank}
                    : (struct round){to, from};
    }
}

void crew_release(struct crew *crew)
{
    free(crew->numbers);
    crew->numbers = NULL;
    crew->size = crew->count = crew->round_count = 0;
}

void crew_of_one(struct crew *crew, int rank, int ranks)
{
    crew_release(crew);
    crew->size = 1;
    crew->leader = crew->own = rank;
    crew->count = ranks;
    plan_rounds(crew, NULL);
}

static void find_leaders(struct resident *all, int ranks, int *leader_of)
{
    qsort(all, (size_t)ranks, sizeof *all, by_host_and_rank);
    for (int at = 0, first = 0; at < ranks; at++) {
        if (all[at].host != all[first].host || at - first == CREW_MOST)
            first = at;
        leader_of[all[at].rank] = all[first].rank;
    }
}

/* Turns each rank's leader into the number of its crew, and lists the leaders. */
static void number_crews(struct crew *crew, int ranks, struct resident *leaders)
{
    for (int rank = 0; rank < ranks; rank++) {
        const int leader = crew->numbers[rank];
        crew->size += leader == crew->leader;
        if (leader == rank)
            leaders[crew->count].rank = rank;
        crew->numbers[rank] = leader == rank ? crew->count++ : crew->numbers[leader];
    }
    crew->own = crew->numbers[crew->leader];
}

oriel_status_t crew_form(struct crew *crew, int rank, int ranks, const uint64_t *hosts,
                         size_t stride)
{
    crew_release(crew);
    crew->numbers = calloc((size_t)ranks, sizeof *crew->numbers);
    struct resident *all = crew->numbers ? calloc((size_t)ranks, sizeof *all) : NULL;
    if (!all)
        return OUT_OF_MEMORY("a table of ranks");
    for (int i = 0; i < ranks; i++)
        all[i] = (struct resident){hosts[(size_t)i * stride / sizeof *hosts], i};
    find_leaders(all, ranks, crew->numbers);
    crew->leader = crew->numbers[rank];
    number_crews(crew, ranks, all);
    if (crew->leader == rank)
        plan_rounds(crew, all);
    free(all);
    return ORIEL_OK;
}
