/* SPDX-License-Identifier: BSD-3-Clause */
#include "epochs.h"

#include <stdlib.h>

enum { SMALL_GROUP = 64 };

/* `ranks` has room for twice `count`. */
static int translate_ranks(MPI_Group group, int count, MPI_Group members, int *ranks)
{
    if (count == 0)
        return MPI_SUCCESS;
    int *own = ranks + count;
    for (int i = 0; i < count; i++)
        own[i] = i;
    int error = from_host(PMPI_Group_translate_ranks(group, count, own, members, ranks));
    for (int i = 0; !error && i < count; i++)
        if (ranks[i] == MPI_UNDEFINED)
            error = refuse(MPI_ERR_GROUP, "rank %d of the group is not in the window", i);
    return error;
}

int rma_on_group(oriel_status_t (*call)(const int *, size_t, unsigned, oriel_win_t),
                 MPI_Group group, int mode, MPI_Group members, oriel_win_t win)
{
    if (group == MPI_GROUP_NULL)
        return refuse(MPI_ERR_GROUP, "the group is MPI_GROUP_NULL");
    int count, small[2 * SMALL_GROUP], error = from_host(PMPI_Group_size(group, &count));
    if (error)
        return error;
    int *ranks = count <= SMALL_GROUP ? small : calloc(2 * (size_t)count, sizeof *ranks);
    if (!ranks)
        return out_of_memory();
    if (!(error = translate_ranks(group, count, members, ranks)))
        error = from_oriel(call(ranks, (size_t)count, assertions_of(mode), win));
    if (ranks != small)
        free(ranks);
    return error;
}
