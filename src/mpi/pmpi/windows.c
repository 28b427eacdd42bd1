/* SPDX-License-Identifier: BSD-3-Clause */
/* Making and freeing windows, and the calls on their memory and info. */
#include "mpi/common/info.h"
#include "pmpi.h"

#include <limits.h>
#include <stdlib.h>

struct handle_map windows;

/* The program's delete callbacks run first, and may read the window's attributes. */
static int destroy(struct window *w)
{
    MPI_Win handle = w->handle;
    const int deleted = PMPI_Type_free(&handle);
    handle_remove(&windows, (handle_t)w->handle, w);
    const int code = w->group == MPI_GROUP_NULL ? MPI_SUCCESS : PMPI_Group_free(&w->group);
    const int released = handler_release(w->handler);
    free(w->posted.ranks.ranks);
    free(w->started.ranks.ranks);
    free(w);
    return deleted ? deleted : code ? code : released;
}

static int enlist(struct window *w)
{
    const handle_t handle = (handle_t)w->handle;
    /* Another thread may still be destroying the window that had this handle. */
    for (void *known; (known = handle_add(&windows, handle, w)) != w;) {
        if (!known)
            return out_of_memory();
        handle_remove(&windows, handle, known);
    }
    return MPI_SUCCESS;
}

static int new_window(MPI_Comm comm, struct window **window)
{
    struct window *w = *window = malloc(sizeof *w);
    if (!w)
        return out_of_memory();
    *w = (struct window){.group = MPI_GROUP_NULL, .handler = MPI_ERRORS_ARE_FATAL};
    int error = from_host(PMPI_Type_contiguous(0, MPI_BYTE, &w->handle));
    if (error)
        free(w);
    else if ((error = from_host(PMPI_Comm_group(comm, &w->group))) || (error = enlist(w)))
        (void)destroy(w);
    return error;
}

static int check_arguments(const struct window_memory *memory, MPI_Comm comm)
{
    int inter = 0, error;
    if (comm != MPI_COMM_NULL && (error = from_host(PMPI_Comm_test_inter(comm, &inter))))
        return error;
    if (comm == MPI_COMM_NULL || inter)
        return refuse(MPI_ERR_COMM, "a window needs an intra-communicator");
    if (memory->size < 0)
        return refuse(MPI_ERR_SIZE, "the size is %ld; it may not be negative", memory->size);
    if (memory->disp_unit <= 0)
        return refuse(MPI_ERR_DISP, "the displacement unit is %ld; it must be positive",
                      memory->disp_unit);
    return MPI_SUCCESS;
}

static int open_window(struct window *w, MPI_Info info, MPI_Comm comm)
{
    oriel_info_t *list;
    int error = info_read(info, NULL, &list);
    if (!error)
        error = window_open(&w->memory, list, comm, &w->native);
    free(list);
    return error;
}

/* `baseptr` is for the flavors that allocate. */
static int make_window(struct window_memory memory, MPI_Info info, MPI_Comm comm, void *baseptr,
                       MPI_Win *win, const char *call)
{
    bool allocates =
        memory.flavor == MPI_WIN_FLAVOR_ALLOCATE || memory.flavor == MPI_WIN_FLAVOR_SHARED;
    struct window *w = NULL;
    int error;
    if (win)
        *win = MPI_WIN_NULL;
    if ((error = required(win)) || (error = check_arguments(&memory, comm)) ||
        (allocates && (error = required(baseptr))) || (error = new_window(comm, &w)))
        return raise_on_comm(comm, error, call);
    w->memory = memory;
    w->disp_unit = memory.disp_unit <= INT_MAX ? (int)memory.disp_unit : MPI_UNDEFINED;
    if ((error = open_window(w, info, comm))) {
        (void)destroy(w);
        return raise_on_comm(comm, error, call);
    }
    if (allocates)
        *(void **)baseptr = w->memory.base;
    *win = w->handle;
    return MPI_SUCCESS;
}

#define MEMORY(base, flavor) ((struct window_memory){base, size, disp_unit, flavor, 0})

#define ALLOCATING(name, flavor, unit_t)                                                           \
    ENTRY(name, MPI_Aint size, unit_t disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr,      \
          MPI_Win *win)                                                                            \
    {                                                                                              \
        return make_window(MEMORY(NULL, flavor), info, comm, baseptr, win, __func__);              \
    }

