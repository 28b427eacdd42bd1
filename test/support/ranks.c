/* SPDX-License-Identifier: BSD-3-Clause */
#include "ranks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

oriel_team_t world;
int rank, ranks, left, right;
bool one_host;
oriel_flavor_t flavor;

void barrier(void)
{
    OK(oriel_team_barrier(world));
}

int64_t sum_over_ranks(int64_t mine)
{
    int64_t all[ranks];
    int64_t sum = 0;
    OK(oriel_team_allgather(&mine, all, sizeof mine, world));
    for (int i = 0; i < ranks; i++)
        sum += all[i];
    return sum;
}

pid_t pid_of(int other)
{
    return (pid_t)sum_over_ranks(rank == other ? getpid() : 0);
}

void await_stop(pid_t process)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/stat", process);
    for (char state = 0; state != 'T'; pause_ms(1)) {
        FILE *file = fopen(path, "r");
        CHECK(file && fscanf(file, "%*d %*s %c", &state) == 1 && fclose(file) == 0);
    }
}

void *allocate(size_t size)
{
    void *memory = calloc(size ? size : 1, 1);
    CHECK(memory);
    return memory;
}

uint64_t next_random(uint64_t *state)
{
    uint64_t value = *state += 0x9e3779b97f4a7c15U;
    value = (value ^ value >> 32) * 0xd6e8feb86659fd93U;
    return value ^ value >> 32;
}

void fill_pattern(void *memory, size_t size, uint64_t seed)
{
    uint64_t state = next_random(&seed);
    size_t done = 0;
    for (; done + sizeof state <= size; done += sizeof state) {
        uint64_t word = next_random(&state);
        memcpy((char *)memory + done, &word, sizeof word);
    }
    for (uint64_t word = next_random(&state); done < size; done++, word >>= 8)
        ((unsigned char *)memory)[done] = (unsigned char)word;
}

void *new_pattern(size_t size, uint64_t seed)
{
    void *memory = allocate(size);
    fill_pattern(memory, size, seed);
    return memory;
}

void pause_ms(int milliseconds)
{
    struct timespec rest = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    while (nanosleep(&rest, &rest) != 0)
        continue;
}
