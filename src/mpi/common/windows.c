/* SPDX-License-Identifier: BSD-3-Clause */
#include "windows.h"

#include "runtime.h"

static int open_flavor(struct window_memory *memory, const oriel_info_t *info, oriel_team_t team,
                       oriel_win_t *win)
{
    size_t size = (size_t)memory->size, unit = (size_t)memory->disp_unit;
    oriel_status_t status;
    switch (memory->flavor) {
    case MPI_WIN_FLAVOR_CREATE:
        return from_oriel(oriel_win_create(memory->base, size, unit, info, team, win));
    case MPI_WIN_FLAVOR_ALLOCATE:
        return from_oriel(oriel_win_allocate(size, unit, info, team, &memory->base, win));
    case MPI_WIN_FLAVOR_SHARED:
        status = oriel_win_allocate_shared(size, unit, info, team, &memory->base, win);
        if (status == ORIEL_ERR_UNSUPPORTED)
            return refuse(MPI_ERR_RMA_SHARED, "%s", oriel_last_error());
        return from_oriel(status);
    default:
        return from_oriel(oriel_win_create_dynamic(info, team, win));
    }
}

int window_open(struct window_memory *memory, const oriel_info_t *info, MPI_Comm comm,
                oriel_win_t *win)
{
    oriel_team_t team;
    oriel_win_attr_t attr = {.struct_size = sizeof attr};
    int error;
    if ((error = runtime_team(comm, &team)) || (error = open_flavor(memory, info, team, win)) ||
        (error = from_oriel(oriel_win_query(*win, &attr))))
        return error;
    memory->model = attr.model == ORIEL_MODEL_SEPARATE ? MPI_WIN_SEPARATE : MPI_WIN_UNIFIED;
    return MPI_SUCCESS;
}

int window_shared_query(oriel_win_t win, int rank, size_t *size, size_t *disp_unit, void *baseptr)
{
    if (rank != MPI_PROC_NULL)
        return from_oriel(oriel_win_shared_query(win, rank, size, disp_unit, baseptr));
    /*
     * The null process stands for the lowest rank that has memory. Only in a shared window does a
     * size of 0 mean that a rank has none; elsewhere it may be out of reach.
     */
    oriel_win_attr_t attr = {.struct_size = sizeof attr};
    oriel_status_t status = oriel_win_query(win, &attr);
    const int ranks = attr.flavor == ORIEL_FLAVOR_SHARED ? attr.ranks : 1;
    *size = 0;
    for (rank = 0; !status && *size == 0 && rank < ranks; rank++)
        status = oriel_win_shared_query(win, rank, size, disp_unit, baseptr);
    return from_oriel(status);
}
