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

/* Relaxed: whatever hands a reused handle to another thread orders this too. */
static _Atomic uint64_t group_era = 1;

ENTRY(Group_free, MPI_Group *group)
{
    atomic_fetch_add_explicit(&group_era, 1, memory_order_relaxed);
    return HOST(PMPI_Group_free)(group);
}

ALWAYS_INLINE int group_learn(struct known_group *known, MPI_Group group, const struct window *w)
{
    const uint64_t era = atomic_load_explicit(&group_era, memory_order_relaxed);
    if (known->handle == group && known->era == era)
        return MPI_SUCCESS;
    int error = group_translate(group, w->group, &known->ranks);
    known->handle = group;
    known->era = error ? 0 : era;
    return error;
}

#define ON_GROUP(name)                                                                             \
    ENTRY(Win_##name, MPI_Group group, int mode, MPI_Win win)                                      \
    {                                                                                              \
        int error;                                                                                 \
        WITH_WINDOW((error = group_learn(&w->name##ed, group, w))                                  \
                        ? error                                                                    \
                        : rma_on_group(oriel_win_##name, &w->name##ed.ranks, mode, w->native));    \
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
