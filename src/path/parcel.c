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
    parcel->tail = NULL;
    parcel->header = header_to(target, kind);
    return parcel;
}

void parcel_send(struct parcel *parcel, enum ledger ledger)
{
    struct flight *flight = &parcel->flight;
    if (!port_send(flight->target->peer, &parcel->header, parcel->used, parcel->tail,
                   parcel->tail_bytes, &flight->completion)) {
        list_remove(&flight->item.link);
        pool_put(&parcels, parcel);
    } else if (ledger != LEDGERS) {
        ledger_add(flight->target, ledger, &flight->item);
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
