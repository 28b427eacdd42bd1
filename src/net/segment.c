/* SPDX-License-Identifier: BSD-3-Clause */
#include "net/segment.h"

#include "net/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Small segments come in sizes of a power of two, and are kept for the next window when freed. */
enum {
    ORDER_LEAST = 6,
    ORDER_MOST = SEGMENT_SMALL_ORDER,
    ARENA_BYTES = 8 << 20,
    PAGE_LEAST = 4096
};
/* Larger ones are kept as spares, up to this many bytes in all, since new pages are slow. */
enum { SPARE_BYTES_MOST = 64 << 20 };
enum { RESERVE_STEP = 256 << 10 };
#define FOLDER "/dev/shm"

struct block {
    struct block *next;
    struct mapping *mapping;
    size_t skip;
    unsigned order; /* log2 of its size, or 0 if it has a mapping to itself */
};

static int file = -1;
static uint64_t file_end;
static struct mapping *arena;
static size_t arena_used;
static struct block *free_blocks[ORDER_MOST + 1]; /* by order, so the first are the spares */
static size_t spare_bytes;

static rlim_t file_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

static oriel_status_t file_extend(size_t length, bool is_arena, struct mapping **mapping)
{
    struct stat facts;
    if ((file < 0 && (file = open(FOLDER, O_TMPFILE | O_RDWR | O_CLOEXEC | O_EXCL, 0600)) < 0) ||
        fstat(file, &facts))
        return FAIL(ORIEL_ERR_NO_MEMORY, "cannot make a file in " FOLDER ": %s", strerror(errno));
    /* Going past the limit would raise a signal. */
    if (file_end + length > file_limit())
        return FAIL(ORIEL_ERR_NO_MEMORY, "%zu bytes of shared memory exceed `ulimit -f`", length);
    TRY(mapping_new(
        &(struct stretch){worker.process, file, file_end, length, (uint32_t)facts.st_ino, is_arena},
        file, mapping));
    file_end += length;
    return ORIEL_OK;
}

/*
 * Takes the pages now: a page that is missing at its first use would end the process. On older
 * kernels any signal undoes the whole call, so each must be shorter than a profiler's period.
 */
static oriel_status_t file_reserve(uint64_t offset, size_t bytes)
{
    struct statvfs space;
    int error =
        fstatvfs(file, &space) == 0 && space.f_blocks && bytes / space.f_frsize > space.f_bavail
            ? ENOSPC
            : 0;
    for (size_t done = 0; done < bytes && (!error || error == EINTR);) {
        const size_t step = MIN(bytes - done, RESERVE_STEP);
        error = posix_fallocate(file, (off_t)(offset + done), (off_t)step);
        done += error ? 0 : step;
        if (bytes > SEGMENT_SMALL_MOST) /* or others would wait, and might think the link cut */
            worker_poll();
    }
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

/*
 * Other processes cannot have this one's spares back, so together they may take only an eighth.
 * Spares also keep the file from shrinking, which matters under `ulimit -f`.
 */
static bool file_has_plenty(void)
{
    struct statvfs space;
    return file_limit() == RLIM_INFINITY && statvfs(FOLDER, &space) == 0 &&
           space.f_bavail >= space.f_blocks - space.f_blocks / 8;
}

/* Keeps the newest spares that fit in `room`. */
static void spares_trim(size_t room)
{
    spare_bytes = 0;
    for (struct block **link = free_blocks, *spare; (spare = *link);) {
        const size_t bytes = spare->mapping->stretch.length;
        if (spare_bytes + bytes <= room) {
            spare_bytes += bytes;
            link = &spare->next;
        } else {
            *link = spare->next;
            file_give_back(spare->mapping);
            free(spare);
        }
    }
}

static struct block *block_reuse(unsigned order, size_t bytes)
{
    for (struct block **link = &free_blocks[order], *block; (block = *link); link = &block->next) {
        const size_t spare = order ? 0 : block->mapping->stretch.length;
        if (order || (bytes <= spare && spare < 2 * bytes)) {
            *link = block->next;
            spare_bytes -= spare;
            return block;
        }
    }
    return NULL;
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

static unsigned order_of(size_t bytes)
{
    unsigned order = ORDER_LEAST;
    while (order && bytes > (size_t)1 << order)
        order = order == ORDER_MOST ? 0 : order + 1;
    return order;
}

bool segment_is_cheap(size_t bytes)
{
    const unsigned order = order_of(bytes);
    return order && (free_blocks[order] || file_has_plenty());
}

static oriel_status_t block_get(size_t bytes, struct block **block)
{
    const unsigned order = order_of(bytes);
    if ((*block = block_reuse(order, bytes)))
        return ORIEL_OK;
    if (spare_bytes && (bytes > spare_bytes || !file_has_plenty()))
        spares_trim(0);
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
    } else {
        block->next = free_blocks[block->order];
        free_blocks[block->order] = block;
        if (!block->order)
            spares_trim(file_has_plenty() ? SPARE_BYTES_MOST : 0);
    }
    *segment = (struct segment){0};
}

void segments_release(void)
{
    for (unsigned order = 0; order <= ORDER_MOST; order++)
        for (struct block *block; (block = free_blocks[order]); free(block))
            free_blocks[order] = block->next;
    mappings_release();
    if (file >= 0)
        close(file);
    arena = NULL;
    file = -1;
    file_end = spare_bytes = 0;
}
