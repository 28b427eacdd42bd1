/* SPDX-License-Identifier: BSD-3-Clause */
#include "win/crew.h"

struct resident {
    uint64_t host;
    int rank;
};

static int by_rank(const void *left, const void *right)
{
    return ((const struct resident *)left)->rank - ((const struct resident *)right)->rank;
}

static int by_host(const void *left, const void *right)
{
    const int order = by_key(left, right);
    return order ? order : by_rank(left, right);
}

/* In round k a leader tells the one 2^k places on. Without a list, every rank is one. */
static void plan_rounds(struct crew *crew, const struct resident *leaders, int count, int own)
{
    for (int64_t distance = 1; distance < count; distance *= 2) {
        const int to = (int)((own + distance) % count),
                  from = (int)((own - distance + count) % count);
        crew->rounds[crew->round_count++] =
            leaders ? (struct round){leaders[to].rank, leaders[from].rank}
                    : (struct round){to, from};
    }
}

void crew_of_one(struct crew *crew, int rank, int ranks)
{
    *crew = (struct crew){.members = {rank}, .size = 1};
    plan_rounds(crew, NULL, ranks, rank);
}

static int crew_size_at(const struct resident *first, int left)
{
    int size = 1;
    while (size < MIN(left, CREW_MOST) && first[size].host == first->host)
        size++;
    return size;
}

static void join_if_member(struct crew *crew, int rank, const struct resident *first, int size)
{
    const struct resident *self =
        bsearch(&(struct resident){.rank = rank}, first, (size_t)size, sizeof *first, by_rank);
    if (!self)
        return;
    *crew = (struct crew){.size = size, .seat = (int)(self - first)};
    for (int seat = 0; seat < size; seat++)
        crew->members[seat] = first[seat].rank;
}

oriel_status_t crew_form(struct crew *crew, int rank, int ranks, const uint64_t *hosts,
                         size_t stride)
{
    struct resident *all = malloc((size_t)ranks * sizeof *all);
    if (!all)
        return OUT_OF_MEMORY("a table of ranks");
    for (int i = 0; i < ranks; i++)
        all[i] = (struct resident){hosts[(size_t)i * stride / sizeof *hosts], i};
    qsort(all, (size_t)ranks, sizeof *all, by_host);
    int leaders = 0, own = 0; /* the leaders move to the front */
    for (int at = 0, size = 0; at < ranks; at += size) {
        size = crew_size_at(all + at, ranks - at);
        join_if_member(crew, rank, all + at, size);
        own += all[at].rank < rank;
        all[leaders++] = all[at];
    }
    /* In the order of ranks, a neighbour's operations are the most likely to ride on a round. */
    qsort(all, (size_t)leaders, sizeof *all, by_rank);
    if (crew->seat == 0)
        plan_rounds(crew, all, leaders, own);
    free(all);
    return ORIEL_OK;
}
