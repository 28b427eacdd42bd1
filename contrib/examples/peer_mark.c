/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Marks and signals. The producers put and never flush. Rank 0, which needs the data, completes
 * their puts itself, and a signal tells each producer so while it is not calling Oriel.
 */
#include <oriel.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(truth) ((truth) ? (void)0 : fail(#truth))
#define TRY(call) ((call) == ORIEL_OK ? (void)0 : fail(oriel_last_error()))

static void fail(const char *why)
{
    (void)fprintf(stderr, "peer_mark failed: %s\n", why);
    exit(EXIT_FAILURE);
}

int main(void)
{
    TRY(oriel_init(NULL));
    oriel_team_t world = oriel_team_world();
    const int rank = oriel_team_rank(world);
    const int ranks = oriel_team_size(world);

    /* A slot for each producer on rank 0; word 0 of a producer takes its signal. */
    uint64_t *words = calloc((size_t)ranks, sizeof *words);
    oriel_win_t win;
    EXPECT(words != NULL);
    const oriel_info_t unified[] = {{"oriel_memory_model", "unified"}, {NULL, NULL}};
    TRY(oriel_win_create(words, (size_t)ranks * sizeof *words, sizeof *words, unified, world,
                         &win));
    TRY(oriel_win_lock_all(0, win));

    const uint64_t product = 1000 + (uint64_t)rank;
    if (rank != 0)
        TRY(oriel_put(&product, 1, ORIEL_UINT64, 0, rank, 1, ORIEL_UINT64, win));
    /* Any synchronisation will do. It completes nothing, but puts the puts before the marks. */
    TRY(oriel_team_barrier(world));

    const oriel_signal_t receipt = {
        .struct_size = sizeof receipt, .flags = ORIEL_SIGNAL_REMOTE, .value = 1, .remote_disp = 0};
    for (int producer = 1; rank == 0 && producer < ranks; producer++) {
        oriel_request_t mark;
        TRY(oriel_win_mark(ORIEL_MARK_PEER, producer, win, &mark));
        TRY(oriel_win_signal(ORIEL_MARK_PEER, producer, &receipt, win));
        TRY(oriel_request_wait(&mark));
        TRY(oriel_win_in(win));
        EXPECT(words[producer] == 1000 + (uint64_t)producer);
    }
    while (rank != 0 && __atomic_load_n(&words[0], __ATOMIC_ACQUIRE) != receipt.value)
        sched_yield(); /* stands for computing */

    TRY(oriel_win_unlock_all(win));
    TRY(oriel_win_free(&win));
    free(words);
    TRY(oriel_finalize());
    if (rank == 0)
        printf("peer_mark: ok on %d ranks\n", ranks);
    return 0;
}
