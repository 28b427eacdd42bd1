/* SPDX-License-Identifier: BSD-3-Clause */
/* Growable structs, a reserve of memory, a hash and the clock. */
#include "base/base.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

static oriel_status_t caller_size(const void *theirs, size_t *size)
{
    memcpy(size, theirs, sizeof *size);
    if (*size <= sizeof *size)
        return FAIL(ORIEL_ERR_ARG, "struct_size is %zu; set it to the sizeof the struct", *size);
    return ORIEL_OK;
}

oriel_status_t struct_read(void *ours, size_t size, const void *theirs)
{
    size_t known = 0;
    TRY(caller_size(theirs, &known));
    memset(ours, 0, size);
    memcpy(ours, theirs, MIN(size, known));
    return ORIEL_OK;
}

oriel_status_t struct_write(void *theirs, const void *ours, size_t size)
{
    size_t known = 0;
    TRY(caller_size(theirs, &known));
    memcpy((size_t *)theirs + 1, (const size_t *)ours + 1, MIN(size, known) - sizeof known);
    return ORIEL_OK;
}

enum {
    RESERVE_BYTES = 120 * 1024
}; /* less than what malloc maps apart, so that it stays at hand */

/* Relaxed throughout: nobody reads or writes the memory itself. */
static void *_Atomic reserve;

void reserve_renew(void)
{
    if (!atomic_load_explicit(&reserve, memory_order_relaxed))
        free(atomic_exchange_explicit(&reserve, malloc(RESERVE_BYTES), memory_order_relaxed));
}

bool reserve_release(void)
{
    void *memory = atomic_exchange_explicit(&reserve, NULL, memory_order_relaxed);
    const bool had_any = memory;
    free(memory);
    return had_any;
}

void *malloc_vital(size_t bytes)
{
    void *memory = malloc(bytes);
    return memory || !reserve_release() ? memory : malloc(bytes);
}

int by_key(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

oriel_status_t descriptors_check(int needed, const char *user)
{
    int spare = 0;
    for (int fd = 0, limit = getdtablesize(); fd < limit && spare < needed; fd++)
        spare += fcntl(fd, F_GETFD) < 0;
    if (spare < needed)
        return FAIL(ORIEL_ERR_NO_MEMORY, "%s needs %d descriptors, but `ulimit -n` leaves %d", user,
                    needed, spare);
    return ORIEL_OK;
}

/* FNV-1a. */
uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size)
{
    uint64_t hash = seed ^ 0xcbf29ce484222325U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3U;
    return hash;
}

uint64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}
