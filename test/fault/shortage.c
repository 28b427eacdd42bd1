/* SPDX-License-Identifier: BSD-3-Clause */
/* Windows that the host has no room for. starved.c fails each step of making one. */
#include "fault.h"

#include <stdlib.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

static void refused_and_retried(size_t size, const char *cause)
{
    oriel_win_t win = NULL;
    void *base = NULL;
    REFUSED(oriel_win_allocate(rank == 1 ? size : 8, 1, NULL, world, &base, &win),
            ORIEL_ERR_NO_MEMORY, cause);
    CHECK(win == NULL);
    window_t w = window_open_locked(2 << 20, NULL);
    write_word(&w, rank, right, w.size / sizeof(int64_t) - 1);
    window_settle(&w);
    CHECK_EQ(w.words[w.size / sizeof(int64_t) - 1], left);
    window_close_locked(&w);
}

CASE(shortage, larger_than_memory, .min_ranks = 2)
{
    const size_t installed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    refused_and_retried(2 * installed, "^rank 1: .*bytes.*memory");
    refused_and_retried(PTRDIFF_MAX, "^rank 1: .*bytes.*memory");
}

static size_t shared_bytes_used(void)
{
    struct statvfs space;
    barrier();
    CHECK_EQ(statvfs("/dev/shm", &space), 0);
    barrier();
    return (space.f_blocks - space.f_bfree) * space.f_frsize;
}

static void leave_shared_bytes(size_t each)
{
    require_test_host();
    CHECK(one_host);
    char options[32];
    (void)snprintf(options, sizeof options, "size=%zu", shared_bytes_used() + ranks * each);
    CHECK_EQ(mount(NULL, "/dev/shm", NULL, MS_REMOUNT, options), 0);
    barrier();
}

/* Makes windows of these sizes in MiB, uses and frees them, and gives what each rank then keeps. */
static size_t kept_after(const size_t *sizes, size_t count, size_t before)
{
    window_t w[8];
    for (size_t i = 0; i < count; i++) {
        w[i] = window_open_locked(sizes[i] << 20, NULL);
        write_word(&w[i], (int64_t)i + 1, right, w[i].size / sizeof(int64_t) - 1);
        window_settle(&w[i]);
    }
    for (size_t i = 0; i < count; i++) {
        CHECK_EQ(w[i].words[w[i].size / sizeof(int64_t) - 1], i + 1);
        window_close_locked(&w[i]);
    }
    return (shared_bytes_used() - before) / (size_t)ranks >> 20;
}

#define KEPT_AFTER(...)                                                                            \
    kept_after((size_t[]){__VA_ARGS__}, COUNT(((size_t[]){__VA_ARGS__})), before)

CASE(shortage, freed_windows_serve_the_next_while_there_is_plenty, .min_ranks = 2)
{
    leave_shared_bytes(1 << 30);
    const size_t before = shared_bytes_used();
    CHECK_EQ(KEPT_AFTER(8, 8, 20), 36);
    CHECK_EQ(KEPT_AFTER(5, 11, 8), 36);
    CHECK_EQ(KEPT_AFTER(4), 40);  /* the others are too large for it */
    CHECK_EQ(KEPT_AFTER(30), 62); /* the oldest has made room */
    CHECK_EQ(KEPT_AFTER(65), 0);
    CHECK_EQ(KEPT_AFTER(20, 20), 40);
    leave_shared_bytes(1 << 20);
    CHECK_EQ(KEPT_AFTER(2, 38), 0);
    leave_shared_bytes(1 << 30);
    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 30, 1 << 30}), 0);
    CHECK_EQ(KEPT_AFTER(8), 0);
}

/* The first windows put their control words there. The last works without. */
CASE(shortage, user_memory_takes_at_most_an_eighth, .min_ranks = 2)
{
    enum { ROOM = 1 << 20, WINDOWS = 200 };
    static char data[5000];
    window_t w[WINDOWS];
    const oriel_win_t *last = &w[WINDOWS - 1].win;
    flavor = ORIEL_FLAVOR_CREATE;
    leave_shared_bytes(ROOM);
    const size_t before = shared_bytes_used();
    for (size_t i = 0; i < WINDOWS; i++)
        w[i] = window_open(sizeof data, NULL);
    const size_t each = (shared_bytes_used() - before) / (size_t)ranks;
    CHECK(each > 0 && each < ROOM / 6); /* rings, and ranks that look at once, add a little */
    for (int round = 0; round < 10; round++) {
        fill_pattern(data, sizeof data, (uint64_t)round);
        OK(oriel_win_fence(0, *last));
        OK(oriel_put(data, sizeof data, ORIEL_BYTE, right, 0, sizeof data, ORIEL_BYTE, *last));
        OK(oriel_win_fence(0, *last));
        CHECK_BYTES(w[WINDOWS - 1].bytes, data, sizeof data);
    }
    for (size_t i = 0; i < WINDOWS; i++)
        window_close(&w[i]);
}

CASE(shortage, full_dev_shm, .min_ranks = 2)
{
    leave_shared_bytes(4 << 20);
    for (int round = 0; round < 20; round++) /* A leak would leave no room for the retry. */
        refused_and_retried((size_t)ranks * (4 << 20), "^rank 1: .*/dev/shm.*space");
}
