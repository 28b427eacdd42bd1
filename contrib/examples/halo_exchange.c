/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A stencil on a ring of cells. In each step, a rank puts its two edge cells into the halos of its
 * neighbours, and synchronises with those two alone: post, start, complete and wait.
 */
#include <oriel.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(truth) ((truth) ? (void)0 : fail(#truth))
#define TRY(call) ((call) == ORIEL_OK ? (void)0 : fail(oriel_last_error()))

static void fail(const char *why)
{
    (void)fprintf(stderr, "halo_exchange failed: %s\n", why);
    exit(EXIT_FAILURE);
}

enum { CELLS = 64, STEPS = 100 };

static uint64_t stencil(uint64_t before, uint64_t here, uint64_t after)
{
    return before + 2 * here + 3 * after;
}

/* Cells 1 to `count` are real; the first and the last are halos. */
static void advance(uint64_t *cells, int count)
{
    uint64_t before = cells[0];
    for (int i = 1; i <= count; i++) {
        const uint64_t here = cells[i];
        cells[i] = stencil(before, here, cells[i + 1]);
        before = here;
    }
}

static void check_against_serial_run(const uint64_t *mine, int rank, int ranks)
{
    const int count = CELLS * ranks;
    uint64_t *all = calloc((size_t)count + 2, sizeof *all);
    EXPECT(all != NULL);
    for (int i = 1; i <= count; i++)
        all[i] = (uint64_t)i * (uint64_t)i;
    for (int step = 0; step < STEPS; step++) {
        all[0] = all[count];
        all[count + 1] = all[1];
        advance(all, count);
    }
    for (int i = 1; i <= CELLS; i++)
        EXPECT(mine[i] == all[rank * CELLS + i]);
    free(all);
}

int main(void)
{
    TRY(oriel_init(NULL));
    oriel_team_t world = oriel_team_world();
    const int rank = oriel_team_rank(world);
    const int ranks = oriel_team_size(world);
    const int neighbours[2] = {(rank + ranks - 1) % ranks, (rank + 1) % ranks};
    const size_t distinct = neighbours[0] == neighbours[1] ? 1 : 2;

    uint64_t *cells;
    oriel_win_t win;
    TRY(oriel_win_allocate((CELLS + 2) * sizeof *cells, sizeof *cells, NULL, world, &cells, &win));
    for (int i = 1; i <= CELLS; i++)
        cells[i] = (uint64_t)(rank * CELLS + i) * (uint64_t)(rank * CELLS + i);

    for (int step = 0; step < STEPS; step++) {
        TRY(oriel_win_post(neighbours, distinct, 0, win));
        TRY(oriel_win_start(neighbours, distinct, 0, win));
        TRY(oriel_put(&cells[1], 1, ORIEL_UINT64, neighbours[0], CELLS + 1, 1, ORIEL_UINT64, win));
        TRY(oriel_put(&cells[CELLS], 1, ORIEL_UINT64, neighbours[1], 0, 1, ORIEL_UINT64, win));
        TRY(oriel_win_complete(win));
        TRY(oriel_win_wait(win));
        advance(cells, CELLS);
    }

    check_against_serial_run(cells, rank, ranks);
    TRY(oriel_win_free(&win));
    TRY(oriel_finalize());
    if (rank == 0)
        printf("halo_exchange: ok on %d ranks\n", ranks);
    return 0;
}
