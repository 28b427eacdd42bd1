/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Layouts. Each rank adds a patch into the middle of its neighbour's matrix with one accumulate,
 * and reads it back transposed with one get.
 */
#include <oriel.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(truth) ((truth) ? (void)0 : fail(#truth))
#define TRY(call) ((call) == ORIEL_OK ? (void)0 : fail(oriel_last_error()))

static void fail(const char *why)
{
    (void)fprintf(stderr, "strided_patch failed: %s\n", why);
    exit(EXIT_FAILURE);
}

enum { SIDE = 16, ROWS = 3, COLUMNS = 5, TOP = 2, LEFT = 7 };

/* Elements that arrive row by row land in a COLUMNS x ROWS array column by column. */
static oriel_type_t transposed_patch(void)
{
    oriel_type_t column, patch;
    TRY(oriel_type_vector(COLUMNS, 1, ROWS * sizeof(double), ORIEL_DOUBLE, &column));
    TRY(oriel_type_vector(ROWS, 1, sizeof(double), column, &patch));
    TRY(oriel_type_free(&column));
    return patch;
}

int main(void)
{
    TRY(oriel_init(NULL));
    oriel_team_t world = oriel_team_world();
    const int rank = oriel_team_rank(world);
    const int ranks = oriel_team_size(world);
    const int next = (rank + 1) % ranks;

    double(*matrix)[SIDE];
    oriel_win_t win;
    TRY(oriel_win_allocate(SIDE * sizeof *matrix, sizeof(double), NULL, world, &matrix, &win));
    for (int i = 0; i < SIDE * SIDE; i++)
        matrix[i / SIDE][i % SIDE] = 0.5;

    double patch[ROWS][COLUMNS], flipped[COLUMNS][ROWS];
    for (int i = 0; i < ROWS * COLUMNS; i++)
        patch[i / COLUMNS][i % COLUMNS] = 1 + i;

    oriel_type_t box, transposed = transposed_patch();
    TRY(oriel_type_subarray(2, (size_t[]){SIDE, SIDE}, (size_t[]){ROWS, COLUMNS},
                            (size_t[]){TOP, LEFT}, ORIEL_ORDER_C, ORIEL_DOUBLE, &box));
    TRY(oriel_win_fence(ORIEL_MODE_NOPRECEDE, win));
    TRY(oriel_accumulate(patch, sizeof patch / sizeof(double), ORIEL_DOUBLE, next, 0, 1, box,
                         ORIEL_SUM, win));
    TRY(oriel_win_fence(0, win));
    TRY(oriel_get(flipped, 1, transposed, next, 0, 1, box, win));
    /* The get may still be in flight; that is allowed. */
    TRY(oriel_type_free(&box));
    TRY(oriel_type_free(&transposed));
    TRY(oriel_win_fence(ORIEL_MODE_NOSUCCEED, win));

    for (int row = -TOP; row < SIDE - TOP; row++)
        for (int column = -LEFT; column < SIDE - LEFT; column++) {
            const int inside = row >= 0 && row < ROWS && column >= 0 && column < COLUMNS;
            const double expected = inside ? 0.5 + patch[row][column] : 0.5;
            EXPECT(matrix[TOP + row][LEFT + column] == expected);
            EXPECT(!inside || flipped[column][row] == expected);
        }
    TRY(oriel_win_free(&win));
    TRY(oriel_finalize());
    if (rank == 0)
        printf("strided_patch: ok on %d ranks\n", ranks);
    return 0;
}
