/* SPDX-License-Identifier: BSD-3-Clause */
/* Put, get and the accumulate calls. */
#include "mpi/common/operations.h"

#include "pmpi.h"

ALWAYS_INLINE const struct window *window_at_hand(MPI_Win win)
{
    void *w;
    return handle_at_hand(&windows, (handle_t)win, &w) ? w : NULL;
}

ALWAYS_INLINE int issue_with(struct call c, const struct window *w, MPI_Request *request)
{
    int error = required(request);
    if (error || (error = rma_call(c, w->native)))
        return error;
    *request = completed_request;
    return *c.request ? request_watch(*c.request, request) : MPI_SUCCESS;
}

#define OPERATION(name, kind, count_t)                                                             \
    static NOINLINE int name##_any(kind##_PARAMETERS(count_t), MPI_Win win)                        \
    {                                                                                              \
        WITH_WINDOW_IN("MPI_" #name, rma_call((struct call){kind##_MEMBERS}, w->native));          \
    }                                                                                              \
    ENTRY(name, kind##_PARAMETERS(count_t), MPI_Win win)                                           \
    {                                                                                              \
        const struct call c = {kind##_MEMBERS};                                                    \
        struct translation t;                                                                      \
        const struct window *w = window_at_hand(win);                                              \
        if (UNLIKELY(!w) || !translate_usual(&c, &t))                                              \
            return name##_any(kind##_ARGUMENTS, win);                                              \
        return finish(w, from_oriel(rma_issue(&c, &t, w->native)), __func__);                      \
    }

#define WITH_REQUEST(name, kind, count_t)                                                          \
    ENTRY(name, kind##_PARAMETERS(count_t), MPI_Win win, MPI_Request *request)                     \
    {                                                                                              \
        oriel_request_t native = NULL;                                                             \
        WITH_WINDOW(issue_with((struct call){kind##_MEMBERS, .request = &native}, w, request));    \
    }

#define IN_ALL_FORMS(name, request_name, kind)                                                     \
    OPERATION(name, kind, int)                                                                     \
    OPERATION(name##_c, kind, MPI_Count)                                                           \
    WITH_REQUEST(request_name, kind, int)                                                          \
    WITH_REQUEST(request_name##_c, kind, MPI_Count)

IN_ALL_FORMS(Put, Rput, PUT)
IN_ALL_FORMS(Get, Rget, GET)
IN_ALL_FORMS(Accumulate, Raccumulate, ACCUMULATE)
IN_ALL_FORMS(Get_accumulate, Rget_accumulate, GET_ACCUMULATE)
OPERATION(Fetch_and_op, FETCH_AND_OP, int)
OPERATION(Compare_and_swap, COMPARE_AND_SWAP, int)
