/* SPDX-License-Identifier: BSD-3-Clause */
/* Strided copies. */
#include "type/element.h"

/* Copies blocks of `move` to 2 * `move` bytes as a first and a last part, which may overlap. */
INLINE void copy_ends(struct side into, struct side from, size_t bytes, size_t blocks, size_t move)
{
    const size_t last = bytes - move;
#pragma GCC unroll 4
    for (; blocks; blocks--, side_skip(&into, 1), side_skip(&from, 1)) {
        memcpy((char *)into.at, (const char *)from.at, move);
        if (last)
            memcpy((char *)into.at + last, (const char *)from.at + last, move);
    }
}

/* Above the size of a core's cache, glibc changes to a loop that measures 10 to 40% slower. */
void copy_large(char *into, const char *from, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += COPY_CHUNK)
        memmove(into + done, from + done, MIN(bytes - done, COPY_CHUNK));
}

/* A call to memcpy costs more than a small block does, so those are copied by fixed-size moves. */
void copy_blocks(struct side into, struct side from, size_t bytes, size_t blocks)
{
    if (blocks == 1)
        copy_bytes((void *)into.at, (const void *)from.at, bytes);
    else if (bytes == 8)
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
        for (; blocks; blocks--, side_skip(&into, 1), side_skip(&from, 1))
            copy_bytes((void *)into.at, (const void *)from.at, bytes);
}
