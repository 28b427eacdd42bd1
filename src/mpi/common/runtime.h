/* SPDX-License-Identifier: BSD-3-Clause */
/* Oriel starts with the first window, and a communicator gets its team with its first window. */
#ifndef MPI_COMMON_RUNTIME_H
#define MPI_COMMON_RUNTIME_H

#include "errors.h"

#include <stdbool.h>

/* Collective. The team belongs to the communicator. */
int runtime_team(MPI_Comm comm, oriel_team_t *team);

bool runtime_is_running(void);

/* Ends Oriel if it runs. Every process of the job must have entered MPI_Finalize. */
int runtime_stop(void);

#endif
