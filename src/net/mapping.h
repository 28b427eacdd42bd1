/* SPDX-License-Identifier: BSD-3-Clause */
/* The stretches of shared files, its own and its neighbours', that this process has mapped. */
#ifndef ORIEL_NET_MAPPING_H
#define ORIEL_NET_MAPPING_H

#include "base/base.h"

/* Tells another process on this host how to map a segment. All zero for none. */
struct place {
    struct stretch {
        int32_t pid, fd;
        uint64_t offset, length;
        uint32_t inode;    /* after a restart of Oriel, the same fd is another file */
        uint32_t is_arena; /* small segments share it, so it stays mapped */
    } stretch;
    uint64_t skip;
};

struct mapping {
    struct stretch stretch;
    char *memory;
    size_t users;
};

/* All need ownership of the worker. These two make the caller a user of the mapping. */
oriel_status_t mapping_new(const struct stretch *stretch, int fd, struct mapping **made);
oriel_status_t place_map(const struct place *place, struct mapping **mapping, char **memory);
/* The same for a place in an arena, which stays mapped. NULL on failure. */
char *place_in_arena(const struct place *place);
void mapping_release(struct mapping *mapping);

void mappings_release(void);

#endif
