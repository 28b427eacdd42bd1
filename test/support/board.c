/* SPDX-License-Identifier: BSD-3-Clause */
#include "board.h"

#include "ranks.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static atomic_int *steps;

static void board_map(void)
{
    const size_t size = (size_t)ranks * sizeof *steps;
    char mine[] = "/tmp/oriel-board-XXXXXX";
    char names[ranks][sizeof mine];
    int file = rank == 0 ? mkstemp(mine) : -1;
    OK(oriel_team_allgather(mine, names, sizeof mine, world));
    if (rank != 0)
        file = open(names[0], O_RDWR);
    CHECK(file >= 0 && ftruncate(file, (off_t)size) == 0);
    steps = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    CHECK(steps != MAP_FAILED && close(file) == 0);
    barrier();
    CHECK(rank != 0 || unlink(mine) == 0);
}

void board_reset(void)
{
    if (!steps)
        board_map();
    barrier();
    board_announce(0);
    barrier();
}

void board_announce(int step)
{
    atomic_store(&steps[rank], step);
}

int board_step(int of_rank)
{
    return atomic_load(&steps[of_rank]);
}

void board_await(int of_rank, int step)
{
    while (board_step(of_rank) < step)
        pause_ms(1);
}
