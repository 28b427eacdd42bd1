/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Rings: a short cut for messages between two processes of a host that talk often. With one
 * writer and one reader, a message costs a single cache line, about half of what UCX's shared queue
 * does. Longer messages lie in the outbox. UCX carries whatever finds no room, and wakes a reader
 * that sleeps.
 */
#include "net/ring.h"

enum {
    RINGS_MOST = 32,
    OFFER_AT = 32 /* messages */,
    PREFETCH_MOST = 4096,
};

/* What a slot holds; the first two stand in for its `tail_bytes`. */
enum content { BY_REFERENCE = UINT16_MAX, PARKED = UINT16_MAX - 1, WHOLE = 0 };

/* A poll is noted once in each such span, since each writer must then fetch that line again. */
enum { NOTE_NS = 100000, AWAY_NS = 3 * NOTE_NS };

/* Each begins a cache line. The header, the body and the tail follow. */
struct slot {
    _Atomic uint32_t stamp; /* of its position; released last */
    uint16_t head_bytes, tail_bytes;
};

static struct writer writers[RINGS_MOST];
static struct reader readers[RINGS_MOST];
static unsigned writer_count, reader_count;

static struct slot *slot_at(struct ring *ring, uint64_t position)
{
    return (struct slot *)(void *)(ring->slots + position % RING_BYTES);
}

static uint32_t stamp_of(uint64_t position)
{
    return (uint32_t)(position / CACHE_LINE) | 1U << 31;
}

static size_t slot_bytes(size_t message_bytes)
{
    return round_up(sizeof(struct slot) + message_bytes, CACHE_LINE);
}

static COLD void offer(struct peer *peer)
{
    struct writer *writer = &writers[writer_count];
    struct place outbox;
    if (writer_count == RINGS_MOST || !peer->by_memory || !(settings.paths & ORIEL_PATH_DIRECT) ||
        !outbox_open(&outbox) ||
        segment_alloc(sizeof(struct ring), CACHE_LINE, true, &writer->segment) != ORIEL_OK)
        return;
    memset(writer->segment.memory, 0, sizeof(struct ring));
    writer->position = RING_BYTES;
    writer->read = 0;
    writer->overflow = (struct overflow){0};
    ring_of(writer)->outbox = outbox;
    references_offer(writer);
    writer_count++;
    port_post(peer, &(struct header){.kind = KIND_RING}, &writer->segment.place,
              sizeof(struct place));
    peer->writer = writer;
}

void ring_accept(const struct message *message)
{
    struct place place;
    if (message->body_bytes != sizeof place || reader_count == RINGS_MOST)
        return;
    memcpy(&place, message->body, sizeof place);
    struct ring *ring = (struct ring *)(void *)place_in_arena(&place);
    const char *outbox = ring ? place_in_arena(&ring->outbox) : NULL;
    if (!outbox)
        return;
    readers[reader_count] = (struct reader){ring, peer_find(ring->writer.id),
                                            slot_at(ring, RING_BYTES), RING_BYTES, outbox};
    references_accept(&readers[reader_count++]);
    atomic_store_explicit(&ring->asleep, worker.thread_asleep, memory_order_relaxed);
    atomic_store_explicit(&ring->read, RING_BYTES, memory_order_release);
}

static inline bool has_room(struct writer *writer, size_t message_bytes)
{
    return ring_has_passed(writer, writer->position + slot_bytes(message_bytes) - RING_BYTES);
}

