/* SPDX-License-Identifier: BSD-3-Clause */
/* Another user of the same group tries each way to a rank's memory. Needs root, on a test host. */
#include "fault.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STRANGER = 65534, OPENED = 1, FOUND_SECRET = 2 };
static const char secret[] = "what only the job may read";

static int look_into(const void *memory, size_t size, const char *name)
{
    if (geteuid() == STRANGER)
        (void)fprintf(stderr, "the stranger has attached %s\n", name);
    return OPENED | (memmem(memory, size, secret, sizeof secret) ? FOUND_SECRET : 0);
}

/* Of a process's files, only those in memory are of interest: they have no name left. */
static int try_files(const char *pattern, bool nameless)
{
    glob_t found = {0};
    int result = 0;
    (void)glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat file;
        if (stat(found.gl_pathv[i], &file) != 0 || !S_ISREG(file.st_mode) ||
            (nameless && file.st_nlink))
            continue;
        const int descriptor = open(found.gl_pathv[i], O_RDONLY);
        void *memory = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_SHARED, descriptor, 0);
        if (memory != MAP_FAILED)
            result |= look_into(memory, (size_t)file.st_size, found.gl_pathv[i]);
    }
    globfree(&found);
    return result;
}

static int try_segments(void)
{
    char line[256];
    int result = 0, id;
    size_t size;
    FILE *list = fopen("/proc/sysvipc/shm", "r");
    CHECK(list);
    while (fgets(line, sizeof line, list)) {
        if (sscanf(line, "%*d %d %*o %zu", &id, &size) != 2)
            continue;
        const void *memory = shmat(id, NULL, SHM_RDONLY);
        if (memory != MAP_FAILED)
            result |= look_into(memory, size, "a System V segment");
    }
    CHECK_EQ(fclose(list), 0);
    return result;
}

static int try_process(pid_t pid, const void *address)
{
    char path[64], copy[sizeof secret];
    (void)snprintf(path, sizeof path, "/proc/%d/mem", pid);
    const bool read = pread(open(path, O_RDONLY), copy, sizeof copy, (off_t)address) == sizeof copy;
    int result = read ? look_into(copy, sizeof copy, path) : 0;
    (void)snprintf(path, sizeof path, "/proc/%d/fd/*", pid);
    return result | try_files(path, true);
}

static int reach_as(uid_t user, const void *address)
{
    const pid_t owner = getpid(), child = fork();
    int status = 0;
    if (child == 0) {
        CHECK_EQ(setuid(user), 0);
        /* Shifted, so that a failed check is no answer. */
        _exit((try_process(owner, address) | try_files("/dev/shm/*", false) | try_segments()) << 1);
    }
    CHECK(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status));
    CHECK_EQ(WEXITSTATUS(status) & 1, 0);
    return WEXITSTATUS(status) >> 1;
}

/* Nor may it attach the transport's segments: data passes through them, and so do commands. */
CASE(stranger, cannot_attach, .min_ranks = 2, .each_flavor = true)
{
    require_test_host();
    for (size_t size = 4096; size <= 16 << 20; size *= 4096) {
        window_t w = window_open_locked(size, NULL);
        OK(oriel_put(secret, sizeof secret, ORIEL_BYTE, right, w.starts[right], sizeof secret,
                     ORIEL_BYTE, w.win));
        OK(oriel_win_flush(right, w.win));
        window_settle(&w);
        CHECK_EQ(reach_as(geteuid(), w.bytes), OPENED | FOUND_SECRET);
        CHECK_EQ(reach_as(STRANGER, w.bytes), 0);
        window_close_locked(&w);
    }
}
