/* SPDX-License-Identifier: BSD-3-Clause */
/* Windows that the host has no room for. starved.c fails each step of making one. */
#include "fault.h"

#include <stdlib.h>
#include <sys/mount.h>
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

CASE(shortage, full_dev_shm, .min_ranks = 2)
{
    require_test_host();
    CHECK(one_host);
    char options[32];
    (void)snprintf(options, sizeof options, "size=%zu", shared_bytes_used() + ranks * (4 << 20));
    CHECK_EQ(mount(NULL, "/dev/shm", NULL, MS_REMOUNT, options), 0);
    for (int round = 0; round < 20; round++) /* A leak would leave no room for the retry. */
        refused_and_retried((size_t)ranks * (4 << 20), "^rank 1: .*/dev/shm.*space");
}
