/* SPDX-License-Identifier: BSD-3-Clause */
/* Accumulate calls are atomic per element. */
#include "cases.h"

/* A long Accumulate and a Fetch_and_op that meet on one element lose no update. */
CASE(acc_meets_fetch_op, 3)
{
    enum { N = 1024, HOT = 517, BURST = 8 };
    int32_t ones[N], old[BURST];
    int rounds = 0, all_rounds[3];
    for (int i = 0; i < N; i++)
        ones[i] = 1;
    MPI_Win win;
    int32_t *mem = open_window(N, sizeof *mem, NULL, &win);
    MPI_Win_lock_all(0, win);
    for (double end = MPI_Wtime() + 0.3; rounds < 3 || MPI_Wtime() < end; rounds++) {
        MPI_Accumulate(ones, N, MPI_INT32_T, left, 0, N, MPI_INT32_T, MPI_SUM, win);
        for (int i = 0; i < BURST; i++)
            MPI_Fetch_and_op(ones, &old[i], MPI_INT32_T, right, HOT, MPI_SUM, win);
        MPI_Win_flush_all(win);
    }
    MPI_Win_unlock_all(win);
    settle(win);
    MPI_Allgather(&rounds, 1, MPI_INT, all_rounds, 1, MPI_INT, WORLD);
    for (int i = 0; i < N; i++) {
        int want = all_rounds[right] + (i == HOT ? BURST * all_rounds[left] : 0);
        check(mem[i] == want, "element %d is %d, not %d", i, mem[i], want);
    }
    close_window(&win, mem);
}

enum { FETCH_AND_OP, GET_ACCUMULATE, RGET_ACCUMULATE, SWAP_FORMS };

static int swap_first_word(int form, int value, MPI_Win win)
{
    int old = -1;
    if (form == RGET_ACCUMULATE) {
        MPI_Request request;
        MPI_Rget_accumulate(&value, 1, MPI_INT, &old, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_REPLACE,
                            win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        return old;
    }
    if (form == FETCH_AND_OP)
        MPI_Fetch_and_op(&value, &old, MPI_INT, 0, 0, MPI_REPLACE, win);
    else
        MPI_Get_accumulate(&value, 1, MPI_INT, &old, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_REPLACE,
                           win);
    MPI_Win_flush(0, win);
    return old;
}

/* A spin lock built on any of the three swap calls excludes and finishes. Beyond the standard:
 * like real clients, it counts on the owner serving its peer while it spins on its own window. */
CASE(swap_spin_lock, 2)
{
    enum { ROUNDS = 200 };
    MPI_Win win;
    int *mem = open_window(1 + SWAP_FORMS, sizeof *mem, NULL, &win);
    MPI_Win_lock_all(0, win);
    for (int form = 0; form < SWAP_FORMS; form++) {
        MPI_Barrier(WORLD);
        for (int round = 0; round < ROUNDS; round++) {
            int counter;
            while (swap_first_word(form, 1, win))
                continue;
            MPI_Get(&counter, 1, MPI_INT, 0, 1 + form, 1, MPI_INT, win);
            MPI_Win_flush(0, win);
            counter++;
            MPI_Put(&counter, 1, MPI_INT, 0, 1 + form, 1, MPI_INT, win);
            MPI_Win_flush(0, win);
            check(swap_first_word(form, 0, win) == 1, "swap form %d: held lock was free", form);
            MPI_Win_flush(0, win);
        }
    }
    MPI_Win_unlock_all(win);
    settle(win);
    for (int form = 0; me == 0 && form < SWAP_FORMS; form++)
        check(mem[1 + form] == np * ROUNDS, "swap form %d counted %d, not %d", form, mem[1 + form],
              np * ROUNDS);
    close_window(&win, mem);
}

/* Fetch_and_op and Compare_and_swap work on 1- and 2-byte integers at every position in a
 * word, and touch no neighbouring byte in the window or in the result buffer. */
CASE(small_atomics, 2)
{
    enum { BYTES = 32, FILL = 0xee };
    for (int size = 1; size <= 2; size++) {
        MPI_Datatype type = size == 1 ? MPI_UINT8_T : MPI_UINT16_T;
        union {
            uint8_t byte[8];
            uint16_t half[4];
        } fill, add, sum, mark, got[3];
        memset(&fill, FILL, sizeof fill);
        add = sum = mark = fill;
        if (size == 1) /* the sums wrap, so a wider add would carry into the neighbour */
            add.byte[0] = 0x20, sum.byte[0] = 0x0e, mark.byte[0] = 0x55;
        else
            add.half[0] = 0x2020, sum.half[0] = 0x0f0e, mark.half[0] = 0x5555;
        uint8_t init[BYTES];
        memset(init, FILL, BYTES);
        MPI_Win win;
        uint8_t *mem = open_window(BYTES, 1, init, &win);
        MPI_Win_lock_all(0, win);
        for (int at = 0; at < 24; at += 3 * size) {
            got[0] = add, got[1] = got[2] = fill;
            MPI_Fetch_and_op(&add, &got[0], type, right, at, MPI_SUM, win);
            MPI_Win_flush(right, win);
            MPI_Compare_and_swap(&add, &mark, &got[1], type, right, at, win); /* misses */
            MPI_Win_flush(right, win);
            MPI_Compare_and_swap(&mark, &sum, &got[2], type, right, at, win); /* hits */
            MPI_Win_flush(right, win);
            check(!memcmp(&got[0], &fill, 8), "%d-byte fetch at %d: bad result", size, at);
            check(!memcmp(&got[1], &sum, 8) && !memcmp(&got[2], &sum, 8),
                  "%d-byte compare-and-swap at %d: bad result", size, at);
        }
        MPI_Win_unlock_all(win);
        settle(win);
        for (int i = 0; i < BYTES; i++)
            check(mem[i] == (i < 24 && i / size % 3 == 0 ? 0x55 : FILL),
                  "%d-byte atomics left %#x in byte %d", size, mem[i], i);
        close_window(&win, mem);
    }
}
