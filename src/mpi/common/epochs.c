/* SPDX-License-Identifier: BSD-3-Clause */
#include "epochs.h"

#include <stdlib.h>

int group_translate(MPI_Group group, MPI_Group members, struct group_ranks *into)
{
    if (group == MPI_GROUP_NULL)
        return refuse(MPI_ERR_GROUP, "the group is MPI_GROUP_NULL");
    int count = 0, error = from_host(PMPI_Group_size(group, &count));
    into->count = (size_t)count;
    if (error || count == 0)
        return error;
    if (into->count > into->capacity) {
        int *grown = realloc(into->ranks, 2 * into->count * sizeof *grown);
        if (!grown)
            return out_of_memory();
        into->ranks = grown;
        into->capacity = into->count;
    }
    int *own = into->ranks + count;
    for (int i = 0; i < count; i++)
        own[i] = i;
    error = from_host(PMPI_Group_translate_ranks(group, count, own, members, into->ranks));
    for (int i = 0; !error && i < count; i++)
        if (into->ranks[i] == MPI_UNDEFINED)
            error = refuse(MPI_ERR_GROUP, "rank %d of the group is not in the window", i);
    return error;
}
