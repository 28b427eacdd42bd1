/* SPDX-License-Identifier: BSD-3-Clause */
#include "errors.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char message[MPI_MAX_ERROR_STRING];

static const int classes[] = {
    [ORIEL_ERR_ARG] = MPI_ERR_ARG,
    [ORIEL_ERR_RANK] = MPI_ERR_RANK,
    [ORIEL_ERR_RANGE] = MPI_ERR_RMA_RANGE,
    [ORIEL_ERR_COUNT] = MPI_ERR_COUNT,
    [ORIEL_ERR_TYPE] = MPI_ERR_TYPE,
    [ORIEL_ERR_OP] = MPI_ERR_OP,
    [ORIEL_ERR_EPOCH] = MPI_ERR_RMA_SYNC,
    [ORIEL_ERR_ASSERT] = MPI_ERR_ASSERT,
    [ORIEL_ERR_LOCK_TYPE] = MPI_ERR_LOCKTYPE,
    [ORIEL_ERR_FLAVOR] = MPI_ERR_RMA_FLAVOR,
    [ORIEL_ERR_ATTACH] = MPI_ERR_RMA_ATTACH,
    [ORIEL_ERR_INFO] = MPI_ERR_INFO,
    [ORIEL_ERR_NO_MEMORY] = MPI_ERR_NO_MEM,
    [ORIEL_ERR_UNSUPPORTED] = MPI_ERR_UNSUPPORTED_OPERATION,
#ifdef MPI_ERR_PROC_ABORTED
    [ORIEL_ERR_PEER_FAILED] = MPI_ERR_PROC_ABORTED,
#endif
};

int refuse(int class, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): wrongly so in a file built twice */
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return class;
}

int refuse_for(oriel_status_t status)
{
    int class = status < COUNT_OF(classes) && classes[status] ? classes[status] : MPI_ERR_OTHER;
    return refuse(class, "%s", oriel_last_error());
}

const char *error_message(void)
{
    return message;
}

int from_host(int code)
{
    int class, length;
    if (code == MPI_SUCCESS)
        return MPI_SUCCESS;
    if (PMPI_Error_class(code, &class) || PMPI_Error_string(code, message, &length))
        return refuse(MPI_ERR_OTHER, "the host MPI failed with code %d", code);
    return class;
}
