/* SPDX-License-Identifier: BSD-3-Clause */
/* Teams, and how their ranks agree that a step of a collective call has worked. */
#ifndef ORIEL_WIN_TEAM_H
#define ORIEL_WIN_TEAM_H

#include "net/port.h"

struct oriel_team {
    struct port port;
    struct list link;
};

oriel_status_t team_open_world(void);
void teams_release(void);

static inline oriel_status_t rank_check(int rank, int ranks)
{
    if (UNLIKELY((unsigned)rank >= (unsigned)ranks))
        return FAIL(ORIEL_ERR_RANK, "rank %d is not among the ranks 0 to %d", rank, ranks - 1);
    return ORIEL_OK;
}

/* Each rank's row in an agreement begins with this. */
struct vote {
    uint64_t status;
};

/* A row that says why a rank has failed. */
struct complaint {
    struct vote vote;
    char cause[MESSAGE_BYTES - 64];
};

struct complaint complaint_of(oriel_status_t status);
oriel_status_t complaint_report(const struct complaint *complaint, int rank);

typedef oriel_status_t gather_fn(void *group, const void *mine, void *all, size_t bytes);

/*
 * Gathers a row of `bytes` from each rank, with `status` as its vote. If any rank has failed, all
 * return its status and cause. Otherwise `*rows` is set, unless `rows` is NULL; the caller frees
 * it.
 */
oriel_status_t agree_by(gather_fn *gather, void *group, int ranks, oriel_status_t status,
                        struct vote *mine, size_t bytes, void *rows);
oriel_status_t agree(struct port *port, oriel_status_t status, struct vote *mine, size_t bytes,
                     void *rows);

static inline oriel_status_t agree_on(struct port *port, oriel_status_t status)
{
    return agree(port, status, &(struct vote){0}, sizeof(struct vote), NULL);
}

#endif
