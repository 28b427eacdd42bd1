/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Flush requests and order. Each rank streams blocks to its neighbour through two buffers, filling
 * one while the other is under way. A last word, ordered after the data, says that all are there.
 */
#include <oriel.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(truth) ((truth) ? (void)0 : fail(#truth))
#define TRY(call) ((call) == ORIEL_OK ? (void)0 : fail(oriel_last_error()))

static void fail(const char *why)
{
    (void)fprintf(stderr, "flush_request failed: %s\n", why);
    exit(EXIT_FAILURE);
}

enum { BLOCKS = 32, LENGTH = 4096, WORDS = BLOCKS * LENGTH };

static void send_blocks(int rank, int next, oriel_win_t win)
{
    static int64_t buffers[2][LENGTH];
    oriel_request_t flushes[2] = {NULL, NULL};
    for (ptrdiff_t block = 0; block < BLOCKS; block++) {
        int64_t *buffer = buffers[block % 2];
        /* This waits for the block before the last one, and not for the last. */
        TRY(oriel_request_wait(&flushes[block % 2]));
        for (int i = 0; i < LENGTH; i++)
            buffer[i] = rank + block * LENGTH + i;
        TRY(oriel_put(buffer, LENGTH, ORIEL_INT64, next, block * LENGTH, LENGTH, ORIEL_INT64, win));
        TRY(oriel_win_rflush(next, win, &flushes[block % 2]));
    }

    /* A flush request completes, but does not order: the flag could overtake the data. */
    const int64_t finished = 1;
    TRY(oriel_win_order(next, win));
    TRY(oriel_accumulate(&finished, 1, ORIEL_INT64, next, WORDS, 1, ORIEL_INT64, ORIEL_REPLACE,
                         win));
    TRY(oriel_request_wait(&flushes[1]));
    TRY(oriel_request_wait(&flushes[0]));
    TRY(oriel_win_flush(next, win));
}

int main(void)
{
    TRY(oriel_init(NULL));
    oriel_team_t world = oriel_team_world();
    const int rank = oriel_team_rank(world);
    const int ranks = oriel_team_size(world);

    static int64_t received[WORDS + 1];
    oriel_win_t win;
    TRY(oriel_win_create(received, sizeof received, sizeof *received, NULL, world, &win));
    TRY(oriel_win_lock_all(0, win));
    send_blocks(rank, (rank + 1) % ranks, win);

    for (int64_t finished = 0; !finished;) {
        TRY(oriel_fetch_and_op(NULL, &finished, ORIEL_INT64, rank, WORDS, ORIEL_NO_OP, win));
        TRY(oriel_win_flush(rank, win));
    }
    TRY(oriel_win_in(win));
    for (int i = 0; i < WORDS; i++)
        EXPECT(received[i] == (rank + ranks - 1) % ranks + i);

    TRY(oriel_win_unlock_all(win));
    TRY(oriel_win_free(&win));
    TRY(oriel_finalize());
    if (rank == 0)
        printf("flush_request: ok on %d ranks\n", ranks);
    return 0;
}
