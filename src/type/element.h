/* SPDX-License-Identifier: BSD-3-Clause */
/* The predefined types, and the kernels that copy and combine them. */
#ifndef ORIEL_TYPE_ELEMENT_H
#define ORIEL_TYPE_ELEMENT_H

#include "base/base.h"

/* The value of a predefined type's handle is its element number. Those with gaps come last. */
enum {
    ELEMENT_NONE = 0,
    ELEMENT_BYTE = 1,
    ELEMENT_INT32 = 7,
    ELEMENT_UINT32 = 8,
    ELEMENT_INT64 = 9,
    ELEMENT_UINT64 = 10,
    ELEMENT_FLOAT = 12,
    ELEMENT_DOUBLE = 13,
    ELEMENTS_DENSE = 24,
    ELEMENTS = 28
};
enum { OPS = ORIEL_REPLACE + 1 }; /* those that have kernels */

#define LOOSE __attribute__((aligned(1), may_alias))

/* Where the blocks of one side of an operation lie. */
struct side {
    uintptr_t at;
    ptrdiff_t stride;
};

/* The loader picks each kernel's best clone for this CPU; it does so before a sanitizer is up. */
#if defined __x86_64__ && !defined __clang__ && !defined __SANITIZE_THREAD__
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define VECTORISED
#endif

/* Combines `blocks` blocks of `bytes` each. Needs no alignment, and tears no aligned word. */
typedef void kernel_fn(struct side into, struct side from, size_t bytes, size_t blocks);

struct crumbs;

struct kernel {
    kernel_fn *strided;
    /*
     * Combines the crumbs' `here` into their `there`, which counts from `memory`, in order. If it
     * `fetches`, it combines their `operands`, and `here` gets what each block held just before.
     */
    void (*listed)(uintptr_t memory, const struct crumbs *crumbs, bool fetches);
};

struct element {
    const char *name;
    uint8_t span;        /* from its first byte of data to just past its last */
    uint8_t extent;      /* with padding at the end */
    uint8_t value_bytes; /* of a pair with a gap after its value, or 0 */
    bool is_integer;     /* compare-and-swap takes it */
    struct kernel kernels[OPS];
};

extern INTERNAL const struct element elements[ELEMENTS];
/* Tables of their own keep each look-up in a put to one load. */
extern INTERNAL const size_t dense_bytes[ELEMENTS_DENSE];
/* How many of each make 8 bytes, or 0. */
extern INTERNAL const size_t per_word[ELEMENTS_DENSE];

void copy_blocks(struct side into, struct side from, size_t bytes, size_t blocks);

static inline bool is_zen_3_or_4(void)
{
    return CPU_IS("amdfam19h");
}

/*
 * On Zen 3 and 4, the string instruction by which glibc and Linux copy is up to 20 times slower if
 * the destination lies just after the source in its page, as malloc's memory does after a window's.
 */
bool string_copy_crawls(const void *into, const void *from);

enum { COPY_LARGE = 2048 };
void copy_large(char *into, const char *from, size_t bytes);
/* Leaves `into` in no cache. Later stores come after it, as after any copy. */
kernel_fn copy_past_caches;

/* Moves `move` to 2 * `move` bytes as a first and a last part. */
INLINE void move_ends(void *into, const void *from, size_t bytes, size_t move)
{
    char first[16], last[16];
    memcpy(first, from, move);
    memcpy(last, (const char *)from + bytes - move, move);
    memcpy(into, first, move);
    memcpy((char *)into + bytes - move, last, move);
}

/* Like memmove, but the commonest small sizes need no call. */
INLINE void copy_bytes(void *into, const void *from, size_t bytes)
{
    if (bytes == 8)
        memmove(into, from, 8);
    else if (bytes == 4)
        memmove(into, from, 4);
    else if (bytes - 16 <= 16)
        move_ends(into, from, bytes, 16);
    else if (bytes == 1)
        memmove(into, from, 1);
    else if (LIKELY(bytes <= COPY_LARGE))
        memmove(into, from, bytes);
    else
        copy_large(into, from, bytes);
}

static inline struct side side_at(const void *pointer, size_t stride)
{
    return (struct side){(uintptr_t)pointer, (ptrdiff_t)stride};
}

static inline void side_skip(struct side *side, size_t blocks)
{
    side->at += (uintptr_t)side->stride * blocks;
}

#endif
