/* SPDX-License-Identifier: BSD-3-Clause */
/* What only Oriel has: native handles, settings, and starting no sooner than it must. */
#include "cases.h"

#include <dlfcn.h>
#include <oriel_mpi.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

CASE(native_handle, 2)
{
    int value = 30 + me;
    uint64_t count = 0;
    MPI_Info info;
    MPI_Win win;
    oriel_win_t native = NULL;
    oriel_request_t flush, mark;
    MPI_Info_create(&info);
    MPI_Info_set(info, "oriel_counters", "1");
    int *mem = open_on(WORLD, info, 2, sizeof *mem, NULL, &win);
    MPI_Info_free(&info);
    check(oriel_win_from_mpi(MPI_WIN_NULL, &native) == ORIEL_ERR_ARG, "a handle for no window");
    check(!oriel_win_from_mpi(win, &native), "no native handle");
    MPI_Win_lock_all(0, win);
    MPI_Put(&value, 1, MPI_INT, right, 0, 1, MPI_INT, win);
    check(!oriel_win_rflush(right, native, &flush) && !oriel_request_wait(&flush) &&
              !oriel_put_notify(&value, 1, ORIEL_INT32, right, 1, 1, ORIEL_INT32, 0, native) &&
              !oriel_counter_wait(0, 1, native) && !oriel_counter_read(0, &count, native) &&
              !oriel_win_mark(ORIEL_MARK_PEER, left, native, &mark) && !oriel_request_wait(&mark),
          "%s", oriel_last_error());
    MPI_Win_sync(win);
    check(count == 1 && mem[0] == 30 + left && mem[1] == mem[0], "the data is not there");
    MPI_Win_unlock_all(win);
    close_window(&win, mem);
}

/* Needs ORIEL_CONTIGUOUS_ONLY=1 and ORIEL_MEMORY_MODEL=separate. */
CASE(settings_reach_windows, 1)
{
    int values[] = {5, 6, 7};
    MPI_Datatype gapped;
    MPI_Win win;
    int *mem = open_window(3, sizeof *mem, NULL, &win);
    check(*(int *)attribute(win, MPI_WIN_MODEL) == MPI_WIN_SEPARATE, "the model is unified");
    MPI_Type_vector(2, 1, 2, MPI_INT, &gapped);
    MPI_Type_commit(&gapped);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_fence(0, win);
    FAILS(MPI_Put(values, 1, gapped, 0, 0, 1, gapped, win), MPI_ERR_TYPE);
    MPI_Put(values, 2, MPI_INT, 0, 0, 2, MPI_INT, win);
    MPI_Win_fence(0, win);
    check(mem[1] == 6 && mem[2] == 0, "the window holds %d and %d", mem[1], mem[2]);
    MPI_Type_free(&gapped);
    close_window(&win, mem);
}

CASE(never_freed, 1)
{
    int *mem;
    MPI_Win win;
    MPI_Win_allocate(sizeof *mem, sizeof *mem, MPI_INFO_NULL, WORLD, &mem, &win);
    MPI_Win_lock_all(0, win);
    MPI_Put(&np, 1, MPI_INT, right, 0, 1, MPI_INT, win);
    MPI_Win_flush_all(win);
}

/* Oriel can be initialised only once, so this shows that the adapter has not done it. */
CASE(no_window_no_oriel, 1)
{
    MPI_Barrier(WORLD);
    oriel_init_params_t params = {.struct_size = sizeof params, .flags = ORIEL_INIT_HOSTED};
    check(!oriel_init(&params) && !oriel_finalize(), "%s", oriel_last_error());
}

static int gather(const void *mine, void *all, size_t bytes, void *unused)
{
    (void)unused;
    return MPI_Allgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, WORLD);
}

/* The other ranks still have its first life's shared memory mapped. */
CASE(one_rank_starts_oriel_anew, 1)
{
    const oriel_init_params_t params = {.struct_size = sizeof params, .flags = ORIEL_INIT_HOSTED};
    const oriel_host_team_t host = {sizeof host, me, np, gather, NULL};
    for (int life = 1, *mem = NULL; life <= 2; life++) {
        oriel_team_t team = NULL;
        oriel_win_t win = NULL;
        check(!((life == 1 || me == 0) && oriel_init(&params)) &&
                  !oriel_team_from_host(&host, &team) &&
                  !oriel_win_allocate(sizeof *mem, sizeof *mem, NULL, team, &mem, &win) &&
                  !oriel_win_lock(ORIEL_LOCK_SHARED, right, 0, win) &&
                  !oriel_put(&life, 1, ORIEL_INT32, right, 0, 1, ORIEL_INT32, win) &&
                  !oriel_win_unlock(right, win) && !oriel_team_barrier(team),
              "%s", oriel_last_error());
        check(*mem == life, "life %d has %d", life, *mem);
        check(!oriel_win_free(&win) && !oriel_team_free(&team), "%s", oriel_last_error());
        MPI_Barrier(WORLD);
        check((life == 1 && me != 0) || !oriel_finalize(), "%s", oriel_last_error());
    }
}

CASE(one_way_traffic, 1)
{
    int sum = 0;
    MPI_Reduce(&np, &sum, 1, MPI_INT, MPI_SUM, 0, WORLD);
    check(me != 0 || sum == np * np, "the sum is %d", sum);
}

/* Lets a test show the adapter another release of the host. */
int PMPI_Get_library_version(char *version, int *length)
{
    __typeof__(PMPI_Get_library_version) *host = dlsym(RTLD_NEXT, __func__);
    const char *pretended = getenv("PRETENDED_VERSION");
    if (!pretended)
        return host(version, length);
    *length = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "%s", pretended);
    return MPI_SUCCESS;
}

static _Thread_local long yields;

int sched_yield(void)
{
    yields++;
    return (int)syscall(SYS_sched_yield);
}

static long yields_in_idle_polls(void)
{
    MPI_Win win;
    int *mem = open_window(1, sizeof *mem, NULL, &win);
    yields = 0;
    for (int i = 0, flag; i < 1000; i++)
        MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &flag, MPI_STATUS_IGNORE);
    const long counted = yields;
    close_window(&win, mem);
    return counted;
}

CASE(idle_polls_yield, 1)
{
    check(yields_in_idle_polls() > 0, "no poll yielded");
}

CASE(idle_polls_never_yield, 1)
{
    check(yields_in_idle_polls() == 0, "a poll yielded");
}
