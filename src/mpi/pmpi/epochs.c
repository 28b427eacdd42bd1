/* SPDX-License-Identifier: BSD-3-Clause */
/* The synchronisation calls. */
#include "mpi/common/epochs.h"

#include "pmpi.h"

#define ON_WINDOW(name)                                                                            \
    ENTRY(Win_##name, MPI_Win win)                                                                 \
    {                                                                                              \
        WITH_WINDOW(from_oriel(oriel_win_##name(w->native)));                                      \
    }

#define ON_RANK(name)                                                                              \
    ENTRY(Win_##name, int rank, MPI_Win win)                                                       \
    {                                                                                              \
        WITH_WINDOW(rma_on_rank(oriel_win_##name, rank, w->native));                               \
    }

#define WITH_MODE(name)                                                                            \
    ENTRY(Win_##name, int mode, MPI_Win win)                                                       \
    {                                                                                              \
        WITH_WINDOW(from_oriel(oriel_win_##name(assertions_of(mode), w->native)));                 \
    }

#define ON_GROUP(name)                                                                             \
    ENTRY(Win_##name, MPI_Group group, int mode, MPI_Win win)                                      \
    {                                                                                              \
        int error;                                                                                 \
        WITH_WINDOW((error = group_translate(group, w->group, &w->name##ed))                       \
                        ? error                                                                    \
                        : rma_on_group(oriel_win_##name, &w->name##ed, mode, w->native));          \
    }

ON_WINDOW(complete)
ON_WINDOW(wait)
ON_WINDOW(unlock_all)
ON_WINDOW(flush_all)
ON_WINDOW(flush_local_all)
ON_WINDOW(sync)
ON_RANK(unlock)
ON_RANK(flush)
ON_RANK(flush_local)
WITH_MODE(fence)
WITH_MODE(lock_all)
ON_GROUP(post)
ON_GROUP(start)

ENTRY(Win_test, MPI_Win win, int *flag)
{
    WITH_WINDOW(from_oriel(oriel_win_test(w->native, flag)));
}

ENTRY(Win_lock, int type, int rank, int mode, MPI_Win win)
{
    WITH_WINDOW(rma_lock(type, rank, mode, w->native));
}
