/* SPDX-License-Identifier: BSD-3-Clause */
#include "repeats.h"

#include <string.h>

/* A layout can be 9 times its recipe, or twice that with pairs: about 40 MB for all at worst. */
enum { PLACE_BITS = 6, BYTES_MOST = 32 << 10, WORDS_HASHED = 32 };

static struct repeat places[1 << PLACE_BITS];

/* The first numbers tell most recipes apart, and a comparison the rest. */
static uint64_t hash_of(const struct recipe *r)
{
    const uint64_t golden = 0x9e3779b97f4a7c15;
    uint64_t hash = (r->bytes << 8 ^ (uint64_t)r->combiner) * golden;
    for (size_t i = 0; i < WORDS_HASHED && r->arguments + i < (ptrdiff_t *)r->parts; i++)
        hash = (hash ^ hash >> 32 ^ (uint64_t)r->arguments[i]) * golden;
    return r->part_count ? (hash ^ hash >> 32 ^ (uintptr_t)r->parts[0]) * golden : hash;
}

static bool holds(const struct repeat *repeat, const struct recipe *r)
{
    return repeat->arguments && repeat->combiner == r->combiner && repeat->bytes == r->bytes &&
           !memcmp(repeat->arguments, r->arguments, r->bytes);
}

static void empty(struct repeat *repeat)
{
    if (repeat->type)
        (void)oriel_type_free(&repeat->type);
    free(repeat->arguments);
    repeat->arguments = NULL;
}

static bool reserve(struct repeat *repeat, const struct recipe *r)
{
    empty(repeat);
    if (!(repeat->arguments = malloc(r->bytes)))
        return false;
    memcpy(repeat->arguments, r->arguments, r->bytes);
    repeat->combiner = r->combiner, repeat->bytes = r->bytes;
    return true;
}

struct repeat *repeat_take(const struct recipe *r)
{
    if (!recipe_is_derived(r) || r->bytes > BYTES_MOST)
        return NULL;
    const uint64_t hash = hash_of(r);
    struct repeat *repeat = &places[hash >> (64 - PLACE_BITS)];
    /* Acquire: pairs with repeat_give_back(). */
    if (atomic_exchange_explicit(&repeat->taken, true, memory_order_acquire))
        return NULL;
    const bool seems_repeated = repeat->hash == hash;
    repeat->hash = hash;
    if (holds(repeat, r) || (seems_repeated && reserve(repeat, r)))
        return repeat;
    repeat_give_back(repeat);
    return NULL;
}

void repeats_stop(void)
{
    for (size_t i = 0; i < COUNT_OF(places); i++)
        empty(&places[i]);
}