INLINE bool slot_write(struct peer *peer, const void *header, size_t head_bytes, const void *tail,
                       size_t tail_bytes, enum content content)
{
    struct writer *writer = peer->writer;
    struct ring *ring = ring_of(writer);
    const size_t bytes = slot_bytes(head_bytes + tail_bytes);
    const uint64_t end = writer->position + bytes;
    if (UNLIKELY(!has_room(writer, head_bytes + tail_bytes)))
        return false;
    /* Old data must not pass for the next slot's stamp. */
    struct slot *slot = slot_at(ring, writer->position), *next = slot_at(ring, end);
    if (UNLIKELY(atomic_load_explicit(&next->stamp, memory_order_relaxed) == stamp_of(end)))
        atomic_store_explicit(&next->stamp, 0, memory_order_relaxed);
    /* The line that the reader polls is written last, and in one go. */
    const size_t first = MIN(head_bytes, CACHE_LINE - sizeof *slot);
    if (tail_bytes)
        memcpy((char *)(slot + 1) + head_bytes, tail, tail_bytes);
    if (head_bytes > first)
        memcpy((char *)slot + CACHE_LINE, (const char *)header + first, head_bytes - first);
    memcpy(slot + 1, header, first);
    slot->head_bytes = (uint16_t)head_bytes;
    slot->tail_bytes = (uint16_t)(content == WHOLE ? tail_bytes : content);
    atomic_store_explicit(&slot->stamp, stamp_of(writer->position), memory_order_release);
    writer->position = end;
    /* The reader has had this line since, and the next small message will look at its stamp. */
    __builtin_prefetch(slot_at(ring, end + CACHE_LINE));
    /* Pairs with the fence in rings_arm(): either the reader sees the slot, or this the flag. */
    full_fence();
    if (UNLIKELY(atomic_load_explicit(&ring->asleep, memory_order_relaxed)) &&
        atomic_exchange_explicit(&ring->asleep, false, memory_order_relaxed))
        port_post(peer, &(struct header){.kind = KIND_RING}, NULL, 0);
    /* The next message is likely to be as long. Its first line stays with the reader, who polls. */
    for (size_t at = CACHE_LINE; at < bytes && end + at < writer->read + RING_BYTES;
         at += CACHE_LINE)
        line_claim((char *)next + at);
    return true;
}

static NOINLINE bool park(struct peer *peer, const struct header *header, size_t head_bytes,
                          const void *tail, size_t tail_bytes)
{
    struct parked parked;
    return has_room(peer->writer, sizeof parked) &&
           outbox_fill(peer, header, head_bytes, tail, tail_bytes, &parked) &&
           slot_write(peer, &parked, sizeof parked, NULL, 0, PARKED);
}

bool ring_send(struct peer *peer, const struct header *header, size_t head_bytes, const void *tail,
               size_t tail_bytes)
{
    if (LIKELY(ring_is_usable(peer)))
        return head_bytes + tail_bytes <= RING_MESSAGE_MOST
                   ? slot_write(peer, header, head_bytes, tail, tail_bytes, WHOLE)
                   : park(peer, header, head_bytes, tail, tail_bytes);
    if (peer->sends < OFFER_AT && ++peer->sends == OFFER_AT)
        offer(peer);
    return false;
}

void ring_expect_send(const struct peer *peer)
{
    if (peer->writer)
        line_claim(slot_at(ring_of(peer->writer), peer->writer->position));
}

void ring_offer_now(struct peer *peer)
{
    if (peer->by_memory && peer->sends < OFFER_AT) {
        peer->sends = OFFER_AT;
        offer(peer);
    }
}

bool ring_send_reference(struct peer *peer, const struct header *header, size_t head_bytes,
                         struct reference reference)
{
    return slot_write(peer, header, head_bytes, &reference, sizeof reference, BY_REFERENCE);
}

void rings_help(void)
{
    for (unsigned i = 0; i < writer_count; i++)
        references_help(&writers[i]);
}

void rings_cut_off(const struct peer *peer)
{
    if (peer->writer)
        ring_cut(ring_of(peer->writer), false);
    for (unsigned i = 0; i < reader_count; i++)
        if (readers[i].ring->writer.id == peer->id)
            ring_cut(readers[i].ring, true);
}

static bool has_message(const struct reader *reader)
{
    return atomic_load_explicit(&reader->next->stamp, memory_order_acquire) ==
           stamp_of(reader->position);
}

