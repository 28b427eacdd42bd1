/* SPDX-License-Identifier: BSD-3-Clause */
/* Requests of one-sided calls are requests like the host's others. */
#include "cases.h"

/* When Wait returns, an Rget's data is there without a flush: with a vector type on the
 * origin side, the target side or both, and with the type freed before the Wait. */
CASE(rget_vector_wait, 2)
{
    enum { N = 64, MOVED = 32, AT_ORIGIN = 1, AT_TARGET = 2 };
    double init[N], got[N];
    for (int i = 0; i < N; i++)
        init[i] = 100 * me + i;
    MPI_Win win;
    double *mem = open_window(N, sizeof *mem, init, &win);
    MPI_Win_lock_all(0, win);
    for (int sides = 1; sides <= 3; sides++) {
        bool origin = sides & AT_ORIGIN, target = sides & AT_TARGET;
        double want[N];
        for (int i = 0; i < N; i++)
            got[i] = want[i] = -1;
        for (int i = 0; i < MOVED; i++) {
            int strided = i / 2 * 4 + i % 2;
            want[origin ? strided : i] = 100 * right + (target ? strided : i);
        }
        MPI_Datatype vector;
        MPI_Request request;
        MPI_Type_vector(MOVED / 2, 2, 4, MPI_DOUBLE, &vector);
        MPI_Type_commit(&vector);
        MPI_Rget(got, origin ? 1 : MOVED, origin ? vector : MPI_DOUBLE, right, 0,
                 target ? 1 : MOVED, target ? vector : MPI_DOUBLE, win, &request);
        MPI_Type_free(&vector);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; i < N; i++)
            check(got[i] == want[i], "sides %d: slot %d is %g, not %g", sides, i, got[i], want[i]);
        MPI_Win_flush(right, win);
    }
    MPI_Win_unlock_all(win);
    close_window(&win, mem);
}

/* Any number of Rputs to one peer may be outstanding (255, 1020, 4080 here), and after
 * Waitall their source buffers may be overwritten. */
CASE(many_rputs, 2)
{
    enum { MOST = 4080 };
    static int source[MOST];
    static MPI_Request requests[MOST];
    static MPI_Status statuses[MOST];
    MPI_Win win;
    int *mem = open_window(MOST, sizeof *mem, NULL, &win);
    for (int n = 255; n <= MOST; n *= 4) {
        if (me == 0) {
            MPI_Win_lock_all(0, win);
            for (int i = 0; i < n; i++) {
                source[i] = n + i;
                MPI_Rput(&source[i], 1, MPI_INT, 1, i, 1, MPI_INT, win, &requests[i]);
            }
            MPI_Waitall(n, requests, statuses);
            memset(source, 0xff, sizeof source);
            MPI_Win_unlock_all(win);
        }
        settle(win);
        for (int i = 0; me == 1 && i < n; i++)
            check(mem[i] == n + i, "%d puts: word %d is %d, not %d", n, i, mem[i], n + i);
        MPI_Barrier(WORLD);
    }
    close_window(&win, mem);
}

enum { WAITALL, WAITANY, WAITSOME, TESTALL, TESTANY, TESTSOME, GET_STATUS, WAYS };
enum { MIXED = 6 };

static void complete_by(int way, MPI_Request *requests)
{
    MPI_Status statuses[MIXED];
    int indices[MIXED], index = 0, flag = 0;
    if (way == WAITALL)
        MPI_Waitall(MIXED, requests, statuses);
    while (way == WAITANY && index != MPI_UNDEFINED)
        MPI_Waitany(MIXED, requests, &index, statuses);
    while (way == WAITSOME && index != MPI_UNDEFINED)
        MPI_Waitsome(MIXED, requests, &index, indices, statuses);
    while (way == TESTALL && !flag)
        MPI_Testall(MIXED, requests, &flag, statuses);
    while (way == TESTANY && !(flag && index == MPI_UNDEFINED))
        MPI_Testany(MIXED, requests, &index, &flag, statuses);
    while (way == TESTSOME && index != MPI_UNDEFINED)
        MPI_Testsome(MIXED, requests, &index, indices, statuses);
    for (int i = 0; way == GET_STATUS && i < MIXED; i += flag) {
        MPI_Request_get_status(requests[i], &flag, statuses);
        if (flag)
            MPI_Wait(&requests[i], statuses);
    }
}

