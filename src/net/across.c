/* SPDX-License-Identifier: BSD-3-Clause */
/* Copies by the kernel between the memories of a ring's two ends. */
#include "net/ring.h"
#include "type/element.h"

#include <errno.h>
#include <sys/uio.h>

enum { STOPOVER_BYTES = 128 * 1024 }; /* stays in a core's cache */

static bool kernel_copy(const struct ring_end *end, bool writes, char *here, char *there,
                        size_t bytes)
{
    const struct iovec ours = {here, bytes}, theirs = {there, bytes};
    return (writes ? process_vm_writev : process_vm_readv)(end->process, &ours, 1, &theirs, 1, 0) ==
           (ssize_t)bytes;
}

/* Where the kernel would crawl, the data stops over in a buffer aligned like the far side. */
INLINE bool end_copy(const struct ring_end *end, bool writes, char *here, char *there, size_t bytes)
{
    static _Alignas(CACHE_LINE) char room[STOPOVER_BYTES + CACHE_LINE]; /* the worker's owner's */
    char *const stopover = room + (uintptr_t)there % CACHE_LINE;
    if (!(writes ? string_copy_crawls(there, here) : string_copy_crawls(here, there)))
        return kernel_copy(end, writes, here, there, bytes);
    for (size_t done = 0; done < bytes; done += STOPOVER_BYTES) {
        const size_t part = MIN(bytes - done, STOPOVER_BYTES);
        if (writes)
            copy_bytes(stopover, here + done, part);
        if (!kernel_copy(end, writes, stopover, there + done, part))
            return false;
        if (!writes)
            copy_bytes(here + done, stopover, part);
    }
    return true;
}

bool end_read(const struct ring_end *end, void *into, const void *from, size_t bytes)
{
    return end_copy(end, false, into, (char *)from, bytes);
}

bool end_write(const struct ring_end *end, void *into, const void *from, size_t bytes)
{
    return end_copy(end, true, (char *)from, into, bytes);
}

enum end_state end_probe(const struct ring_end *end)
{
    const void *home = NULL;
    if (!kernel_copy(end, false, (char *)&home, (char *)end->home, sizeof home))
        return errno == EPERM ? END_REFUSES : END_GONE;
    return home == end->home ? END_READABLE : END_GONE;
}

bool end_is_gone(const struct ring_end *end, unsigned spins)
{
    return spins % 4096 == 0 && end_probe(end) == END_GONE;
}

void end_take(struct ring_end *end)
{
    *end = (struct ring_end){own_card->id, worker.process, (const void *)&end->home};
}

bool peer_in_reach(struct peer *peer)
{
    ring_offer_now(peer);
    struct writer *writer = peer->writer;
    if (writer && !writer->has_probed &&
        atomic_load_explicit(&ring_of(writer)->read, memory_order_acquire)) {
        writer->has_probed = true;
        writer->reaches = end_probe(&ring_of(writer)->reader) == END_READABLE;
    }
    return writer && writer->reaches && !peer_failed(peer);
}

bool peer_visit_begin(struct peer *peer)
{
    struct ring *ring = ring_of(peer->writer);
    /* Pairs with the fence in ring_cut(): either this sees the cut, or that the visit. */
    atomic_store_explicit(&ring->visiting, true, memory_order_relaxed);
    full_fence();
    return !atomic_load_explicit(&ring->cut, memory_order_relaxed);
}

void peer_visit_end(struct peer *peer)
{
    full_fence();
    atomic_store_explicit(&ring_of(peer->writer)->visiting, false, memory_order_relaxed);
}

/*
 * The kernel need not load a word whole, and its owner may be changing it. A flag or a count that
 * reads the same twice has really had that value.
 */
static bool read_word(const struct ring_end *end, void *here, void *there, size_t bytes)
{
    char seen[2 * sizeof(uint64_t)];
    const struct iovec ours = {seen, 2 * bytes}, theirs[] = {{there, bytes}, {there, bytes}};
    if (process_vm_readv(end->process, &ours, 1, theirs, 2, 0) != (ssize_t)(2 * bytes) ||
        memcmp(seen, seen + bytes, bytes) != 0)
        return false;
    memcpy(here, seen, bytes);
    return true;
}

bool peer_copy(struct peer *peer, bool puts, void *here, uintptr_t there, size_t bytes)
{
    const struct ring_end *end = &ring_of(peer->writer)->reader;
    if (!puts && bytes <= sizeof(uint64_t))
        return read_word(end, here, (void *)there, bytes);
    return end_copy(end, puts, here, (char *)there, bytes);
}

void ring_cut(struct ring *ring, bool as_reader)
{
    atomic_store_explicit(&ring->cut, true, memory_order_relaxed);
    full_fence();
    for (unsigned spins = 1;
         as_reader && atomic_load_explicit(&ring->visiting, memory_order_acquire) &&
         !end_is_gone(&ring->writer, spins);
         spins++)
        spin_turn(spins);
}