#define CREATING(name, unit_t)                                                                     \
    ENTRY(name, void *base, MPI_Aint size, unit_t disp_unit, MPI_Info info, MPI_Comm comm,         \
          MPI_Win *win)                                                                            \
    {                                                                                              \
        return make_window(MEMORY(base, MPI_WIN_FLAVOR_CREATE), info, comm, NULL, win, __func__);  \
    }

ALLOCATING(Win_allocate, MPI_WIN_FLAVOR_ALLOCATE, int)
ALLOCATING(Win_allocate_c, MPI_WIN_FLAVOR_ALLOCATE, MPI_Aint)
ALLOCATING(Win_allocate_shared, MPI_WIN_FLAVOR_SHARED, int)
ALLOCATING(Win_allocate_shared_c, MPI_WIN_FLAVOR_SHARED, MPI_Aint)
CREATING(Win_create, int)
CREATING(Win_create_c, MPI_Aint)

ENTRY(Win_create_dynamic, MPI_Info info, MPI_Comm comm, MPI_Win *win)
{
    struct window_memory memory = {MPI_BOTTOM, 0, 1, MPI_WIN_FLAVOR_DYNAMIC, 0};
    return make_window(memory, info, comm, NULL, win, __func__);
}

ENTRY(Win_free, MPI_Win *win)
{
    struct window *w = win ? handle_find(&windows, (handle_t)*win) : NULL;
    if (!w)
        return raise_no_window(__func__);
    int code = finish(w, from_oriel(oriel_win_free(&w->native)), __func__);
    if (w->native)
        return code;
    *win = MPI_WIN_NULL;
    int freed = destroy(w);
    return code ? code : freed;
}

ENTRY(Win_attach, MPI_Win win, void *base, MPI_Aint size)
{
    WITH_WINDOW(size < 0 ? refuse(MPI_ERR_SIZE, "the size is %ld; it may not be negative", size)
                         : from_oriel(oriel_win_attach(w->native, base, (size_t)size)));
}

ENTRY(Win_detach, MPI_Win win, const void *base)
{
    WITH_WINDOW(from_oriel(oriel_win_detach(w->native, base)));
}

static int shared_query(struct window *w, int rank, MPI_Aint *size, MPI_Aint *unit, void *baseptr)
{
    int error = required(size && unit ? baseptr : NULL);
    return error ? error
                 : window_shared_query(w->native, rank, (size_t *)size, (size_t *)unit, baseptr);
}

static int shared_query_int(struct window *w, int rank, MPI_Aint *size, int *unit, void *baseptr)
{
    MPI_Aint wide = 0;
    int error = required(unit);
    if (!error && !(error = shared_query(w, rank, size, &wide, baseptr)))
        *unit = wide <= INT_MAX ? (int)wide : MPI_UNDEFINED;
    return error;
}

ENTRY(Win_shared_query, MPI_Win win, int rank, MPI_Aint *size, int *disp_unit, void *baseptr)
{
    WITH_WINDOW(shared_query_int(w, rank, size, disp_unit, baseptr));
}

ENTRY(Win_shared_query_c, MPI_Win win, int rank, MPI_Aint *size, MPI_Aint *disp_unit, void *baseptr)
{
    WITH_WINDOW(shared_query(w, rank, size, disp_unit, baseptr));
}

ENTRY(Win_set_info, MPI_Win win, MPI_Info info)
{
    WITH_WINDOW(info_apply(info, NULL, w->native));
}

static int add_pair(const char *key, const char *value, void *info)
{
    return from_host(PMPI_Info_set(*(MPI_Info *)info, key, value));
}

static int get_info(const struct window *w, MPI_Info *info)
{
    int error = required(info);
    if (error || (error = from_host(PMPI_Info_create(info))))
        return error;
    if ((error = info_visit(w->native, add_pair, info)))
        (void)PMPI_Info_free(info);
    return error;
}

ENTRY(Win_get_info, MPI_Win win, MPI_Info *info)
{
    WITH_WINDOW(get_info(w, info));
}

ENTRY(Win_get_group, MPI_Win win, MPI_Group *group)
{
    WITH_WINDOW(from_host(PMPI_Group_union(w->group, MPI_GROUP_EMPTY, group)));
}
