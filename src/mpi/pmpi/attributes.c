/* SPDX-License-Identifier: BSD-3-Clause */
/* A window's name and attributes, which MPICH keeps on the datatype behind its handle. */
#include "pmpi.h"

#include <stdint.h>

/* MPICH's Fortran bindings use these instead of the C calls. `kind` is the form of the value. */
enum { C_POINTER = 0 };
int MPII_Type_set_attr(MPI_Datatype type, int key, void *value, int kind);
int MPII_Type_get_attr(MPI_Datatype type, int key, void *value, int *flag, int kind);
EXPORTED int MPII_Win_set_attr(MPI_Win win, int key, void *value, int kind);
EXPORTED int MPII_Win_get_attr(MPI_Win win, int key, void *value, int *flag, int kind);

/* In Fortran each predefined key is one more than in C. */
static bool is_predefined(int key)
{
    return key >= MPI_WIN_BASE && key <= MPI_WIN_MODEL + 1;
}

/* MPICH would raise these on its own handler for datatypes, not on the window's. */
static int check_key(int key)
{
    if (key == MPI_KEYVAL_INVALID || is_predefined(key))
        return refuse(MPI_ERR_KEYVAL, "the key is invalid or predefined");
    return MPI_SUCCESS;
}

/* C gets the address of a number, and Fortran the number. */
static void get_predefined(struct window *w, int key, void *value)
{
    const struct {
        void *c;
        intptr_t fortran;
    } values[] = {
        {w->memory.base, (intptr_t)w->memory.base}, {&w->memory.size, w->memory.size},
        {&w->disp_unit, w->memory.disp_unit},       {&w->memory.flavor, w->memory.flavor},
        {&w->memory.model, w->memory.model},
    };
    int offset = key - MPI_WIN_BASE;
    if (offset % 2)
        *(intptr_t *)value = values[offset / 2].fortran;
    else
        *(void **)value = values[offset / 2].c;
}

static int get(struct window *w, int key, void *value, int *flag, int kind)
{
    if (!value || !flag)
        return required(NULL);
    if (is_predefined(key)) {
        get_predefined(w, key, value);
        *flag = 1;
        return MPI_SUCCESS;
    }
    int error = check_key(key);
    return error ? error : from_host(MPII_Type_get_attr(w->handle, key, value, flag, kind));
}

int MPII_Win_get_attr(MPI_Win win, int key, void *value, int *flag, int kind)
{
    WITH_WINDOW(get(w, key, value, flag, kind));
}

ENTRY(Win_get_attr, MPI_Win win, int key, void *value, int *flag)
{
    WITH_WINDOW(get(w, key, value, flag, C_POINTER));
}

static int set(MPI_Win win, int key, void *value, int kind)
{
    int error = check_key(key);
    return error ? error : from_host(MPII_Type_set_attr(win, key, value, kind));
}

int MPII_Win_set_attr(MPI_Win win, int key, void *value, int kind)
{
    WITH_WINDOW(set(win, key, value, kind));
}

ENTRY(Win_set_attr, MPI_Win win, int key, void *value)
{
    WITH_WINDOW(set(win, key, value, C_POINTER));
}

ENTRY(Win_delete_attr, MPI_Win win, int key)
{
    WITH_WINDOW(check_key(key) ? MPI_ERR_KEYVAL : from_host(PMPI_Type_delete_attr(win, key)));
}

ENTRY(Win_create_keyval, MPI_Win_copy_attr_function *copy, MPI_Win_delete_attr_function *delete,
      int *key, void *state)
{
    return PMPI_Type_create_keyval(copy, delete, key, state);
}

ENTRY(Win_free_keyval, int *key)
{
    return PMPI_Type_free_keyval(key);
}

ENTRY(Win_set_name, MPI_Win win, const char *name)
{
    WITH_WINDOW(from_host(PMPI_Type_set_name(win, name)));
}

ENTRY(Win_get_name, MPI_Win win, char *name, int *length)
{
    if (win == MPI_WIN_NULL)
        return HOST(PMPI_Win_get_name)(win, name, length);
    WITH_WINDOW(from_host(PMPI_Type_get_name(win, name, length)));
}
