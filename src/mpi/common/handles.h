/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A map from MPI handles, which are integers or pointers, to what stands for them here. A lookup
 * takes no lock: slots are reused but never freed, and MPI forbids freeing a handle during its use.
 */
#ifndef MPI_COMMON_HANDLES_H
#define MPI_COMMON_HANDLES_H

#include "errors.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { HANDLE_BUCKET_BITS = 12 };

/* The bits that vary most: those of a pointer above its alignment, or MPICH's index. */
#ifdef OPEN_MPI
typedef uintptr_t handle_t;
enum { HANDLE_SHIFT = 4 };
#else
typedef uint32_t handle_t;
enum { HANDLE_SHIFT = 0 };
#endif

struct handle_slot {
    _Alignas(16) _Atomic handle_t handle; /* 0 in a free slot. */
    void *value;
};

struct handle_overflow {
    struct handle_slot slot;
    struct handle_overflow *next;
};

struct handle_map {
    struct handle_slot slots[1 << HANDLE_BUCKET_BITS];
    struct handle_overflow *_Atomic overflow[1 << HANDLE_BUCKET_BITS];
};

ALWAYS_INLINE size_t handle_bucket(handle_t handle)
{
    return (handle >> HANDLE_SHIFT) % (1 << HANDLE_BUCKET_BITS);
}

ALWAYS_INLINE struct handle_slot *handle_slot(struct handle_map *map, size_t bucket,
                                              handle_t handle)
{
    struct handle_slot *slot = &map->slots[bucket];
    if (UNLIKELY(atomic_load_explicit(&slot->handle, memory_order_acquire) != handle)) {
        struct handle_overflow *more =
            atomic_load_explicit(&map->overflow[bucket], memory_order_acquire);
        while (more && atomic_load_explicit(&more->slot.handle, memory_order_acquire) != handle)
            more = more->next;
        return more ? &more->slot : NULL;
    }
    return slot;
}

/* Returns NULL for an unknown handle. */
ALWAYS_INLINE void *handle_find(struct handle_map *map, handle_t handle)
{
    struct handle_slot *slot = handle_slot(map, handle_bucket(handle), handle);
    return slot ? slot->value : NULL;
}

/* Looks only where a handle is unless it met another. The handle 0 may give the value NULL. */
ALWAYS_INLINE bool handle_at_hand(struct handle_map *map, handle_t handle, void **value)
{
    struct handle_slot *slot = &map->slots[handle_bucket(handle)];
    if (UNLIKELY(atomic_load_explicit(&slot->handle, memory_order_acquire) != handle))
        return false;
    *value = slot->value;
    return true;
}

/* Returns the value in force, which is another if a thread came first, or NULL without memory. */
void *handle_add(struct handle_map *map, handle_t handle, void *value);

/* Unless the handle has another value by now. */
void handle_remove(struct handle_map *map, handle_t handle, const void *value);

#endif
