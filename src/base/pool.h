/* SPDX-License-Identifier: BSD-3-Clause */
/* A free list of objects of one size, so that a steady stream of operations allocates nothing. */
#ifndef ORIEL_BASE_POOL_H
#define ORIEL_BASE_POOL_H

#include "base/base.h"

struct pool {
    size_t size;
    void *first;
};

static inline void *pool_get(struct pool *pool)
{
    void *object = pool->first;
    if (UNLIKELY(!object))
        return malloc_vital(pool->size);
    memcpy(&pool->first, object, sizeof object);
    return object;
}

static inline void pool_put(struct pool *pool, void *object)
{
    memcpy(object, &pool->first, sizeof object);
    pool->first = object;
}

static inline void pool_drain(struct pool *pool)
{
    while (pool->first)
        free(pool_get(pool));
}

#endif