CASE(requests_mix_with_others, 2)
{
    int init[] = {10 + me, 0, 0}, one = 1;
    MPI_Win win;
    int *mem = open_window(COUNT(init), sizeof *mem, init, &win);
    MPI_Win_lock_all(0, win);
    for (int way = 0; way < WAYS; way++) {
        int received = -1, got = -1, old = -1;
        MPI_Request r[MIXED];
        MPI_Irecv(&received, 1, MPI_INT, left, 1, WORLD, &r[0]);
        MPI_Rget(&got, 1, MPI_INT, right, 0, 1, MPI_INT, win, &r[1]);
        MPI_Rget_accumulate(&one, 1, MPI_INT, &old, 1, MPI_INT, right, 1, 1, MPI_INT, MPI_SUM, win,
                            &r[2]);
        MPI_Raccumulate(&one, 1, MPI_INT, right, 2, 1, MPI_INT, MPI_SUM, win, &r[3]);
        MPI_Rput(&one, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, win, &r[4]);
        MPI_Isend(&me, 1, MPI_INT, right, 1, WORLD, &r[5]);
        complete_by(way, r);
        check(received == left && got == 10 + right && old == way, "way %d gave %d, %d and %d", way,
              received, got, old);
        for (int i = 0; i < MIXED; i++)
            check(r[i] == MPI_REQUEST_NULL, "way %d left request %d", way, i);
    }
    MPI_Win_unlock_all(win);
    settle(win);
    check(mem[2] == WAYS, "the sum is %d", mem[2]);
    close_window(&win, mem);
}

CASE(request_outlives_window, 2)
{
    int init = 10 + me, got = -1;
    MPI_Win win;
    MPI_Request request;
    int *mem = open_window(1, sizeof *mem, &init, &win);
    MPI_Win_lock_all(0, win);
    MPI_Rget(&got, 1, MPI_INT, right, 0, 1, MPI_INT, win, &request);
    MPI_Win_unlock_all(win);
    close_window(&win, mem);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check(got == 10 + right, "read %d", got);
}

#if MPI_VERSION >= 4
CASE(large_count_calls, 2)
{
    int *mem, two = 2, got[4] = {0};
    MPI_Win win;
    MPI_Request r[4];
    MPI_Status statuses[4];
    MPI_Win_allocate_c(2 * sizeof *mem, sizeof *mem, MPI_INFO_NULL, WORLD, &mem, &win);
    MPI_Win_lock_all(0, win);
    MPI_Put_c(&two, 1, MPI_INT, right, 0, 1, MPI_INT, win);
    MPI_Rput_c(&two, 1, MPI_INT, right, 1, 1, MPI_INT, win, &r[0]);
    MPI_Win_flush(right, win);
    MPI_Accumulate_c(&two, 1, MPI_INT, right, 0, 1, MPI_INT, MPI_SUM, win);
    MPI_Raccumulate_c(&two, 1, MPI_INT, right, 0, 1, MPI_INT, MPI_SUM, win, &r[1]);
    MPI_Get_accumulate_c(&two, 1, MPI_INT, &got[0], 1, MPI_INT, right, 0, 1, MPI_INT, MPI_SUM, win);
    MPI_Rget_accumulate_c(&two, 1, MPI_INT, &got[1], 1, MPI_INT, right, 0, 1, MPI_INT, MPI_SUM, win,
                          &r[2]);
    MPI_Win_flush(right, win);
    MPI_Get_c(&got[2], 1, MPI_INT, right, 0, 1, MPI_INT, win);
    MPI_Rget_c(&got[3], 1, MPI_INT, right, 1, 1, MPI_INT, win, &r[3]);
    MPI_Waitall(4, r, statuses);
    /* Cut to 32 bits, this count would be 1. */
    MPI_Count huge = ((MPI_Count)1 << 32) + 1;
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    FAILS(MPI_Put_c(got, huge, MPI_INT, right, 0, huge, MPI_INT, win), MPI_ERR_RMA_RANGE);
    MPI_Win_unlock_all(win);
    check(!memcmp(got, (int[]){6, 8, 10, 2}, sizeof got), "read %d %d %d %d", got[0], got[1],
          got[2], got[3]);
    MPI_Win_free(&win);
}
#endif
