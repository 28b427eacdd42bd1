/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/message.h"

struct pool parcels = {.size = sizeof(struct parcel)};

static void parcel_done(struct completion *completion)
{
    struct parcel *parcel = OWNER(completion, struct parcel, flight.completion);
    flight_land(&parcel->flight);
    pool_put(&parcels, parcel);
}

struct parcel *parcel_new(struct target *target, uint8_t kind)
{
    struct parcel *parcel = pool_get(&parcels);
    if (UNLIKELY(!parcel)) {
        peer_give_up(target->peer, "there was no memory here for a message to it");
        return NULL;
    }
    parcel->flight = (struct flight){.completion.done = parcel_done, .target = target};
    parcel->used = parcel->fetched = parcel->tail_bytes = 0;
    parcel->linked = parcel->listed = parcel->part_count = 0;
    parcel->most = target->peer->piece;
    parcel->tail = NULL;
    parcel->refers = false;
    parcel->header = header_to(target, kind);
    return parcel;
}

size_t parcel_link_room(const struct parcel *parcel, size_t head)
{
    const size_t most = parcel->flight.target->peer->tail,
                 taken = sizeof parcel->header + parcel->used + parcel->linked + head;
    const bool fits = !parcel->tail && parcel->part_count + 2 < PARTS_MOST &&
                      parcel_room(parcel) >= head && taken + GRAIN_MOST <= most;
    return fits ? most - taken : 0;
}

/* Lists the stretch of the body since the last linked block, if there is any. */
static void end_stretch(struct parcel *parcel)
{
    const size_t bytes = sizeof parcel->header + parcel->used - parcel->listed;
    if (bytes)
        parcel->parts[parcel->part_count++] =
            (struct iovec){(char *)&parcel->header + parcel->listed, bytes};
    parcel->listed += bytes;
}

void parcel_link(struct parcel *parcel, const void *block, size_t bytes)
{
    end_stretch(parcel);
    parcel->parts[parcel->part_count++] = (struct iovec){(void *)block, bytes};
    parcel->linked += bytes;
    parcel->most = MIN(parcel->most, parcel->flight.target->peer->tail - parcel->linked);
}

/* Whether the send goes on. */
static bool start_send(struct parcel *parcel)
{
    struct flight *flight = &parcel->flight;
    if (LIKELY(!parcel->linked))
        return port_send(flight->target->peer, &parcel->header, parcel->used, parcel->tail,
                         parcel->tail_bytes, &flight->completion);
    end_stretch(parcel);
    return port_send_parts(flight->target->peer, parcel->parts, parcel->part_count,
                           &flight->completion);
}

void parcel_send(struct parcel *parcel, enum ledger ledger)
{
    if (!start_send(parcel)) {
        list_remove(&parcel->flight.item.link);
        pool_put(&parcels, parcel);
    } else if (ledger != LEDGERS) {
        parcel_enter(parcel, ledger);
    }
}

static int32_t place_in(const struct stream *stream, const struct message *message)
{
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a freed letter is off the list */
    return (int32_t)(message->header->sequence - stream->next);
}

void stream_receive(struct target *target, struct stream *stream, const struct message *message,
                    take_fn *take)
{
    const int32_t place = place_in(stream, message);
    if (LIKELY(place == 0) && take(target, message)) {
        stream->next++;
        if (UNLIKELY(!list_empty(&stream->kept)))
            stream_resume(target, stream, take);
        return;
    }
    struct letter *letter = place < 0 ? NULL : letter_keep(message, target->peer);
    struct list *before = stream->kept.prev;
    while (before != &stream->kept &&
           place_in(stream, &OWNER(before, struct letter, link)->message) > place)
        before = before->prev;
    if (letter)
        list_append(before->next, &letter->link);
}

void stream_resume(struct target *target, struct stream *stream, take_fn *take)
{
    while (!list_empty(&stream->kept)) {
        struct letter *letter = OWNER(stream->kept.next, struct letter, link);
        const int32_t place = place_in(stream, &letter->message);
        if (place > 0 || (place == 0 && !take(target, &letter->message)))
            return;
        stream->next += place == 0;
        list_take(&stream->kept);
        letter_free(letter);
    }
}
