/* SPDX-License-Identifier: BSD-3-Clause */
/* Many operations and many windows. */
#include "fault.h"

#include <stdlib.h>

enum { FLAT_BYTES = 16 << 20, BLOCK_WORDS = 512 };

/* Every rank but 0 adds to rank 0's words, or puts or gets, and flushes only at the end. */
static void flood(window_t *w, long operations, size_t words)
{
    static int64_t ones[BLOCK_WORDS], fetched[BLOCK_WORDS];
    for (size_t i = 0; i < words; i++)
        ones[i] = 1;
    const ptrdiff_t own = word_at(w, 0, (size_t)rank * BLOCK_WORDS);
    for (long i = 0; rank && i < operations; i += 4) {
        OK(oriel_put(ones, words, ORIEL_INT64, 0, own, words, ORIEL_INT64, w->win));
        OK(oriel_get(fetched, words, ORIEL_INT64, 0, word_at(w, 0, (size_t)ranks * BLOCK_WORDS),
                     words, ORIEL_INT64, w->win));
        for (int j = 0; j < 2; j++)
            OK(oriel_accumulate(ones, words, ORIEL_INT64, 0, w->starts[0], words, ORIEL_INT64,
                                ORIEL_SUM, w->win));
    }
}

static size_t peak_bytes(void)
{
    char line[128];
    size_t kib = 0;
    FILE *file = fopen("/proc/self/status", "r");
    CHECK(file);
    while (fgets(line, sizeof line, file) && sscanf(line, "VmHWM: %zu", &kib) != 1)
        continue;
    CHECK(kib && fclose(file) == 0);
    return kib << 10;
}

static void stays_flat(long operations, size_t words, int target_pause_ms)
{
    window_t w = window_open_locked((size_t)(ranks + 1) * BLOCK_WORDS * sizeof(int64_t), NULL);
    flood(&w, 100, words);
    OK(oriel_win_flush_all(w.win));
    barrier();
    const size_t before = peak_bytes();
    const int64_t total = (100 + operations) / 2 * (ranks - 1);
    flood(&w, operations, words);
    for (; rank == 0 && target_pause_ms && w.words[0] < total; pause_ms(target_pause_ms))
        oriel_progress();
    OK(oriel_win_flush_all(w.win));
    window_settle(&w);
    CHECK(rank || (w.words[0] == total && w.words[words - 1] == total));
    printf("rank %d grew by %zu KiB\n", rank, (peak_bytes() - before) >> 10);
    CHECK(peak_bytes() - before < FLAT_BYTES);
    window_close_locked(&w);
}

CASE(flood, ten_million_unflushed, .min_ranks = 2, .each_flavor = true)
{
    stays_flat(10000000, 1, 0);
}

/* With ORIEL_PROGRESS=off, so that the target serves only between its pauses. */
CASE(flood, slow_target, .min_ranks = 8, .each_flavor = true)
{
    stays_flat(12000, BLOCK_WORDS, 1);
}

CASE(flood, ten_thousand_windows, .min_ranks = 2, .each_flavor = true)
{
    enum { WINDOWS = 10000 };
    window_t *all = allocate(WINDOWS * sizeof *all);
    const size_t before = resident_bytes();
    for (int64_t i = 0; i < WINDOWS; i++)
        all[i] = window_open_locked(sizeof i, NULL);
    for (int64_t i = 0; i < WINDOWS; i++)
        write_word(&all[i], i * ranks + rank, right, 0);
    barrier();
    if (rank == 0)
        printf("%s: %zu bytes a window\n", check_case, (resident_bytes() - before) / WINDOWS);
    for (int64_t i = 0; i < WINDOWS; i++) {
        OK(oriel_win_sync(all[i].win));
        CHECK_EQ(all[i].words[0], i * ranks + left);
        window_close_locked(&all[i]);
    }
    free(all);
}
