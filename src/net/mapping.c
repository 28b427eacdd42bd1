/* SPDX-License-Identifier: BSD-3-Clause */
#include "net/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void *mappings; /* a tsearch tree */

static int by_stretch(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct stretch));
}

static void mapping_destroy(void *mapping)
{
    munmap(((struct mapping *)mapping)->memory, ((struct mapping *)mapping)->stretch.length);
    free(mapping);
}

oriel_status_t mapping_new(const struct stretch *stretch, int fd, struct mapping **made)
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

char *place_in_arena(const struct place *place)
{
    struct mapping *mapping = NULL;
    char *memory = NULL;
    return place_map(place, &mapping, &memory) == ORIEL_OK ? memory : NULL;
}

void mapping_release(struct mapping *mapping)
{
    if (!mapping || --mapping->users || mapping->stretch.is_arena)
        return;
    tdelete(mapping, &mappings, by_stretch);
    mapping_destroy(mapping);
}

void mappings_release(void)
{
    tdestroy(mappings, mapping_destroy);
    mappings = NULL;
}
