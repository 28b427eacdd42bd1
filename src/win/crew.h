/* SPDX-License-Identifier: BSD-3-Clause */
/* Whom a rank meets in a window's fences: see rma/fence.c. */
#ifndef ORIEL_WIN_CREW_H
#define ORIEL_WIN_CREW_H

#include "path/control.h"

enum { CREW_MOST = 32, ROUNDS_MOST = 31 };

/* Ranks of one host. The lowest is their leader. */
struct crew {
    int size, leader;
    struct control *control; /* the leader's */
    int count;               /* of crews */

    /* The rest is for a leader. Crews are numbered in the order of their leaders. */
    int own;
    int *numbers; /* of each rank's crew; NULL where each rank is one */
    int round_count;
    struct round {
        int to, from;
    } rounds[ROUNDS_MOST];
};

/* `hosts` points to rank 0's, and the next lies `stride` bytes on. Leaves `control` unset. */
oriel_status_t crew_form(struct crew *crew, int rank, int ranks, const uint64_t *hosts,
                         size_t stride);
/* For a window in which each rank is a crew by itself. */
void crew_of_one(struct crew *crew, int rank, int ranks);
/* A crew starts as all zero; the two above release what it had. */
void crew_release(struct crew *crew);

static inline bool crew_has_partner(const struct crew *crew, int rank)
{
    for (int round = 0; round < crew->round_count; round++)
        if (crew->rounds[round].to == rank)
            return true;
    return false;
}

/* Whether the way from this leader to a rank's crew takes that round. */
static inline bool crew_passes_on(const struct crew *crew, int rank, int round)
{
    const int ahead = (crew->numbers ? crew->numbers[rank] : rank) - crew->own;
    return (ahead < 0 ? ahead + crew->count : ahead) >> round & 1;
}

#endif
