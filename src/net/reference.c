/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Large tails within a host, in one copy. The ring carries only where the tail is, and the reader
 * copies it out of the writer's memory. A writer with nothing to read copies the second half.
 */
#include "net/ring.h"
#include "type/element.h"

enum { REFERENCE_MOST = 1024 * 1024 + HEAD_MOST };
enum { SHARE_NONE, SHARE_OFFERED, SHARE_TAKEN, SHARE_COPIED };

const struct reader nobody;

static bool share_claim(struct ring *ring, unsigned state)
{
    unsigned offered = SHARE_OFFERED;
    return atomic_load_explicit(&ring->share_state, memory_order_relaxed) == offered &&
           atomic_compare_exchange_strong_explicit(&ring->share_state, &offered, state,
                                                   memory_order_acquire, memory_order_relaxed);
}

void references_help(const struct writer *writer)
{
    struct ring *ring = ring_of(writer);
    if (!share_claim(ring, SHARE_TAKEN))
        return;
    const bool copied =
        end_write(&ring->reader, ring->share_into, ring->share.tail, ring->share.bytes);
    atomic_store_explicit(&ring->share_state, copied ? SHARE_COPIED : SHARE_NONE,
                          memory_order_release);
}

static void share_offer(struct ring *ring, char *into, const char *from, size_t bytes)
{
    ring->share = (struct reference){from, bytes};
    ring->share_into = into;
    atomic_store_explicit(&ring->share_state, SHARE_OFFERED, memory_order_release);
}

/*
 * Whether the writer has copied its share. Either way, it writes no more. Unless this `insists`, a
 * share that the writer has not begun is withdrawn.
 */
static bool share_end(struct ring *ring, bool insists)
{
    for (unsigned spins = 1;; spins++) {
        const bool gone = end_is_gone(&ring->writer, spins);
        insists &= !atomic_load_explicit(&ring->cut, memory_order_relaxed);
        if ((!insists || gone) && share_claim(ring, SHARE_NONE))
            return false;
        const unsigned state = atomic_load_explicit(&ring->share_state, memory_order_acquire);
        if (state == SHARE_NONE || state == SHARE_COPIED || gone)
            return state == SHARE_COPIED;
        if (insists)
            rings_help(); /* the writer may be waiting likewise */
        spin_turn(spins);
    }
}

static bool read_in_halves(struct ring *ring, char *into, const char *from, size_t bytes)
{
    const size_t half = bytes / 2 & -(size_t)CACHE_LINE;
    share_offer(ring, into + half, from + half, bytes - half);
    const bool has_half = end_read(&ring->writer, into, from, half);
    return (share_end(ring, false) ||
            end_read(&ring->writer, into + half, from + half, bytes - half)) &&
           has_half;
}

/* Whether the peer has a tail of this process to copy, as in an exchange. Relaxed: only a hint. */
static bool is_busy_reading(const struct peer *peer)
{
    const struct writer *writer = peer ? peer->writer : NULL;
    return writer && writer->collected != writer->referred &&
           writer->unread[(writer->referred - 1) % REFERENCES_MOST].end >
               atomic_load_explicit(&ring_of(writer)->read, memory_order_relaxed);
}

static bool follow(const struct reader *reader, char *into, const char *from, size_t bytes)
{
    struct ring *ring = reader->ring;
    if (worker.polled) /* few such polls fit the time after which this rank would look absent */
        worker_note_poll();
    if (is_busy_reading(reader->sender) ? end_read(&ring->writer, into, from, bytes)
                                        : read_in_halves(ring, into, from, bytes))
        return true;
    if (end_probe(&ring->writer) == END_REFUSES)
        atomic_store_explicit(&ring->takes_references, false, memory_order_relaxed);
    /* Memory that the kernel cannot pin, such as a mapped device, can be read only by its owner. */
    share_offer(ring, into, from, bytes);
    return share_end(ring, true);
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
    references_help(writer);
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
    end_take(&ring_of(writer)->writer);
    writer->has_probed = writer->reaches = false;
    writer->referred = writer->collected = 0;
    writer->chore.run = tend;
}

void references_accept(const struct reader *reader)
{
    const struct peer *peer = peer_find(reader->ring->writer.id);
    if (!peer || peer_failed(peer))
        ring_cut(reader->ring, true);
    end_take(&reader->ring->reader);
    atomic_store_explicit(&reader->ring->takes_references,
                          end_probe(&reader->ring->writer) == END_READABLE, memory_order_relaxed);
}

static bool can_refer(struct peer *peer)
{
    ring_offer_now(peer);
    const struct writer *writer = peer->writer;
    /* Each may wait for the other, and without a thread would for as long as that computes. */
    return ring_is_usable(peer) && peer->card->has_thread && own_card->has_thread &&
           writer->referred - writer->collected < REFERENCES_MOST &&
           atomic_load_explicit(&ring_of(writer)->takes_references, memory_order_relaxed);
}

size_t port_tail_most(struct peer *peer, bool may_refer)
{
    return may_refer && can_refer(peer) ? REFERENCE_MOST : peer->tail;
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
