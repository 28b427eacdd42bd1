/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Large tails within a host, in one copy. The ring carries only where the tail is, and the reader
 * copies it out of the writer's memory. A writer that polls meanwhile copies the second half.
 */
#include "net/ring.h"
#include "type/element.h"

#include <sys/uio.h>
#include <unistd.h>

/* A sender must wait until a reference has been followed, while smaller data is queued at once. */
enum { REFERENCE_LEAST = 128 * 1024, REFERENCE_MOST = 1024 * 1024 + HEAD_MOST };
enum { SHARE_NONE, SHARE_OFFERED, SHARE_TAKEN, SHARE_COPIED };

const struct reader nobody;

static bool read_from(int process, void *into, const void *from, size_t bytes)
{
    const struct iovec here = {into, bytes}, there = {(void *)from, bytes};
    return process_vm_readv(process, &here, 1, &there, 1, 0) == (ssize_t)bytes;
}

static bool is_readable(const struct reader *reader)
{
    const void *home = NULL;
    return read_from(reader->writer, (void *)&home, reader->ring->home, sizeof home) &&
           home == reader->ring->home;
}

static bool share_claim(struct ring *ring, unsigned state)
{
    unsigned offered = SHARE_OFFERED;
    return atomic_load_explicit(&ring->share_state, memory_order_relaxed) == offered &&
           atomic_compare_exchange_strong_explicit(&ring->share_state, &offered, state,
                                                   memory_order_acquire, memory_order_relaxed);
}

static void share_copy(struct ring *ring)
{
    const size_t bytes = ring->share.bytes;
    const struct iovec here = {(void *)ring->share.tail, bytes}, there = {ring->share_into, bytes};
    const bool copied = process_vm_writev(ring->reader, &here, 1, &there, 1, 0) == (ssize_t)bytes;
    atomic_store_explicit(&ring->share_state, copied ? SHARE_COPIED : SHARE_NONE,
                          memory_order_release);
}

/* Whether the writer has copied its share. Either way, it writes no more. */
static bool share_withdraw(const struct reader *reader)
{
    if (share_claim(reader->ring, SHARE_NONE))
        return false;
    for (unsigned spins = 1;; spins++) {
        const unsigned state =
            atomic_load_explicit(&reader->ring->share_state, memory_order_acquire);
        if (state != SHARE_TAKEN || (spins % 4096 == 0 && !is_readable(reader)))
            return state == SHARE_COPIED;
        spin_turn(spins);
    }
}

static bool follow(const struct reader *owner, void *into, const void *from, size_t bytes)
{
    struct ring *ring = owner->ring;
    const size_t half = bytes / 2 & -(size_t)CACHE_LINE;
    const struct reference share = {(const char *)from + half, bytes - half};
    ring->share = share;
    ring->share_into = (char *)into + half;
    atomic_store_explicit(&ring->share_state, SHARE_OFFERED, memory_order_release);
    const bool has_half = read_from(owner->writer, into, from, half);
    return (share_withdraw(owner) ||
            read_from(owner->writer, (char *)into + half, share.tail, share.bytes)) &&
           has_half;
}

bool tail_copy(const struct message *message, void *into, size_t bytes)
{
    const struct reader *owner = message->tail_owner;
    if (owner)
        return owner != &nobody && follow(owner, into, message->tail, bytes);
    copy_bytes(into, message->tail, bytes);
    return true;
}

/* Helps the reader, and ends the sends whose tails have been copied, or never will be. */
static bool tend(struct chore *chore)
{
    struct writer *writer = OWNER(chore, struct writer, chore);
    struct ring *ring = ring_of(writer);
    if (share_claim(ring, SHARE_TAKEN))
        share_copy(ring);
    const uint64_t read = atomic_load_explicit(&ring->read, memory_order_acquire);
    while (writer->collected != writer->referred) {
        const struct unread unread = writer->unread[writer->collected % REFERENCES_MOST];
        if (unread.end > read && !peer_failed(unread.completion->peer))
            return true;
        writer->collected++;
        unread.completion->done(unread.completion);
    }
    return false;
}

void references_offer(struct writer *writer)
{
    ring_of(writer)->home = (const void *)&ring_of(writer)->home;
    writer->referred = writer->collected = 0;
    writer->chore.run = tend;
}

void references_accept(const struct reader *reader)
{
    reader->ring->reader = getpid();
    atomic_store_explicit(&reader->ring->takes_references, is_readable(reader),
                          memory_order_relaxed);
}

static bool can_refer(struct peer *peer)
{
    ring_offer_now(peer);
    const struct writer *writer = peer->writer;
    /* Without its thread, a reader that computes would keep the caller's buffer for as long. */
    return writer && peer->card->has_thread &&
           writer->referred - writer->collected < REFERENCES_MOST &&
           atomic_load_explicit(&ring_of(writer)->takes_references, memory_order_relaxed);
}

size_t port_tail_most(struct peer *peer, size_t bytes)
{
    return bytes >= REFERENCE_LEAST && can_refer(peer) ? REFERENCE_MOST : peer->tail;
}

bool reference_send(struct peer *peer, const struct header *header, size_t head_bytes,
                    const void *tail, size_t tail_bytes, struct completion *completion)
{
    if (!can_refer(peer) ||
        !ring_send_reference(peer, header, head_bytes, (struct reference){tail, tail_bytes}))
        return false;
    struct writer *writer = peer->writer;
    completion->peer = peer;
    writer->unread[writer->referred++ % REFERENCES_MOST] =
        (struct unread){writer->position, completion};
    chore_schedule(&writer->chore);
    return true;
}
