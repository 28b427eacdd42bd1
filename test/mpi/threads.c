/* SPDX-License-Identifier: BSD-3-Clause */
/* One-sided calls from several threads. */
#include "cases.h"

#include <pthread.h>

enum { WORKERS = 2, WORKER_WORDS = 64, WORKER_ROUNDS = 50 };
struct worker {
    pthread_t thread;
    MPI_Win win;
    int index, misreads;
};

/* All the words, in two blocks. Threads make the same types, and different ones, all the time. */
static MPI_Datatype make_blocks(int round)
{
    int first = round / 3 % 5 + 1;
    MPI_Datatype type;
    MPI_Type_indexed(2, (int[]){first, WORKER_WORDS - first}, (int[]){0, first}, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

/* Any thread's poll may complete another's requests, whose memory then serves a third. */
static void get_by_requests(int *into, int at, MPI_Win win)
{
    MPI_Request requests[WORKER_WORDS];
    MPI_Status statuses[WORKER_WORDS];
    for (int i = 0; i < WORKER_WORDS; i++)
        MPI_Rget(&into[i], 1, MPI_INT, right, at + i, 1, MPI_INT, win, &requests[i]);
    MPI_Waitall(WORKER_WORDS, requests, statuses);
}

static void *put_then_get(void *argument)
{
    struct worker *self = argument;
    int out[WORKER_WORDS], in[WORKER_WORDS], by_blocks[WORKER_WORDS];
    int at = self->index * WORKER_WORDS;
    for (int round = 1; round <= WORKER_ROUNDS; round++) {
        for (int i = 0; i < WORKER_WORDS; i++)
            out[i] = 1000 * round + at + i;
        MPI_Put(out, WORKER_WORDS, MPI_INT, right, at, WORKER_WORDS, MPI_INT, self->win);
        MPI_Win_flush(right, self->win);
        MPI_Get(in, WORKER_WORDS, MPI_INT, right, at, WORKER_WORDS, MPI_INT, self->win);
        MPI_Datatype blocks = make_blocks(round);
        MPI_Get(by_blocks, WORKER_WORDS, MPI_INT, right, at, 1, blocks, self->win);
        MPI_Type_free(&blocks);
        MPI_Win_flush(right, self->win);
        self->misreads += memcmp(in, out, sizeof in) != 0;
        self->misreads += memcmp(by_blocks, out, sizeof by_blocks) != 0;
        memset(in, 0, sizeof in);
        get_by_requests(in, at, self->win);
        self->misreads += memcmp(in, out, sizeof in) != 0;
    }
    return NULL;
}

static void run_workers(bool together)
{
    struct worker workers[WORKERS];
    MPI_Win win;
    int *mem = open_window(WORKERS * WORKER_WORDS, sizeof *mem, NULL, &win);
    MPI_Win_lock_all(0, win);
    for (int t = 0; t < WORKERS; t++) {
        workers[t] = (struct worker){.win = win, .index = t};
        if (pthread_create(&workers[t].thread, NULL, put_then_get, &workers[t]))
            MPI_Abort(WORLD, 2);
        if (!together)
            pthread_join(workers[t].thread, NULL);
    }
    for (int t = 0; t < WORKERS; t++) {
        if (together)
            pthread_join(workers[t].thread, NULL);
        check(!workers[t].misreads, "thread %d misread %d times", t, workers[t].misreads);
    }
    MPI_Win_unlock_all(win);
    settle(win);
    for (int i = 0; i < WORKERS * WORKER_WORDS; i++)
        check(mem[i] == 1000 * WORKER_ROUNDS + i, "word %d is %d", i, mem[i]);
    close_window(&win, mem);
}

/* Under THREAD_MULTIPLE, several threads put, get and flush in the main thread's epoch. */
CASE(threads_multiple, 2, .threads = MPI_THREAD_MULTIPLE)
{
    run_workers(true);
}

/* Under THREAD_SERIALIZED, so may one thread after another. */
CASE(threads_serialized, 2, .threads = MPI_THREAD_SERIALIZED)
{
    run_workers(false);
}
