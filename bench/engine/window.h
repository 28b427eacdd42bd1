/* SPDX-License-Identifier: BSD-3-Clause */
/* Windows of every flavor, behind one call. */
#ifndef BENCH_WINDOW_H
#define BENCH_WINDOW_H

#include "engine/job.h"

enum { FLAVOR_ALLOCATE, FLAVOR_CREATE, FLAVOR_DYNAMIC, FLAVOR_SHARED };
const char *flavor_name(size_t index);

/* Displacements are in bytes. */
typedef struct window {
    oriel_win_t win;
    size_t flavor;
    char *memory;
    ptrdiff_t *bases; /* By rank; only a dynamic window has them. */
} window_t;

/* Collective. The memory is not cleared, and only window_open() attaches that of a dynamic one. */
window_t window_make(size_t flavor, size_t bytes, const oriel_info_t *info, oriel_team_t team);
window_t window_open(size_t flavor, size_t bytes, const oriel_info_t *info, oriel_team_t team);
void window_close(window_t *window);

/* Returns the displacement of the start of that rank's memory. */
static inline ptrdiff_t window_base(const window_t *window, int rank)
{
    return window->bases ? window->bases[rank] : 0;
}

/* Return the path of a put or get of contiguous `bytes`, and that of an accumulate. */
oriel_path_t window_path(const window_t *window, int target, size_t bytes);
oriel_path_t window_atomic_path(const window_t *window, int target);

const char *path_name(oriel_path_t path);
oriel_peer_attr_t peer_of(oriel_team_t team, int rank);

#endif
