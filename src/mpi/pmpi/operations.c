/* SPDX-License-Identifier: BSD-3-Clause */
/* Put, get and the accumulate calls. */
#include "mpi/common/operations.h"

#include "pmpi.h"

ALWAYS_INLINE int hand_over(int error, oriel_request_t native, MPI_Request *request)
{
    if (error)
        return error;
    *request = completed_request;
    return native ? request_watch(native, request) : MPI_SUCCESS;
}

#define OPERATION(name, kind, count_t)                                                             \
    ENTRY(name, kind##_PARAMETERS(count_t), MPI_Win win)                                           \
    {                                                                                              \
        WITH_WINDOW(RMA_CALL(w->native, kind##_MEMBERS));                                          \
    }

#define WITH_REQUEST(name, kind, count_t)                                                          \
    ENTRY(name, kind##_PARAMETERS(count_t), MPI_Win win, MPI_Request *request)                     \
    {                                                                                              \
        oriel_request_t native = NULL;                                                             \
        int error = required(request);                                                             \
        WITH_WINDOW(error ? error                                                                  \
                          : (error = RMA_CALL(w->native, kind##_MEMBERS, .request = &native),      \
                             hand_over(error, native, request)));                                  \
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
