/* SPDX-License-Identifier: BSD-3-Clause */
#include "handles.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t writers = PTHREAD_MUTEX_INITIALIZER;

static struct handle_slot *free_slot(struct handle_map *map, size_t bucket)
{
    struct handle_slot *slot = handle_slot(map, bucket, 0);
    if (slot)
        return slot;
    struct handle_overflow *more = calloc(1, sizeof *more);
    if (!more)
        return NULL;
    more->next = atomic_load_explicit(&map->overflow[bucket], memory_order_relaxed);
    atomic_store_explicit(&map->overflow[bucket], more, memory_order_release);
    return &more->slot;
}

void *handle_add(struct handle_map *map, handle_t handle, void *value)
{
    pthread_mutex_lock(&writers);
    void *in_force = handle_find(map, handle);
    struct handle_slot *slot = in_force ? NULL : free_slot(map, handle_bucket(handle));
    if (slot) {
        in_force = slot->value = value;
        atomic_store_explicit(&slot->handle, handle, memory_order_release);
    }
    pthread_mutex_unlock(&writers);
    return in_force;
}

void handle_remove(struct handle_map *map, handle_t handle, const void *value)
{
    pthread_mutex_lock(&writers);
    struct handle_slot *slot = handle_slot(map, handle_bucket(handle), handle);
    if (slot && slot->value == value) {
        atomic_store_explicit(&slot->handle, 0, memory_order_relaxed);
        slot->value = NULL;
    }
    pthread_mutex_unlock(&writers);
}
