/* SPDX-License-Identifier: BSD-3-Clause */
/* Oriel's requests that a request of the host is waiting for. */
#ifndef MPI_COMMON_REQUESTS_H
#define MPI_COMMON_REQUESTS_H

#include "errors.h"

#include <stdatomic.h>
#include <stdbool.h>

/* The first member of an adapter's request. */
struct pending {
    oriel_request_t request;
    struct pending *next;
    atomic_int owners; /* The program and the operation, which may end in either order. */
};

void requests_start(bool with_threads);
void requests_stop(void);

/* NULL if memory has run out. An adapter asks for the same `bytes` each time. */
struct pending *pending_make(size_t bytes, oriel_request_t request);
/* Ends one ownership. True for the last, which must then call pending_free(). */
bool pending_leave(struct pending *pending);
void pending_free(struct pending *pending);

void requests_watch(struct pending *pending);

/* Hands finished requests to host_complete(), looking at only a few others. Returns how many. */
int requests_poll(void);

/* Hands over every finished request. */
void requests_sweep(void);

#endif
