/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/message.h"

enum { TRICKLE_NS = 30000 }; /* several sends over TCP */

/* Then it overlaps what the caller does next. If a reply is due, that one's poll will send it. */
void habit_meet_request(struct target *target)
{
    struct habit *habit = &target->habit;
    if (++habit->volley >= habit->expected_volley && target->open && !reply_is_due(target))
        batch_ship(target, 0);
}

/* A program that polls after each operation would pay a send for each. A second poll ends this. */
static bool is_trickling(struct target *target)
{
    struct habit *habit = &target->habit;
    const bool has_grown = target->open->used > habit->seen_bytes;
    habit->seen_bytes = target->open->used;
    return habit->batches > 1 && has_grown && clock_ns() - habit->polled_at < TRICKLE_NS;
}

/*
 * A flush that waits sends the batches of other targets and windows. If their own flushes are
 * likely to come next, they ask for replies now, or each of those would take a round trip in turn.
 */
void habit_meet_poll(struct target *target)
{
    struct habit *habit = &target->habit;
    const bool by_tcp = target->peer->by_tcp;
    if (by_tcp && is_trickling(target))
        return;
    batch_ship(target, habit->flushes_each && habit->batches == 1 ? BATCH_REPLY : 0);
    if (by_tcp)
        habit->polled_at = clock_ns();
}
