/* SPDX-License-Identifier: BSD-3-Clause */
/* Oriel as a one-sided component of Open MPI. */
#ifndef MPI_OSC_OSC_H
#define MPI_OSC_OSC_H

#include <ompi_config.h>

#include <ompi/mca/osc/osc.h>
#include <ompi/win/win.h>

#include "mpi/common/epochs.h"

#define NO_LOCKS "no_locks"

/* The group of the last post or start. It is retained, so that no other can take its address. */
struct known_group {
    ompi_group_t *group;
    struct group_ranks ranks;
};

struct module {
    ompi_osc_base_module_t calls;
    oriel_win_t native;
    struct known_group posted, started;
    int fortran_handle; /* Kept here after a refused free; otherwise 0. */
    bool no_locks;
    bool listening;        /* Subscribing is over, so callbacks come from MPI_Win_set_info. */
    bool collective;       /* It has a key on which the ranks must agree. */
    opal_info_t *changing; /* The argument of an MPI_Win_set_info in progress, */
    opal_info_entry_t end; /* and the entry that ends it meanwhile. */
    /* Subscribing costs more than the rest of a window, so its work outlives the window here. */
    opal_infosubscriber_t subscriber;
};

extern const ompi_osc_base_module_t module_calls;

ALWAYS_INLINE struct module *module_of(ompi_win_t *win)
{
    return (struct module *)win->w_osc_module;
}

ALWAYS_INLINE oriel_win_t native_of(ompi_win_t *win)
{
    return module_of(win)->native;
}

/* Open MPI passes on only the class, so this prints the cause if `handler` will end the job. */
COLD int explain(const ompi_errhandler_t *handler, int error);

ALWAYS_INLINE int finish(ompi_win_t *win, int error)
{
    return UNLIKELY(error) ? explain(win->error_handler, error) : MPI_SUCCESS;
}

void group_forget(struct known_group *known);

int module_free(ompi_win_t *win);

/* Makes MPI_Win_get_info and MPI_Win_set_info work on a new window. */
int info_subscribe(ompi_win_t *win);

/* Swaps the subscriptions and the info of a window with those that its module keeps. */
void info_trade(ompi_win_t *win);

int request_watch(oriel_request_t native, ompi_win_t *win, ompi_request_t **request);

#endif
