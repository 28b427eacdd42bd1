/* SPDX-License-Identifier: BSD-3-Clause */
/* Whom a rank meets in a window's fences: see rma/fence.c. */
#ifndef ORIEL_WIN_CREW_H
#define ORIEL_WIN_CREW_H

#include "path/control.h"

enum { ROUNDS_MOST = 31 };

/* Ranks of one host, in order. The first is their leader. */
struct crew {
    int members[CREW_MOST];
    int size, seat;      /* this rank's index among them */
    struct tally *tally; /* the leader's; NULL only if the size is 1 */
    struct round {
        int to, from;
    } rounds[ROUNDS_MOST]; /* among the leaders, if this rank is one */
    int round_count;
};

/* `hosts` points to rank 0's, and the next lies `stride` bytes on. Leaves the tally unset. */
oriel_status_t crew_form(struct crew *crew, int rank, int ranks, const uint64_t *hosts,
                         size_t stride);
/* For a window in which each rank is a crew by itself. */
void crew_of_one(struct crew *crew, int rank, int ranks);

#endif
