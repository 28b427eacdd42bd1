/* SPDX-License-Identifier: BSD-3-Clause */
/* Oriel's requests that a request of the host is waiting for. */
#ifndef MPI_COMMON_REQUESTS_H
#define MPI_COMMON_REQUESTS_H

#include "errors.h"

#include <stdbool.h>

struct pending {
    oriel_request_t request;
    struct pending *next;
};

void requests_watch(struct pending *pending);

/* Hands finished requests to host_complete(), looking at only a few others. Returns how many. */
int requests_poll(void);

/* Hands over every finished request. */
void requests_sweep(void);

#endif
