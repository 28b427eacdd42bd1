/* SPDX-License-Identifier: BSD-3-Clause */
/* A wrong call gives its class to the right handler, and leaves the window usable. */
#include "cases.h"

/* Locking a rank outside the group returns MPI_ERR_RANK and leaves the window usable. */
CASE(lock_bad_rank, 2)
{
    int bad[] = {-77, np}, value = 7 + me, class;
    MPI_Win win;
    int *mem = open_window(4, sizeof *mem, NULL, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    for (int i = 0; i < COUNT(bad); i++) {
        MPI_Error_class(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, bad[i], 0, win), &class);
        check(class == MPI_ERR_RANK, "lock of rank %d gave class %d, not %d", bad[i], class,
              MPI_ERR_RANK);
    }
    MPI_Win_set_errhandler(win, MPI_ERRORS_ARE_FATAL);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right, 0, win);
    MPI_Put(&value, 1, MPI_INT, right, 0, 1, MPI_INT, win);
    MPI_Win_unlock(right, win);
    settle(win);
    check(mem[0] == 7 + left, "word is %d, not %d", mem[0], 7 + left);
    close_window(&win, mem);
}

CASE(error_classes, 2)
{
    int word = 3;
    MPI_Win win;
    MPI_Request request;
    int *mem = open_window(2, sizeof *mem, NULL, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    FAILS(MPI_Put(&word, 1, MPI_INT, right, 0, 1, MPI_INT, win), MPI_ERR_RMA_SYNC);
    FAILS(MPI_Win_unlock(right, win), MPI_ERR_RMA_SYNC);
    FAILS(MPI_Win_complete(win), MPI_ERR_RMA_SYNC);
    FAILS(MPI_Win_lock(-1, right, 0, win), MPI_ERR_LOCKTYPE);
    FAILS(MPI_Win_lock_all(MPI_MODE_NOPUT, win), MPI_ERR_ASSERT);
    FAILS(MPI_Win_attach(win, &word, sizeof word), MPI_ERR_RMA_FLAVOR);
    MPI_Win_lock_all(0, win);
    FAILS(MPI_Put(&word, 1, MPI_INT, right, 2, 1, MPI_INT, win), MPI_ERR_RMA_RANGE);
    FAILS(MPI_Rget(&word, 1, MPI_INT, right, 2, 1, MPI_INT, win, &request), MPI_ERR_RMA_RANGE);
    FAILS(MPI_Put(&word, 1, MPI_INT, np, 0, 1, MPI_INT, win), MPI_ERR_RANK);
    FAILS(MPI_Put(&word, -1, MPI_INT, right, 0, 1, MPI_INT, win), MPI_ERR_COUNT);
    FAILS(MPI_Put(&word, 1, MPI_INT, right, 0, 1, MPI_DATATYPE_NULL, win), MPI_ERR_TYPE);
    FAILS(MPI_Accumulate(&word, 1, MPI_FLOAT, right, 0, 1, MPI_FLOAT, MPI_BOR, win), MPI_ERR_OP);
    FAILS(MPI_Accumulate(&word, 1, MPI_INT, right, 0, 1, MPI_INT, MPI_OP_NULL, win), MPI_ERR_OP);
    FAILS(MPI_Win_free(&win), MPI_ERR_RMA_SYNC);
    MPI_Put(&word, 1, MPI_INT, right, 1, 1, MPI_INT, win);
    MPI_Win_unlock_all(win);
    settle(win);
    check(mem[0] == 0 && mem[1] == 3, "the window holds %d and %d", mem[0], mem[1]);
    close_window(&win, mem);
}

static MPI_Win handled_on;
static int handled_code;

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI gives the signature. */
static void note_error(MPI_Win *win, int *code, ...)
{
    handled_on = *win, handled_code = *code;
}

CASE(own_error_handler, 2)
{
    MPI_Errhandler made, found;
    MPI_Win win;
    int *mem = open_window(1, sizeof *mem, NULL, &win);
    MPI_Win_create_errhandler(note_error, &made);
    MPI_Win_set_errhandler(win, made);
    MPI_Win_get_errhandler(win, &found);
    check(found == made, "the window has another handler");
    MPI_Errhandler_free(&made), MPI_Errhandler_free(&found);
    MPI_Win_unlock(right, win);
    FAILS(handled_code, MPI_ERR_RMA_SYNC);
    MPI_Win_call_errhandler(win, MPI_ERR_OTHER);
    check(handled_on == win && handled_code == MPI_ERR_OTHER, "the handler was not called");
    close_window(&win, mem);
}

CASE(fatal_by_default, 1)
{
    MPI_Win win;
    int *mem = open_window(1, sizeof *mem, NULL, &win);
    MPI_Win_lock_all(0, win);
    MPI_Put(&me, 1, MPI_INT, 0, 77, 1, MPI_INT, win);
    MPI_Win_unlock_all(win);
    close_window(&win, mem);
}
