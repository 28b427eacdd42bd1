/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What an origin has lately done with a target suggests what it will do next, and so when an open
 * batch had best leave. A wrong guess costs a message or some overlap; no wait depends on it.
 */
#ifndef ORIEL_PATH_HABIT_H
#define ORIEL_PATH_HABIT_H

#include "base/base.h"

struct target;

struct habit {
    /* A volley is the requests that are handed out between two replies. */
    uint32_t volley, last_volley, expected_volley;
    uint8_t batches;    /* of operations, since the last flush or epoch; 2 stands for more too */
    bool flushes_each;  /* the last flush or unlock followed just one */
    size_t seen_bytes;  /* of the open batch, at the last poll */
    uint64_t polled_at; /* when a poll last sent one over TCP */
};

static inline void habit_note_batch(struct habit *habit)
{
    habit->seen_bytes = 0;
    if (habit->batches < 2)
        habit->batches++;
}

/* A flush or an unlock waits for a reply; the end of an active epoch does not. */
static inline void habit_note_completion(struct habit *habit, bool awaits_reply)
{
    if (habit->batches)
        habit->flushes_each = awaits_reply && habit->batches == 1;
    habit->batches = 0;
}

/* The shorter of two is expected, so that a single request among volleys still leaves at once. */
static inline void habit_note_reply(struct habit *habit)
{
    if (LIKELY(!habit->volley))
        return;
    habit->expected_volley = MIN(habit->volley, habit->last_volley);
    habit->last_volley = habit->volley;
    habit->volley = 0;
}

/* These two may send the open batch. The first is for an operation whose request is handed out. */
void habit_meet_request(struct target *target);
void habit_meet_poll(struct target *target);

#endif
