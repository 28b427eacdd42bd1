/* SPDX-License-Identifier: BSD-3-Clause */
/* What each adapter provides to the code that they share. */
#ifndef MPI_COMMON_HOST_H
#define MPI_COMMON_HOST_H

#include "errors.h"

#include <stdbool.h>

struct pending;

/* Makes the host's blocking calls serve Oriel. `comm` is that of the first window. */
int host_start(MPI_Comm comm);

/* Drives the host once, for a thread that waits in Oriel. */
void host_progress(void *context);

bool host_has_threads(void);

/* Completes the host's request; `error` is a class. */
void host_complete(struct pending *pending, int error);

#endif
