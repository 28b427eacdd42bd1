/* SPDX-License-Identifier: BSD-3-Clause */
/* Info objects, in both directions. */
#ifndef MPI_COMMON_INFO_H
#define MPI_COMMON_INFO_H

#include "errors.h"

/* Copies all pairs but that of `except`, which may be NULL. The caller frees the list. */
int info_read(MPI_Info info, const char *except, oriel_info_t **list);

/* Collective. */
int info_apply(MPI_Info info, const char *except, oriel_win_t win);

typedef int info_visitor_t(const char *key, const char *value, void *context);

/* Visits what MPI_Win_get_info shows, until the visitor returns an error class. */
int info_visit(oriel_win_t win, info_visitor_t *visit, void *context);

#endif
