/* SPDX-License-Identifier: BSD-3-Clause */
#include "net/segment.h"

#include "net/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Small segments come in sizes of a power of two, and are kept for the next window when freed. */
enum { ORDER_LEAST = 6, ORDER_MOST = 20, ARENA_BYTES = 8 << 20, PAGE_LEAST = 4096 };
#define FOLDER "/dev/shm"

struct mapping {
    struct stretch stretch;
    char *memory;
    size_t users;
};

struct block {
    struct block *next;
    struct mapping *mapping;
    size_t skip;
    unsigned order; /* log2 of its size, or 0 if it has a mapping to itself */
};

static int file = -1;
static uint64_t file_end;
static void *mappings; /* a tsearch tree */
static struct mapping *arena;
static size_t arena_used;
static struct block *free_blocks[ORDER_MOST + 1];

static int by_stretch(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct stretch));
}

static void mapping_destroy(void *mapping)
{
    munmap(((struct mapping *)mapping)->memory, ((struct mapping *)mapping)->stretch.length);
    free(mapping);
}

static oriel_status_t mapping_new(const struct stretch *stretch, int fd, struct mapping **made)
{
    char *memory =
        mmap(NULL, stretch->length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)stretch->offset);
    if (memory == MAP_FAILED)
        return FAIL(ORIEL_ERR_NO_MEMORY, "cannot map %zu bytes of shared memory: %s",
                    (size_t)stretch->length, strerror(errno));
    struct mapping *mapping = malloc(sizeof *mapping);
    if (mapping)
        *mapping = (struct mapping){*stretch, memory, 1};
    if (mapping && tsearch(mapping, &mappings, by_stretch)) {
        *made = mapping;
        return ORIEL_OK;
    }
    munmap(memory, stretch->length);
    free(mapping);
    return OUT_OF_MEMORY("a mapping");
}

oriel_status_t place_map(const struct place *place, struct mapping **mapping, char **memory)
{
    char path[64];
    *memory = NULL;
    if (!place->stretch.length)
        return ORIEL_OK;
    struct mapping **found = tfind(&place->stretch, &mappings, by_stretch);
    if (found) {
        *mapping = *found;
        (*found)->users++;
    } else {
        (void)snprintf(path, sizeof path, "/proc/%d/fd/%d", place->stretch.pid, place->stretch.fd);
        const int fd = open(path, O_RDWR | O_CLOEXEC);
        if (fd < 0)
            return FAIL(errno == ENOENT ? ORIEL_ERR_PEER_FAILED : ORIEL_ERR_NO_MEMORY,
                        "cannot open a peer's shared memory, %s: %s", path, strerror(errno));
        const oriel_status_t status = mapping_new(&place->stretch, fd, mapping);
        close(fd);
        TRY(status);
    }
    *memory = (*mapping)->memory + place->skip;
    return ORIEL_OK;
}

void mapping_release(struct mapping *mapping)
{
    if (!mapping || --mapping->users || mapping->stretch.is_arena)
        return;
    tdelete(mapping, &mappings, by_stretch);
    mapping_destroy(mapping);
}

static oriel_status_t file_extend(size_t length, bool is_arena, struct mapping **mapping)
{
    struct rlimit limit;
    if (file < 0 && (file = open(FOLDER, O_TMPFILE | O_RDWR | O_CLOEXEC | O_EXCL, 0600)) < 0)
        return FAIL(ORIEL_ERR_NO_MEMORY, "cannot make a file in " FOLDER ": %s", strerror(errno));
    /* Going past the limit would raise a signal. */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && file_end + length > limit.rlim_cur)
        return FAIL(ORIEL_ERR_NO_MEMORY, "%zu bytes of shared memory exceed `ulimit -f`", length);
    TRY(mapping_new(&(struct stretch){worker.process, file, file_end, length, is_arena}, file,
                    mapping));
    file_end += length;
    return ORIEL_OK;
}

/* Takes the pages now: a page that is missing at its first use would end the process. */
static oriel_status_t file_reserve(uint64_t offset, size_t bytes)
{
    struct statvfs space;
    int error =
        fstatvfs(file, &space) == 0 && space.f_blocks && bytes / space.f_frsize > space.f_bavail
            ? ENOSPC
            : EINTR;
    while (error == EINTR)
        error = posix_fallocate(file, (off_t)offset, (off_t)bytes);
    if (error)
        return FAIL(ORIEL_ERR_NO_MEMORY, "cannot get %zu bytes in " FOLDER ": %s", bytes,
                    strerror(error));
    return ORIEL_OK;
}

