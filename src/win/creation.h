/* SPDX-License-Identifier: BSD-3-Clause */
/* A window that is being made, and the local work between the rounds of create.c. */
#ifndef ORIEL_WIN_CREATION_H
#define ORIEL_WIN_CREATION_H

#include "win/window.h"

struct wish {
    struct info_summary info;
    struct extent extent;
    struct place control; /* or all zero */
    uint64_t host, cores;
    uint32_t port;
    uint8_t flavor, paths;
    uint8_t has_rdma, forces_rdma, has_thread;
};

struct site {
    struct vote vote;
    struct place control, data;
};

struct creation {
    struct oriel_win *win;
    struct port *team;
    struct wish *wishes;
    struct site *sites;
    bool shares;          /* memory, with other ranks of this host */
    bool shows;           /* only its control words, for their views */
    bool contiguous;      /* rank 0 allocates for all */
    bool has_moved;       /* its control words, from where its wish said */
    size_t offered_bytes; /* of the control words in the wish */
};

static inline bool allocates(oriel_flavor_t flavor)
{
    return flavor == ORIEL_FLAVOR_ALLOCATE || flavor == ORIEL_FLAVOR_SHARED;
}

/* For two ranks with user memory, the message that carries their operations is the faster. */
static inline bool may_have_crews(const struct oriel_win *win, unsigned paths)
{
    return paths & ORIEL_PATH_DIRECT && (win->hub.ranks > 2 || allocates(win->flavor));
}

/* plan.c: needs the wishes. */
oriel_status_t creation_plan(struct creation *creation);

/* memory.c: before the wishes, after the plan, and after the sites. */
void creation_offer_control(struct creation *creation, struct wish *wish);
oriel_status_t creation_allocate(struct creation *creation);
oriel_status_t creation_connect(struct creation *creation);

#endif
