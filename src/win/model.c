/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The separate memory model. A third copy, the shadow, holds what the other two last agreed on, so
 * each direction can move exactly the bytes that changed on its side.
 */
#include "win/window.h"

oriel_status_t region_separate(struct region *region, struct segment *public_copy, bool shared)
{
    const size_t size = region->range.size;
    /* Words that are aligned in one copy must be so in the other. */
    const size_t skew = shared ? 0 : (uintptr_t)region->memory % CACHE_LINE;
    if (!size)
        return ORIEL_OK;
    TRY(segment_alloc(size + skew, 1, shared, public_copy));
    region->shadow = malloc(size);
    if (!region->shadow)
        return OUT_OF_MEMORY("a copy of the window");
    region->private_copy = region->memory;
    region->memory = public_copy->memory + skew;
    memcpy(region->shadow, region->private_copy, size);
    memcpy(region->memory, region->shadow, size);
    return ORIEL_OK;
}

void region_close(struct region *region, struct segment *public_copy)
{
    memory_deregister(&region->registration);
    segment_free(public_copy);
    free(region->shadow);
    free(region->holders);
}

/* Others may be writing bytes of `from` meanwhile; the next call picks those up. */
__attribute__((no_sanitize("thread"))) static void carry_changes(char *into, const char *from,
                                                                 char *shadow, size_t size)
{
    typedef uint64_t __attribute__((aligned(1), may_alias)) word;
    size_t at = 0;
    for (; at + sizeof(word) <= size; at += sizeof(word)) {
        const uint64_t seen = *(const volatile word *)(from + at);
        if (seen == *(word *)(shadow + at))
            continue;
        for (size_t i = 0; i < sizeof seen; i++)
            if (((const char *)&seen)[i] != shadow[at + i])
                into[at + i] = shadow[at + i] = ((const char *)&seen)[i];
    }
    for (; at < size; at++) {
        const char seen = *(const volatile char *)(from + at);
        if (seen != shadow[at])
            into[at] = shadow[at] = seen;
    }
}

void region_in(struct region *region)
{
    if (region->private_copy)
        carry_changes(region->private_copy, region->memory, region->shadow, region->range.size);
}

void window_reconcile_now(struct oriel_win *win, unsigned directions)
{
    worker_enter();
    full_fence();
    LIST_EACH (node, &win->hub.regions) {
        struct region *region = OWNER(node, struct region, link);
        if (directions & MODEL_OUT)
            carry_changes(region->memory, region->private_copy, region->shadow, region->range.size);
        if (directions & MODEL_IN)
            region_in(region);
    }
    worker_leave();
}