static void file_give_back(struct mapping *mapping)
{
    const struct stretch *stretch = &mapping->stretch;
    if (fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)stretch->offset,
                  (off_t)stretch->length))
        warn("cannot give shared memory back: %s", strerror(errno));
    if (stretch->offset + stretch->length == file_end && mapping->users == 1)
        file_end = stretch->offset;
    mapping_release(mapping);
}

static oriel_status_t block_fill(struct block *block, size_t bytes)
{
    if (!block->order) {
        bytes = round_up(bytes, (size_t)sysconf(_SC_PAGESIZE));
        TRY(file_extend(bytes, false, &block->mapping));
        const oriel_status_t status = file_reserve(block->mapping->stretch.offset, bytes);
        if (status != ORIEL_OK)
            file_give_back(block->mapping);
        return status;
    }
    bytes = (size_t)1 << block->order;
    block->skip = round_up(arena_used, MIN(bytes, PAGE_LEAST));
    if (!arena || block->skip + bytes > ARENA_BYTES) {
        TRY(file_extend(ARENA_BYTES, true, &arena));
        block->skip = arena_used = 0;
    }
    TRY(file_reserve(arena->stretch.offset + block->skip, bytes));
    block->mapping = arena;
    arena_used = block->skip + bytes;
    return ORIEL_OK;
}

static oriel_status_t block_get(size_t bytes, struct block **block)
{
    unsigned order = ORDER_LEAST;
    while (order && bytes > (size_t)1 << order)
        order = order == ORDER_MOST ? 0 : order + 1;
    if ((*block = free_blocks[order])) {
        free_blocks[order] = (*block)->next;
        return ORIEL_OK;
    }
    struct block made = {.order = order}, *copy = malloc(sizeof *copy);
    const oriel_status_t status = copy ? block_fill(&made, bytes) : OUT_OF_MEMORY("a segment");
    if (status == ORIEL_OK)
        *(*block = copy) = made;
    else
        free(copy);
    return status;
}

oriel_status_t segment_alloc(size_t bytes, size_t alignment, bool shared, struct segment *segment)
{
    static size_t installed;
    if (!installed)
        installed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    if (!bytes)
        return ORIEL_OK;
    if (bytes > installed)
        return FAIL(ORIEL_ERR_NO_MEMORY, "%zu bytes are more than the %zu of this host's memory",
                    bytes, installed);
    alignment = MAX(alignment, bytes < PAGE_LEAST ? CACHE_LINE : PAGE_LEAST);
    if (!shared) {
        segment->memory = aligned_alloc(alignment, round_up(bytes, alignment));
        return segment->memory ? ORIEL_OK
                               : FAIL(ORIEL_ERR_NO_MEMORY, "out of memory for %zu bytes", bytes);
    }
    TRY(block_get(alignment <= PAGE_LEAST ? MAX(bytes, alignment) : bytes + alignment,
                  &segment->block));
    const struct mapping *mapping = segment->block->mapping;
    segment->memory =
        (char *)round_up((uintptr_t)mapping->memory + segment->block->skip, alignment);
    segment->place =
        (struct place){mapping->stretch, (uint64_t)(segment->memory - mapping->memory)};
    return ORIEL_OK;
}

void segment_free(struct segment *segment)
{
    struct block *block = segment->block;
    if (!block) {
        free(segment->memory);
    } else if (block->order) {
        block->next = free_blocks[block->order];
        free_blocks[block->order] = block;
    } else {
        file_give_back(block->mapping);
        free(block);
    }
    *segment = (struct segment){0};
}

void segments_release(void)
{
    for (unsigned order = ORDER_LEAST; order <= ORDER_MOST; order++)
        for (struct block *block; (block = free_blocks[order]); free(block))
            free_blocks[order] = block->next;
    tdestroy(mappings, mapping_destroy);
    if (file >= 0)
        close(file);
    mappings = arena = NULL;
    file = -1;
    file_end = 0;
}
