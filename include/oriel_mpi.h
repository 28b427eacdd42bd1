/* SPDX-License-Identifier: BSD-3-Clause */
/**
 * @file oriel_mpi.h
 * @brief Oriel's own calls on the windows of an MPI program that runs on one of its adapters.
 *
 * A program that includes this header links with `-loriel`, whichever MPI it uses.
 */
#ifndef ORIEL_MPI_H
#define ORIEL_MPI_H

#include <mpi.h>
#include <oriel.h>
#include <stdio.h>

/** The key under which `MPI_Win_get_info` shows the native handle, as printf's `%p` writes it. */
#define ORIEL_MPI_HANDLE_KEY "oriel_native_handle"
/** Room for that key's value. */
#define ORIEL_MPI_HANDLE_LENGTH 32

/**
 * Gives the native handle of an MPI window, for flush requests, marks and counters. Local. The two
 * handles share their epochs, and ranks are those of the window's group. Free the window, and
 * change its info, only through MPI. Gives #ORIEL_ERR_UNSUPPORTED if the window does not run on
 * Oriel.
 */
static inline oriel_status_t oriel_win_from_mpi(MPI_Win mpi_win, oriel_win_t *win)
{
    char text[ORIEL_MPI_HANDLE_LENGTH];
    void *handle;
    MPI_Info info;
    int found = 0;
    if (!win || mpi_win == MPI_WIN_NULL || MPI_Win_get_info(mpi_win, &info) != MPI_SUCCESS)
        return ORIEL_ERR_ARG;
    int failed = MPI_Info_get(info, ORIEL_MPI_HANDLE_KEY, sizeof text - 1, text, &found);
    if (MPI_Info_free(&info) != MPI_SUCCESS || failed)
        return ORIEL_ERR_ARG;
    if (!found || sscanf(text, "%p", &handle) != 1)
        return ORIEL_ERR_UNSUPPORTED;
    *win = (oriel_win_t)handle;
    return ORIEL_OK;
}

#endif
