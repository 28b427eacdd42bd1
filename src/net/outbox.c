/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The outbox: shared buffers for messages that are too long for a ring, which then only names the
 * buffer. That spares the trips of UCX's queue between the cores. One outbox serves all of a
 * process's rings, so that those stay small.
 */
#include "net/ring.h"

enum {
    BUFFER_BYTES = PIECE_LOCAL + CACHE_LINE,
    BUFFERS = 15,
    OUTBOX_BYTES = BUFFERS * BUFFER_BYTES,
    REST_LEAST = 32, /* messages */
    REST_MOST = 2048,
    SOON = 128, /* buffers */
};

_Static_assert((size_t)OUTBOX_BYTES <= SEGMENT_SMALL_MOST, "a handler may open the outbox");

static struct segment outbox;
static bool is_touched;
static struct use {
    struct writer *writer; /* or NULL */
    uint64_t position;     /* of the slot that names the buffer */
} uses[BUFFERS];

bool outbox_open(struct place *place)
{
    if (!outbox.memory && segment_alloc(OUTBOX_BYTES, CACHE_LINE, true, &outbox) != ORIEL_OK)
        return false;
    *place = outbox.place;
    return true;
}

void outbox_release(void)
{
    segment_free(&outbox);
    outbox = (struct segment){0};
    is_touched = false;
    memset(uses, 0, sizeof uses);
}

/*
 * Rings overtake UCX's queue, and what comes early must be copied, so a stream should seldom change
 * its way. But most overflows come from a reader's brief stall, so only a series earns a long rest.
 */
static void rest_begin(struct overflow *overflow)
{
    const unsigned grown = overflow->taken < SOON ? MIN(4 * overflow->last_rest, REST_MOST) : 0;
    const unsigned rest = MAX(grown, REST_LEAST);
    *overflow = (struct overflow){.rest = rest, .last_rest = rest};
}

/* Buffers are taken in turn. Those that a slow or dead reader holds are passed over. */
static struct use *take_buffer(struct writer *writer)
{
    static unsigned turn;
    if (writer->overflow.rest) {
        writer->overflow.rest--;
        return NULL;
    }
    for (int tries = 0; tries < BUFFERS; tries++) {
        struct use *use = &uses[turn++ % BUFFERS];
        if (!use->writer || ring_has_passed(use->writer, use->position)) {
            writer->overflow.taken++;
            return use;
        }
    }
    rest_begin(&writer->overflow);
    return NULL;
}

bool outbox_fill(struct peer *peer, const struct header *header, size_t head_bytes,
                 const void *tail, size_t tail_bytes, struct parked *parked)
{
    /* All pages at once: faults at each new length would cost messages their race. */
    if (UNLIKELY(!is_touched))
        memset(outbox.memory, 0, OUTBOX_BYTES), is_touched = true;
    struct use *use = take_buffer(peer->writer);
    if (!use)
        return false;
    *use = (struct use){peer->writer, peer->writer->position};
    /* A tail begins a cache line. */
    const size_t at =
        (size_t)(use - uses) * BUFFER_BYTES + (tail_bytes ? -head_bytes % CACHE_LINE : 0);
    *parked = (struct parked){(uint32_t)at, (uint16_t)head_bytes, (uint16_t)tail_bytes};
    if (tail_bytes) {
        memcpy(outbox.memory + at, header, head_bytes);
        fragment_fill(peer, outbox.memory + at + head_bytes, tail, tail_bytes);
    } else {
        fragment_fill(peer, outbox.memory + at, (const char *)header, head_bytes);
    }
    return true;
}

bool outbox_holds(struct parked parked)
{
    return (size_t)parked.at + parked.head_bytes + parked.tail_bytes <= OUTBOX_BYTES;
}
