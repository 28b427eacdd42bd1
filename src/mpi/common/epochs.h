/* SPDX-License-Identifier: BSD-3-Clause */
/* The synchronisation calls whose arguments need translating. */
#ifndef MPI_COMMON_EPOCHS_H
#define MPI_COMMON_EPOCHS_H

#include "errors.h"

/* Bits that MPI does not define stay set, for Oriel to refuse. */
ALWAYS_INLINE unsigned assertions_of(int mode)
{
    const int defined = MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE |
                        MPI_MODE_NOSUCCEED;
    if (__builtin_expect(mode == 0, 1))
        return 0;
    return (mode & MPI_MODE_NOCHECK ? ORIEL_MODE_NOCHECK : 0) |
           (mode & MPI_MODE_NOSTORE ? ORIEL_MODE_NOSTORE : 0) |
           (mode & MPI_MODE_NOPUT ? ORIEL_MODE_NOPUT : 0) |
           (mode & MPI_MODE_NOPRECEDE ? ORIEL_MODE_NOPRECEDE : 0) |
           (mode & MPI_MODE_NOSUCCEED ? ORIEL_MODE_NOSUCCEED : 0) |
           (mode & ~defined ? 1U << 31 : 0);
}

ALWAYS_INLINE int rma_lock(int type, int rank, int mode, oriel_win_t win)
{
    if (UNLIKELY(type != MPI_LOCK_SHARED && type != MPI_LOCK_EXCLUSIVE))
        return refuse(MPI_ERR_LOCKTYPE, "lock type %d is neither shared nor exclusive", type);
    if (UNLIKELY(rank == MPI_PROC_NULL))
        return MPI_SUCCESS;
    oriel_lock_t lock = type == MPI_LOCK_SHARED ? ORIEL_LOCK_SHARED : ORIEL_LOCK_EXCLUSIVE;
    return from_oriel(oriel_win_lock(lock, rank, assertions_of(mode), win));
}

/* An unlock or a flush. */
ALWAYS_INLINE int rma_on_rank(oriel_status_t (*call)(int, oriel_win_t), int rank, oriel_win_t win)
{
    return UNLIKELY(rank == MPI_PROC_NULL) ? MPI_SUCCESS : from_oriel(call(rank, win));
}

/* The ranks that a group has in a window. It starts as zeros; its owner frees `ranks`. */
struct group_ranks {
    int *ranks;
    size_t count, capacity;
};

/* `members` is the window's own group. The host may search all of that for each rank. */
int group_translate(MPI_Group group, MPI_Group members, struct group_ranks *into);

/* A post or a start. */
ALWAYS_INLINE int rma_on_group(oriel_status_t (*call)(const int *, size_t, unsigned, oriel_win_t),
                               const struct group_ranks *group, int mode, oriel_win_t win)
{
    return from_oriel(call(group->ranks, group->count, assertions_of(mode), win));
}

#endif
