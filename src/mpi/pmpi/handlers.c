/* SPDX-License-Identifier: BSD-3-Clause */
/* Error handlers of windows. MPICH makes their handles; we count the references and call them. */
#include "pmpi.h"

#include <stdio.h>
#include <stdlib.h>

/* MPICH exports this for its bindings. The text then shows in MPI_Error_string. */
int MPIR_Err_create_code(int previous, int fatal, const char *function, int line, int class,
                         const char *generic, const char *format, ...);

typedef void cxx_caller_t(int kind, MPI_Win *win, int *code, MPI_Win_errhandler_function *function);
EXPORTED void MPII_Errhandler_set_cxx(MPI_Errhandler handle, cxx_caller_t *caller);
enum { CXX_WINDOW = 2 };

struct handler {
    atomic_int references;
    MPI_Win_errhandler_function *function;
    cxx_caller_t *cxx_caller;                 /* From the C++ binding of MPICH 4. */
    void (*with_state)(MPI_Win, int, void *); /* From the bindings of later versions. */
    void *state;
};

static struct handle_map handlers;

static struct handler *handler_of(MPI_Errhandler handle)
{
    return handle_find(&handlers, (handle_t)handle);
}

static bool is_fatal(MPI_Errhandler handle)
{
    return handle == MPI_ERRORS_ARE_FATAL || handle == MPI_ERRORS_ABORT;
}

int error_code(int error, const char *call)
{
    call += *call == 'P';
    return MPIR_Err_create_code(MPI_SUCCESS, 0, call, 0, error, "**other", "oriel: %s",
                                error_message());
}

static void call_handler(const struct window *w, int code)
{
    struct handler *handler = handler_of(w->handler);
    MPI_Win win = w->handle;
    if (is_fatal(w->handler)) {
        char text[MPI_MAX_ERROR_STRING] = "";
        int length, class = MPI_ERR_OTHER;
        if (!PMPI_Error_string(code, text, &length) && !PMPI_Error_class(code, &class))
            (void)fprintf(stderr, "Fatal error on a window: %s\n", text);
        (void)PMPI_Abort(MPI_COMM_WORLD, class);
    } else if (handler && handler->with_state) {
        handler->with_state(win, code, handler->state);
    } else if (handler && handler->cxx_caller) {
        handler->cxx_caller(CXX_WINDOW, &win, &code, handler->function);
    } else if (handler) {
        handler->function(&win, &code);
    }
}

int raise_on_window(const struct window *window, int error, const char *call)
{
    int code = error_code(error, call);
    call_handler(window, code);
    return code;
}

int raise_on_comm(MPI_Comm comm, int error, const char *call)
{
    int code = error_code(error, call);
    (void)PMPI_Comm_call_errhandler(comm == MPI_COMM_NULL ? MPI_COMM_WORLD : comm, code);
    return code;
}

int raise_no_window(const char *call)
{
    return raise_on_comm(MPI_COMM_NULL, refuse(MPI_ERR_WIN, "the handle is not a window"), call);
}

static int remember(int code, MPI_Errhandler *handle, struct handler model)
{
    if (code)
        return code;
    struct handler *handler = malloc(sizeof *handler);
    if (handler) {
        *handler = model;
        atomic_init(&handler->references, 1);
        if (handle_add(&handlers, (handle_t)*handle, handler) == handler)
            return MPI_SUCCESS;
    }
    free(handler);
    (void)HOST(PMPI_Errhandler_free)(handle);
    return raise_on_comm(MPI_COMM_NULL, out_of_memory(), "MPI_Win_create_errhandler");
}

ENTRY(Win_create_errhandler, MPI_Win_errhandler_function *function, MPI_Errhandler *handle)
{
    return remember(HOST(PMPI_Win_create_errhandler)(function, handle), handle,
                    (struct handler){.function = function});
}

#ifdef HAVE_MPIX_WIN_CREATE_ERRHANDLER_X
ENTRY_AS(MPIX, Win_create_errhandler_x, MPIX_Win_errhandler_function_x *function,
         MPIX_Destructor_function *destructor, void *state, MPI_Errhandler *handle)
{
    return remember(HOST(PMPIX_Win_create_errhandler_x)(function, destructor, state, handle),
                    handle, (struct handler){.with_state = function, .state = state});
}
#endif

void MPII_Errhandler_set_cxx(MPI_Errhandler handle, cxx_caller_t *caller)
{
    struct handler *handler = handler_of(handle);
    if (handler)
        handler->cxx_caller = caller;
    HOST(MPII_Errhandler_set_cxx)(handle, caller);
}

static MPI_Errhandler retain(MPI_Errhandler handle)
{
    struct handler *handler = handler_of(handle);
    if (handler)
        atomic_fetch_add_explicit(&handler->references, 1, memory_order_relaxed);
    return handle;
}

int handler_release(MPI_Errhandler handle)
{
    struct handler *handler = handler_of(handle);
    if (!handler || atomic_fetch_sub_explicit(&handler->references, 1, memory_order_acq_rel) > 1)
        return MPI_SUCCESS;
    handle_remove(&handlers, (handle_t)handle, handler);
    free(handler);
    return HOST(PMPI_Errhandler_free)(&handle);
}

ENTRY(Errhandler_free, MPI_Errhandler *handle)
{
    if (!handle || !handler_of(*handle))
        return HOST(PMPI_Errhandler_free)(handle);
    int code = handler_release(*handle);
    *handle = MPI_ERRHANDLER_NULL;
    return code;
}

static int set_handler(struct window *w, MPI_Errhandler handle)
{
    if (!is_fatal(handle) && handle != MPI_ERRORS_RETURN &&
        handle != MPIR_ERRORS_THROW_EXCEPTIONS && !handler_of(handle))
        return refuse(MPI_ERR_ARG, "the error handler was not made for windows");
    MPI_Errhandler old = w->handler;
    w->handler = retain(handle);
    return from_host(handler_release(old));
}

ENTRY(Win_set_errhandler, MPI_Win win, MPI_Errhandler handle)
{
    WITH_WINDOW(set_handler(w, handle));
}

ENTRY(Win_get_errhandler, MPI_Win win, MPI_Errhandler *handle)
{
    WITH_WINDOW(handle ? (*handle = retain(w->handler), MPI_SUCCESS) : required(handle));
}

ENTRY(Win_call_errhandler, MPI_Win win, int code)
{
    WITH_WINDOW((call_handler(w, code), MPI_SUCCESS));
}
