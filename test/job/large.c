/* SPDX-License-Identifier: BSD-3-Clause */
/* Sizes beyond 4 GiB, and loads that must not make memory grow. */
#include "support/window.h"

#include <dirent.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define FOUR_GIB ((size_t)1 << 32)
enum { TILE = 4 << 20 };

/* 4 GiB that are one tile mapped over and over, and then a second tile. */
static unsigned char *map_tiles(void)
{
    const int protection = PROT_READ | PROT_WRITE;
    const int file = memfd_create("tile", 0);
    unsigned char *start =
        mmap(NULL, FOUR_GIB + TILE, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(start != MAP_FAILED && file >= 0 && ftruncate(file, TILE) == 0);
    for (size_t at = 0; at < FOUR_GIB; at += TILE)
        CHECK(mmap(start + at, TILE, protection, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED);
    CHECK(close(file) == 0);
    return start;
}

static void check_tiles(const unsigned char *actual, const unsigned char *expected)
{
    CHECK_BYTES(actual, expected, TILE);
    CHECK_BYTES(actual + FOUR_GIB, expected + FOUR_GIB, TILE);
}

CASE(large, counts_strides_and_displacements_beyond_4_gib)
{
    const size_t size = FOUR_GIB + TILE;
    unsigned char *memory = map_tiles();
    unsigned char *data = map_tiles();
    uint64_t ends[2];
    oriel_type_t far_apart;
    oriel_win_t win;
    fill_pattern(data, TILE, 1);
    fill_pattern(data + FOUR_GIB, TILE, 2);
    OK(oriel_type_vector(2, 1, FOUR_GIB, ORIEL_UINT64, &far_apart));
    OK(oriel_win_create(memory, size, 1, NULL, world, &win));
    OK(oriel_win_fence(0, win));
    if (rank == 0)
        OK(oriel_put(data, size, ORIEL_BYTE, right, 0, size, ORIEL_BYTE, win));
    OK(oriel_win_fence(0, win));
    if (left == 0)
        check_tiles(memory, data);
    if (rank == 0) {
        OK(oriel_get_accumulate(NULL, 0, ORIEL_UINT64, ends, 2, ORIEL_UINT64, right, 8, 1,
                                far_apart, ORIEL_NO_OP, win));
        memset(data + size - 64, 0, 64);
        OK(oriel_get(data + size - 64, 64, ORIEL_BYTE, right, size - 64, 64, ORIEL_BYTE, win));
    }
    OK(oriel_win_fence(0, win));
    if (rank == 0) {
        unsigned char *tail = new_pattern(TILE, 2);
        CHECK_BYTES(&ends[0], data + 8, 8);
        CHECK_BYTES(&ends[1], tail + 8, 8);
        CHECK_BYTES(data + FOUR_GIB, tail, TILE);
        free(tail);
    }
    OK(oriel_win_free(&win));
    OK(oriel_type_free(&far_apart));
    CHECK(munmap(memory, size) == 0 && munmap(data, size) == 0);
}

static long resident_kib(void)
{
    char line[128];
    char *second;
    malloc_trim(0);
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(line, sizeof line, file) && fclose(file) == 0);
    (void)strtol(line, &second, 10);
    return strtol(second, NULL, 10) * (sysconf(_SC_PAGESIZE) / 1024);
}

static int open_files(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder);
    while (readdir(folder))
        count++;
    CHECK(closedir(folder) == 0);
    return count;
}

static void check_growth(long before, long most_kib)
{
    const long growth = resident_kib() - before;
    if (growth > most_kib)
        FAIL("memory grew by %ld KiB, and may by %ld", growth, most_kib);
}

static void make_windows(int count)
{
    for (int i = 0; i < count; i++) {
        flavor = 1 + i % (one_host ? 4 : 3);
        window_t w = window_open_locked(64, INFO({"accumulate_ordering", i % 5 ? "none" : "raw"}));
        write_word(&w, i, right, 1);
        window_close_locked(&w);
    }
}

/* A leak of 32 bytes a window would show. */
CASE(growth, ten_thousand_windows_leave_nothing_behind)
{
    make_windows(1000);
    const long before = resident_kib();
    const int files = open_files();
    make_windows(10000);
    check_growth(before, 256);
    CHECK_EQ(open_files(), files);
}

static long page_faults(void)
{
    struct rusage usage;
    CHECK_EQ(getrusage(RUSAGE_SELF, &usage), 0);
    return usage.ru_minflt;
}

/* Rank 0 ends an epoch of 2 MiB before rank 1 posts. */
static void run_ahead(const window_t *w)
{
    static const char block[12000];
    const size_t bytes = sizeof block;
    if (rank == 0) {
        OK(oriel_win_start(&right, 1, 0, w->win));
        for (size_t sent = 0; sent < 2 << 20; sent += bytes)
            OK(oriel_put(block, bytes, ORIEL_BYTE, 1, 0, bytes, ORIEL_BYTE, w->win));
        OK(oriel_win_complete(w->win));
    }
    barrier();
    if (rank == 1) {
        OK(oriel_win_post(&left, 1, 0, w->win));
        OK(oriel_win_wait(w->win));
    }
    barrier();
}

/* Without reuse, each round would take 512 new pages. */
CASE(growth, early_messages_reuse_their_memory, .min_ranks = 2)
{
    enum { ROUNDS = 50 };
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = window_open(1 << 17, NULL);
    const long before = page_faults();
    for (int round = 0; round < ROUNDS; round++) {
        run_ahead(&w);
        malloc_trim(0); /* as a free does by itself, if nothing lies above */
    }
    CHECK(page_faults() - before < ROUNDS * 512 / 4);
    window_close(&w);
}

/* 160 MB in small puts, with no flush, towards a target that starts late. */
CASE(growth, a_flood_is_held_back_at_its_origin)
{
    static const char block[200];
    const long most_kib = rank == 0 ? 40000 : 12000;
    window_t w = window_open_locked(sizeof block, NULL);
    write_word(&w, 1, right, 0);
    barrier();
    const long before = resident_kib();
    if (rank != 0)
        pause_ms(200);
    for (int i = 0; rank == 0 && i < 800000; i++)
        OK(oriel_put(block, sizeof block, ORIEL_BYTE, right, byte_at(&w, right, 0), sizeof block,
                     ORIEL_BYTE, w.win));
    check_growth(before, most_kib);
    OK(oriel_win_flush(right, w.win));
    window_settle(&w);
    check_growth(before, most_kib);
    CHECK_EQ(w.words[0], left == 0 ? 0 : 1);
    window_close_locked(&w);
}
