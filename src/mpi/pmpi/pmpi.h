/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Oriel as a profiling library for MPICH. It defines every call that takes a window, so MPICH never
 * sees one; and under both names, because `use mpi_f08` reaches many of them as PMPI_*.
 *
 * MPICH's handles are all integers, and a window's handle is that of an empty datatype. MPICH so
 * keeps a window's name and attributes, for every language, and gives callbacks the right handle.
 * A real window would do that too, but takes one of MPICH's 2,048 communicator contexts.
 */
#ifndef MPI_PMPI_PMPI_H
#define MPI_PMPI_PMPI_H

#include "mpi/common/epochs.h"
#include "mpi/common/handles.h"
#include "mpi/common/windows.h"

#include <dlfcn.h>
#include <stdbool.h>

#define ENTRY_AS(prefix, name, ...)                                                                \
    EXPORTED int prefix##_##name(__VA_ARGS__) __attribute__((alias("P" #prefix "_" #name)));       \
    EXPORTED int P##prefix##_##name(__VA_ARGS__)
#define ENTRY(name, ...) ENTRY_AS(MPI, name, __VA_ARGS__)

/* MPICH's own version of the entry point that uses this. */
#define HOST(function)                                                                             \
    __extension__({                                                                                \
        static void *_Atomic found;                                                                \
        (__typeof__(function) *)host_symbol(#function, &found);                                    \
    })

/* Relaxed: every thread finds the same address. */
ALWAYS_INLINE void *host_symbol(const char *name, void *_Atomic *found)
{
    void *symbol = atomic_load_explicit(found, memory_order_relaxed);
    if (UNLIKELY(!symbol))
        atomic_store_explicit(found, symbol = dlsym(RTLD_NEXT, name), memory_order_relaxed);
    return symbol;
}

/* The group of the last post or start. Its handle stands for it until the program frees a group. */
struct known_group {
    MPI_Group handle;
    uint64_t era; /* 0 if there is none. */
    struct group_ranks ranks;
};

struct window {
    oriel_win_t native;
    MPI_Win handle;
    MPI_Group group;
    struct known_group posted, started;
    MPI_Errhandler handler;
    struct window_memory memory;
    int disp_unit; /* Its attribute points to an `int`. */
};

#pragma GCC visibility push(hidden)
extern struct handle_map windows;
#pragma GCC visibility pop

/* These call the error handler, and return the error code for the program. */
COLD int raise_on_window(const struct window *window, int error, const char *call);
COLD int raise_on_comm(MPI_Comm comm, int error, const char *call);
COLD int raise_no_window(const char *call);

/* Makes a code that carries error_message(). */
COLD int error_code(int error, const char *call);

ALWAYS_INLINE int finish(const struct window *window, int error, const char *call)
{
    return UNLIKELY(error) ? raise_on_window(window, error, call) : MPI_SUCCESS;
}

/* The body of an entry point that takes `win`. In `error`, `w` is its window. */
#define WITH_WINDOW(error) WITH_WINDOW_IN(__func__, error)
#define WITH_WINDOW_IN(call, error)                                                                \
    struct window *w = handle_find(&windows, (handle_t)win);                                       \
    return UNLIKELY(!w) ? raise_no_window(call) : finish(w, (error), call)

static inline int required(const void *pointer)
{
    return pointer ? MPI_SUCCESS : (refuse(MPI_ERR_ARG, "an output argument is NULL"), MPI_ERR_ARG);
}

/* Drops a reference to a window's error handler. */
int handler_release(MPI_Errhandler handler);

/* A request that is always complete, and can be given out any number of times. */
#pragma GCC visibility push(hidden)
extern MPI_Request completed_request;
#pragma GCC visibility pop

int request_find_completed(MPI_Comm comm);
int request_make_endless(MPI_Request *request);
int request_watch(oriel_request_t native, MPI_Request *request);

/* Serves Oriel once, from one of MPICH's waiting loops. */
void serve(void);

#endif
