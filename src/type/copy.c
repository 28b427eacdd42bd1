/* SPDX-License-Identifier: BSD-3-Clause */
/* Large, strided and listed copies. */
#include "type/crumbs.h"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

/* One side of many blocks: at a stride, or at offsets if it has those. */
struct places {
    struct side side;
    const crumb_offset *offsets;
};

INLINE char *place_next(struct places *places)
{
    const uintptr_t at = places->side.at;
    if (places->offsets)
        return (char *)(at + (uintptr_t)*places->offsets++);
    side_skip(&places->side, 1);
    return (char *)at;
}

/* Copies blocks of `move` to 2 * `move` bytes as a first and a last part, which may overlap. */
INLINE void copy_ends(struct places into, struct places from, size_t bytes, size_t blocks,
                      size_t move)
{
    const size_t last = bytes - move;
#pragma GCC unroll 4
    for (; blocks; blocks--) {
        char *out = place_next(&into), *in = place_next(&from);
        memcpy(out, in, move);
        if (last)
            memcpy(out + last, in + last, move);
    }
}

typedef char __attribute__((vector_size(32), aligned(1), may_alias)) vector;

INLINE void copy_pair(uintptr_t into, uintptr_t from)
{
    const vector first = ((const vector *)from)[0], second = ((const vector *)from)[1];
    ((vector *)into)[0] = first, ((vector *)into)[1] = second;
}

/* Saves a call per block, which needs two vectors or more. Stores between its ends are aligned. */
VECTORISED static void copy_medium(struct side into, struct side from, size_t bytes, size_t blocks)
{
    const size_t pair = 2 * sizeof(vector);
    for (; blocks; blocks--, side_skip(&into, 1), side_skip(&from, 1)) {
        *(vector *)into.at = *(const vector *)from.at;
        for (size_t at = sizeof(vector) - into.at % sizeof(vector); at + pair < bytes; at += pair)
            copy_pair(into.at + at, from.at + at);
        copy_pair(into.at + bytes - pair, from.at + bytes - pair);
    }
}

enum { CHUNK = 128 * 1024, ALIAS_PERIOD = 4096, PREFETCH_AHEAD = 2048 };

/* GCC 12 has no name for it. */
static bool is_zen_5(void)
{
    return CPU_IS("amd") && CPU_HAS("avx512vp2intersect");
}

bool string_copy_crawls(const void *into, const void *from)
{
    return ((uintptr_t)into - (uintptr_t)from) % ALIAS_PERIOD - 1 < CACHE_LINE - 1 &&
           is_zen_3_or_4();
}

enum way { BY_LIBRARY, BY_VECTORS, BY_PREFETCHED_VECTORS };

/*
 * On Zen 3 and 4, vectors match the library, and on Zen 3 gain up to 40% in a core's cache. For
 * data of the shared cache's size, prefetches gain 7 to 10% on Zen 3 and lose 20% on Zen 4. GCC 12
 * calls both znver3, but Zen 4 has AVX-512.
 */
static enum way fastest_way(const char *into, const char *from, size_t bytes)
{
    if (is_zen_3_or_4() && bytes <= 8 << 20)
        return bytes < 256 << 10 || CPU_HAS("avx512f") ? BY_VECTORS : BY_PREFETCHED_VECTORS;
    return string_copy_crawls(into, from) ? BY_VECTORS : BY_LIBRARY;
}

VECTORISED static void copy_by_vectors(char *into, const char *from, size_t bytes, bool prefetch)
{
    size_t done = -(uintptr_t)into % sizeof(vector);
    memmove(into, from, done);
    for (; bytes - done >= 4 * sizeof(vector); done += 4 * sizeof(vector)) {
        for (size_t line = 0; prefetch && line < 4 * sizeof(vector); line += CACHE_LINE) {
            __builtin_prefetch((const void *)((uintptr_t)from + done + PREFETCH_AHEAD + line));
            __builtin_prefetch((const void *)((uintptr_t)into + done + PREFETCH_AHEAD + line));
        }
        const vector *in = (const vector *)(from + done);
        const vector a = in[0], b = in[1], c = in[2], d = in[3];
        vector *out = (vector *)(into + done);
        out[0] = a, out[1] = b, out[2] = c, out[3] = d;
    }
    memmove(into + done, from + done, bytes - done);
}

/*
 * glibc's string instruction is usually the fastest, but it drops that above the size of a core's
 * cache, hence the chunks.
 */
void copy_large(char *into, const char *from, size_t bytes)
{
    const enum way way = fastest_way(into, from, bytes);
    if (UNLIKELY((uintptr_t)into - (uintptr_t)from < bytes))
        memmove(into, from, bytes);
    else if (way != BY_LIBRARY)
        copy_by_vectors(into, from, bytes, way == BY_PREFETCHED_VECTORS);
    else
        for (size_t done = 0; done < bytes; done += CHUNK)
            memmove(into + done, from + done, MIN(bytes - done, CHUNK));
}

INLINE void stream_block(char *into, const char *from, size_t bytes)
{
    size_t done = MIN(-(uintptr_t)into % CACHE_LINE, bytes);
    memcpy(into, from, done);
#ifdef __x86_64__
    for (; bytes - done >= CACHE_LINE; done += CACHE_LINE) {
#pragma GCC unroll 4
        for (size_t at = done; at < done + CACHE_LINE; at += sizeof(__m128i))
            _mm_stream_si128((void *)(into + at), _mm_loadu_si128((const void *)(from + at)));
    }
#endif
    memcpy(into + done, from + done, bytes - done);
}