/* `present` bytes lie together from `head` on. */
INLINE void deliver(const char *head, size_t head_bytes, struct reference tail, size_t present,
                    const struct reader *tail_owner)
{
    if (UNLIKELY(head_bytes < sizeof(struct header)))
        return;
    for (size_t at = CACHE_LINE - (uintptr_t)head % CACHE_LINE; at < MIN(present, PREFETCH_MOST);
         at += CACHE_LINE)
        __builtin_prefetch(head + at);
    port_deliver(&(struct message){(const struct header *)head, head + sizeof(struct header),
                                   tail.tail, head_bytes - sizeof(struct header), tail.bytes,
                                   tail_owner});
}

static NOINLINE void deliver_parked(const struct reader *reader, struct parked parked)
{
    if (UNLIKELY(!outbox_holds(parked)))
        return;
    const char *head = reader->outbox + parked.at;
    deliver(head, parked.head_bytes,
            (struct reference){head + parked.head_bytes, parked.tail_bytes},
            (size_t)parked.head_bytes + parked.tail_bytes, NULL);
}

/* Delivers the next message, and frees its slot. */
static void slot_read(struct reader *reader)
{
    /* An answer often follows, or the next request. */
    if (LIKELY(reader->sender))
        ring_expect_send(reader->sender);
    const char *head = (const char *)(reader->next + 1);
    const size_t content = reader->next->tail_bytes, head_bytes = reader->next->head_bytes,
                 tail_bytes = content == BY_REFERENCE ? sizeof(struct reference)
                              : content == PARKED     ? 0
                                                      : content,
                 bytes = slot_bytes(head_bytes + tail_bytes);
    if (content == PARKED) {
        deliver_parked(reader, *(const struct parked *)(reader->next + 1));
    } else if (LIKELY(head_bytes + tail_bytes <= RING_MESSAGE_MOST)) {
        const struct reference here = {head + head_bytes, tail_bytes};
        deliver(head, head_bytes,
                content == BY_REFERENCE ? *(const struct reference *)here.tail : here,
                head_bytes + tail_bytes, content == BY_REFERENCE ? reader : NULL);
    }
    reader->position += bytes;
    reader->next = slot_at(reader->ring, reader->position);
    atomic_store_explicit(&reader->ring->read, reader->position, memory_order_release);
}

unsigned rings_poll(unsigned most)
{
    unsigned count = 0;
    for (struct reader *reader = readers; reader < readers + reader_count; reader++)
        for (unsigned left = most; left && has_message(reader); left--, count++)
            slot_read(reader);
    return count;
}

static bool any_has_message(void)
{
    for (unsigned i = 0; i < reader_count; i++)
        if (has_message(&readers[i]))
            return true;
    return false;
}

bool rings_await(uint64_t most_ns)
{
    if (!reader_count)
        return false;
    for (const uint64_t end = clock_ns() + most_ns; !any_has_message();)
        if (clock_ns() > end)
            return false;
    return true;
}

bool rings_arm(void)
{
    for (unsigned i = 0; i < reader_count; i++)
        atomic_store_explicit(&readers[i].ring->asleep, true, memory_order_relaxed);
    full_fence();
    return !any_has_message();
}

void rings_note_poll(uint64_t now)
{
    if (now / NOTE_NS == worker.polled_at / NOTE_NS)
        return;
    for (unsigned i = 0; i < reader_count; i++)
        atomic_store_explicit(&readers[i].ring->polled_at, now, memory_order_relaxed);
}

bool peer_is_absent(const struct peer *peer)
{
    return peer->writer &&
           atomic_load_explicit(&ring_of(peer->writer)->polled_at, memory_order_relaxed) + AWAY_NS <
               clock_ns();
}

bool peer_is_away(const struct peer *peer)
{
    return peer->writer &&
           UNLIKELY(atomic_load_explicit(&ring_of(peer->writer)->asleep, memory_order_relaxed)) &&
           peer_is_absent(peer);
}

void rings_release(void)
{
    while (writer_count) {
        list_remove(&writers[--writer_count].chore.link);
        segment_free(&writers[writer_count].segment);
    }
    reader_count = 0;
    outbox_release();
}
