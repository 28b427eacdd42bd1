/* SPDX-License-Identifier: BSD-3-Clause */
/* Making windows, and asking about their memory. */
#ifndef MPI_COMMON_WINDOWS_H
#define MPI_COMMON_WINDOWS_H

#include "errors.h"

/* What MPI's predefined window attributes show. The caller gives all that it knows. */
struct window_memory {
    void *base;
    MPI_Aint size, disp_unit;
    int flavor, model;
};

/* Collective. Fills in the model and, if the window allocates, the base. */
int window_open(struct window_memory *memory, const oriel_info_t *info, MPI_Comm comm,
                oriel_win_t *win);

int window_shared_query(oriel_win_t win, int rank, size_t *size, size_t *disp_unit, void *baseptr);

#endif