void copy_past_caches(struct side into, struct side from, size_t bytes, size_t blocks)
{
    for (; blocks; blocks--, side_skip(&into, 1), side_skip(&from, 1))
        stream_block((char *)into.at, (const char *)from.at, bytes);
#ifdef __x86_64__
    _mm_sfence();
#endif
}

enum { FIXED_MOST = 128 /* bytes */, PACED_LEAST = 64 /* blocks */ };

/* A call to memcpy costs more than a small block does, so those are copied by fixed-size moves. */
INLINE void copy_small(struct places into, struct places from, size_t bytes, size_t blocks)
{
    if (bytes == 8)
        copy_ends(into, from, 8, blocks, 8);
    else if (bytes == 4)
        copy_ends(into, from, 4, blocks, 4);
    else if (bytes < 4)
        bytes == 1 ? copy_ends(into, from, 1, blocks, 1) : copy_ends(into, from, bytes, blocks, 2);
    else if (bytes < 8)
        copy_ends(into, from, bytes, blocks, 4);
    else if (bytes < 16)
        copy_ends(into, from, bytes, blocks, 8);
    else if (bytes < 32)
        copy_ends(into, from, bytes, blocks, 16);
    else if (bytes <= 64)
        copy_ends(into, from, bytes, blocks, 32);
    else
        copy_ends(into, from, bytes, blocks, 64);
}

/*
 * On Zen 5, stores to one set of the cache take twice as long if many of them wait at once,
 * probably since their lines evict one another. Stores to the stack in between leave fewer waiting.
 */
static NOINLINE void copy_paced(struct side into, struct side from, size_t bytes, size_t blocks)
{
    for (; blocks; blocks--, side_skip(&into, 1), side_skip(&from, 1)) {
        volatile long padding[4];
        padding[0] = 0, padding[1] = 0, padding[2] = 0, padding[3] = 0;
        (void)padding;
        copy_bytes((void *)into.at, (const void *)from.at, bytes);
    }
}

/* With other strides, pacing would slow down data that is in no near cache. */
INLINE bool needs_pacing(struct side into, size_t blocks)
{
    return UNLIKELY(into.stride % ALIAS_PERIOD == 0) && blocks >= PACED_LEAST && is_zen_5();
}

void copy_blocks(struct side into, struct side from, size_t bytes, size_t blocks)
{
    if (blocks == 1)
        copy_bytes((void *)into.at, (const void *)from.at, bytes);
    else if (bytes <= FIXED_MOST && needs_pacing(into, blocks))
        copy_paced(into, from, bytes, blocks);
    else if (bytes <= FIXED_MOST)
        copy_small((struct places){into, NULL}, (struct places){from, NULL}, bytes, blocks);
    else if (bytes <= 1024)
        copy_medium(into, from, bytes, blocks);
    else
        for (; blocks; blocks--, side_skip(&into, 1), side_skip(&from, 1))
            copy_bytes((void *)into.at, (const void *)from.at, bytes);
}

/* Twice as fast as a call for each block. */
VECTORISED static void copy_mixed(struct trail into, struct trail from, const crumb_size *sizes,
                                  size_t count)
{
    for (size_t i = 0, done = 0, bytes = 0; i < count; i++, done += bytes) {
        char *out = (char *)trail_at(into, i, done);
        const char *in = (const char *)trail_at(from, i, done);
        bytes = sizes[i];
        if (bytes - sizeof(vector) <= CRUMB_MOST) {
            const size_t last = bytes - sizeof(vector);
            for (size_t at = 0; at < last; at += sizeof(vector))
                *(vector *)(out + at) = *(const vector *)(in + at);
            *(vector *)(out + last) = *(const vector *)(in + last);
        } else if (bytes - 16 < 16) {
            move_ends(out, in, bytes, 16);
        } else if (bytes - 8 < 8) {
            move_ends(out, in, bytes, 8);
        } else if (bytes - 4 < 4) {
            move_ends(out, in, bytes, 4);
        } else {
            memmove(out, in, bytes);
        }
    }
}

/* Each choice of a packed side gets loops of its own. */
void copy_crumbs(struct trail into, struct trail from, const struct crumbs *crumbs)
{
    const struct crumbs list = *crumbs; /* stores cannot change a copy */
    const struct side out = {into.at, (ptrdiff_t)list.each}, in = {from.at, (ptrdiff_t)list.each};
    if (!into.offsets && !from.offsets)
        copy_bytes((void *)into.at, (const void *)from.at, list.bytes);
    else if (!list.each)
        copy_mixed(into, from, list.sizes, list.count);
    else if (list.each > FIXED_MOST)
        for (size_t i = 0; i < list.count; i++)
            memmove((void *)trail_at(into, i, i * list.each),
                    (const void *)trail_at(from, i, i * list.each), list.each);
    else if (!into.offsets)
        copy_small((struct places){out, NULL}, (struct places){in, from.offsets}, list.each,
                   list.count);
    else if (!from.offsets)
        copy_small((struct places){out, into.offsets}, (struct places){in, NULL}, list.each,
                   list.count);
    else
        copy_small((struct places){out, into.offsets}, (struct places){in, from.offsets}, list.each,
                   list.count);
}
