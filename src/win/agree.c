/* SPDX-License-Identifier: BSD-3-Clause */
#include "win/team.h"

#include <stdio.h>

struct complaint complaint_of(oriel_status_t status)
{
    struct complaint complaint = {.vote = {status}};
    if (status != ORIEL_OK)
        (void)snprintf(complaint.cause, sizeof complaint.cause, "%s", oriel_last_error());
    return complaint;
}

oriel_status_t complaint_report(const struct complaint *complaint, int rank)
{
    return FAIL(complaint->vote.status, "rank %d: %.*s", rank, (int)sizeof complaint->cause,
                complaint->cause);
}

oriel_status_t agree_by(gather_fn *gather, void *group, int ranks, oriel_status_t status,
                        struct vote *mine, size_t bytes, void *rows)
{
    /* Taken first, since the host's progress may overwrite this thread's message. */
    const struct complaint complaint = complaint_of(status);
    char *all = malloc_vital((size_t)ranks * MAX(bytes, sizeof complaint));
    if (!all)
        return OUT_OF_MEMORY("a collective call");
    mine->status = status;
    status = gather(group, mine, all, bytes);
    for (int rank = 0; rank < ranks && status == ORIEL_OK; rank++) {
        struct vote vote;
        memcpy(&vote, all + (size_t)rank * bytes, sizeof vote);
        if (vote.status == ORIEL_OK)
            continue;
        status = gather(group, &complaint, all, sizeof complaint);
        if (status == ORIEL_OK)
            status = complaint_report((const struct complaint *)(void *)all + rank, rank);
    }
    if (status == ORIEL_OK && rows)
        memcpy(rows, &all, sizeof all);
    else
        free(all);
    return status;
}

static oriel_status_t gather_on_port(void *port, const void *mine, void *all, size_t bytes)
{
    return port_allgather(port, mine, all, bytes);
}

oriel_status_t agree(struct port *port, oriel_status_t status, struct vote *mine, size_t bytes,
                     void *rows)
{
    const uint32_t before = port->collectives;
    status = agree_by(gather_on_port, port, port->roster->size, status, mine, bytes, rows);
    return port->collectives == before ? port_desert(port) : status;
}
