/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The choice between the kernel's copies and messages within a host. Where pinning pages is slow,
 * messages to a neighbouring core that polls are up to twice as fast. Cores move and targets get
 * busy, so messages run a race against the kernel's usual time now and then, and go on for as long
 * as they keep up. A lap lasts from an operation until its target has acknowledged its batches, or
 * a fence has ended.
 */
#include "path/message.h"

enum {
    TIMED_LAPS = 64,       /* of the kernel's, before a race */
    SIZE_LAPS = 32,        /* and of each size, since the first ones find the caches cold */
    MESSAGE_LAPS = 256,    /* of a race, before the kernel is timed again */
    KERNEL_LAPS = 2,       /* then; the first finds the data in the wrong cache, so is not timed */
    LAPS_PER_CLOCK = 8,    /* while messages do not lag at all */
    LAG_MOST_NS = 3000000, /* UCX's fragments take about as long to get their pages */
    RETRY_NS = 50000,      /* that a later race may lose, to cold caches or an interrupt */
    REST_PER_LOSS = 128,   /* a lost race is followed by so many times as long a rest, */
    REST_MOST = 65536,     /* but by no more laps than these */
    LAP_BYTES_MOST = 64 << 20, /* by message: a stream without flushes is never scored */
    RATE_BYTES = 4096,
};

/* The kernel's usual time for RATE_BYTES in copies of about one size, to any target. */
struct pace {
    uint64_t rate, laps;
};

static struct pace *usual_pace(size_t bytes)
{
    static struct pace by_leading_zeros[64];
    return &by_leading_zeros[__builtin_clzll(bytes)];
}

/* A moving mean, which follows a faster copy at once, and which one slow copy hardly moves. */
static void pace_learn(struct pace *usual, uint64_t rate)
{
    const uint64_t mean = usual->laps++ ? MIN(usual->rate, 2 * rate) : rate;
    usual->rate = (7 * mean + MIN(rate, 2 * mean) + 4) / 8;
}

bool race_picks_message(struct target *target, size_t bytes)
{
    struct race *race = &target->race;
    if (race->bytes || !target->peer->card->has_thread)
        return race->by_message && race->bytes < LAP_BYTES_MOST;
    const bool were_messages = race->by_message;
    race->usual = usual_pace(bytes);
    race->by_message = race->turn++ >= TIMED_LAPS && race->usual->laps >= SIZE_LAPS;
    if (race->turn == TIMED_LAPS + MESSAGE_LAPS)
        race->turn = TIMED_LAPS - KERNEL_LAPS;
    const bool is_clocked = (race->turn - TIMED_LAPS) % LAPS_PER_CLOCK == 1; /* as the first is */
    const bool skips = race->by_message ? !target->peer->lag && !is_clocked : were_messages;
    race->began = race->turn > 0 && !skips ? clock_ns() : 0;
    race->allowed = 0;
    return race->by_message;
}

bool race_count(struct target *target, size_t bytes)
{
    struct race *race = &target->race;
    if (race->began) {
        race->bytes += bytes;
        race->last = target->shipped + (target->open != NULL);
        race->allowed += usual_pace(bytes)->rate * bytes / RATE_BYTES;
    }
    return race->began;
}

/*
 * A late flush makes messages look slow, which only leaves the work to the kernel. So does a lap
 * that the progress thread ends: the application computes then, and messages take its core.
 */
void race_score(struct target *target, bool by_application)
{
    struct race *race = &target->race;
    const uint64_t took = clock_ns() - race->began, rate = took * RATE_BYTES / race->bytes;
    int64_t *lag = &target->peer->lag;
    race->bytes = 0;
    if (!race->by_message) {
        if (by_application)
            pace_learn(race->usual, rate);
        return;
    }
    *lag += (int64_t)(took - (by_application ? race->allowed : 0));
    *lag = MAX(*lag, 0);
    if (*lag > LAG_MOST_NS) {
        const int64_t loss = *lag - LAG_MOST_NS + RETRY_NS;
        race->turn = -(int)MIN((uint64_t)loss * REST_PER_LOSS / (race->allowed + 1), REST_MOST);
        *lag -= loss;
    }
}
