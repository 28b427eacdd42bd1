/* SPDX-License-Identifier: BSD-3-Clause */
/* Inside the adapters a result is an MPI error class, and the cause waits in error_message(). */
#ifndef MPI_COMMON_ERRORS_H
#define MPI_COMMON_ERRORS_H

#include <mpi.h>
#include <oriel.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define COLD __attribute__((cold, noinline))
#define NOINLINE __attribute__((noinline))
#define EXPORTED __attribute__((visibility("default")))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Records the cause for this thread, and returns `class`. */
COLD __attribute__((format(printf, 2, 3))) int refuse(int class, const char *format, ...);

/* Records why Oriel failed, and returns the class that stands for `status`. */
COLD int refuse_for(oriel_status_t status);

const char *error_message(void);

ALWAYS_INLINE int from_oriel(oriel_status_t status)
{
    if (status == ORIEL_OK)
        return MPI_SUCCESS;
    int class = refuse_for(status);
    if (class == MPI_SUCCESS)
        __builtin_unreachable();
    return class;
}

/* Takes the result of a call to the host MPI. */
int from_host(int code);

static inline int out_of_memory(void)
{
    (void)refuse(MPI_ERR_NO_MEM, "out of memory");
    return MPI_ERR_NO_MEM;
}

#endif
