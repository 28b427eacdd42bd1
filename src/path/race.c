/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The choice between the kernel's copies and messages within a host. Where pinning pages is slow,
 * messages to a neighbouring core that polls are up to three times as fast. Cores move and targets
 * get busy, so messages run a race against the kernel's usual time now and then, and go on for as
 * long as they keep up. A lap lasts from an operation until its target has acknowledged its
 * batches, or an active epoch or a local flush has ended. A long stream is cut into several.
 */
#include "path/message.h"
#include "path/pace.h"

enum {
    TIMED_LAPS = 64,        /* of the kernel's, before a race */
    SIZE_LAPS = 2,          /* and of each size */
    HEAT_LEAST = 16,        /* laps by message, before the kernel is timed again: at first, */
    HEAT_MOST = 256,        /* in the long run, */
    HEAT_FAR_AHEAD = 4096,  /* and if they take under half of its time, since it then costs most */
    KERNEL_LAPS = 2,        /* then; the first finds the data in the wrong cache, so is not timed */
    LAPS_PER_CLOCK = 8,     /* while messages win them */
    LEAD_MOST_NS = 3000000, /* also the head start that UCX's fragments need to get their pages */
    LEAD_KEPT_NS = 300000,  /* when the size changes */
    LAG_MOST_NS = 50000,    /* that a race may lose, to cold caches or an interrupt */
    REST_PER_LOSS = 128,    /* a lost race is followed by so many times as long a rest, */
    REST_MOST = 65536,      /* but by no more operations than these */
    LOSS_GROWTH = 4,        /* see rest_begin() */
    TICK_MOST_NS = 1 << 27, /* see awaits_tick() */
    SEQUELS_MOST = 63,      /* copies by the origin that share a turn with the first */
    LAP_BYTES_MOST = CREDIT,
    REST_END = TIMED_LAPS - KERNEL_LAPS - 1, /* the last turn of a rest */
};

/*
 * The origin's own copy must win by one part in so many in an active epoch. The messages' lap then
 * includes the epoch's end, and leaves a put's data in the cache of the rank that will read it,
 * as far as that holds it.
 */
enum { HANDICAP = 3, HANDICAP_BYTES = 256 << 10 };

/* False before the first race, and during the rest after a lost one. */
static bool race_is_on(const struct target *target)
{
    return target->race.turn > REST_END;
}

/*
 * Messages cannot win against a target that is busy with copies of its own, so the ranks of an
 * exchange must try them together. A rest therefore lasts until the host's clock is a multiple of a
 * power of two, the next above the rest's length. Ranks that rest longer meet the others there too.
 */
static bool awaits_tick(struct race *race)
{
    if (LIKELY(race->turn != REST_END) || !race->lost_at)
        return false;
    const uint64_t now = clock_ns();
    if (!race->tick)
        race->tick =
            now | UINT64_MAX >> __builtin_clzll(MIN(now - race->lost_at, TICK_MOST_NS) | 1);
    return now <= race->tick;
}

/* Messages to any other would wait for its application. */
static bool runs_races(const struct target *target)
{
    return target->peer->card->has_thread;
}

static bool may_begin_lap(const struct target *target)
{
    return !target->race.bytes && runs_races(target);
}

oriel_status_t race_cut_long_lap(struct target *target)
{
    return UNLIKELY(target->race.bytes > LAP_BYTES_MOST) && runs_races(target)
               ? target_wait(target, SCOPE_REMOTE, tickets)
               : ORIEL_OK;
}

/* The kernel's first times are the least sure, so a race or a new size begins with short heats. */
static void turn_take(struct race *race)
{
    if (race->turn >= TIMED_LAPS && race->usual->laps < SIZE_LAPS) {
        race->by_message = false;
        race->turn = TIMED_LAPS, race->heat = 0;
        race->is_warm = race->usual->is_tried; /* though other sizes may always come between */
        race->usual->is_tried = true;
        return;
    }
    race->by_message = race->turn++ >= TIMED_LAPS;
    const int heat = MAX(race->heat, HEAT_LEAST);
    if (race->turn < TIMED_LAPS + heat)
        return;
    if (race->is_far_ahead && heat < HEAT_MOST) {
        race->heat = HEAT_MOST;
        return;
    }
    race->heat = MIN(4 * heat, race->is_far_ahead ? HEAT_FAR_AHEAD : HEAT_MOST);
    race->turn = REST_END + 1;
}

bool race_picks_message(struct target *target, struct action action, size_t bytes, bool for_origin)
{
    struct race *race = &target->race;
    struct peer *peer = target->peer;
    if (!may_begin_lap(target)) {
        race->turn += race->bytes && race->turn < REST_END; /* a rest counts operations */
        return race->by_message;
    }
    if (!race->usual && peer->lead > 0) /* a new window joins a race that messages lead */
        race->turn = TIMED_LAPS;
    if (race->usual != pace_of(bytes))
        peer->lead = MIN(peer->lead, LEAD_KEPT_NS);
    race->usual = pace_of(bytes);
    race->is_for_references = !for_origin;
    race->served = target->hub->served;
    /*
     * Messages in the same burst would leave the data in another cache than the kernel does. But
     * rings have the better chance, and lose it against a target that is busy with its own copies.
     */
    const bool goes_on = for_origin && target->reached && race_is_on(target);
    if ((race->sequels = goes_on && race->sequels < SEQUELS_MOST ? race->sequels + 1 : 0)) {
        race->by_message = false;
        race->began = race->is_timed && bytes > SMALL_MOST ? clock_ns() : 0;
        return bytes <= SMALL_MOST;
    }
    if (awaits_tick(race))
        return false;
    turn_take(race);
    race->wants_sample = race_is_on(target) && bytes > SMALL_MOST;
    bool *had_head_start = &peer->had_head_start[action.verb == VERB_GET];
    if (race->by_message && bytes > SMALL_MOST && !*had_head_start)
        peer->lead = LEAD_MOST_NS, *had_head_start = true;
    const bool is_clocked = (race->turn - TIMED_LAPS) % LAPS_PER_CLOCK == 1; /* as the first is */
    const bool skips = race->by_message ? race->is_ahead && !is_clocked : !race->is_warm;
    race->is_warm = !race->by_message;
    race->is_timed = race->turn > 0 && !skips;
    race->began = race->is_timed ? clock_ns() : 0;
    race->allowed = race->operations = 0;
    race->has_handicap = for_origin && batch_meets_post_or_fence(target);
    return race->by_message;
}

void race_withdraw(struct target *target)
{
    struct race *race = &target->race;
    if (!may_begin_lap(target))
        return;
    race->turn -= !race->sequels;
    race->began = 0;
    race->is_warm = race->is_timed = false;
}

void race_hold_lap(struct target *target)
{
    target->race.is_held = true;
}

void race_sample(struct target *target, const struct piece *piece, bool is_put)
{
    struct race *race = &target->race;
    if (!race->wants_sample || piece->bytes <= SMALL_MOST)
        return;
    race->wants_sample = false;
    churn_note(&race->churn, piece->side[is_put ? SIDE_ORIGIN : SIDE_TARGET].at,
               (const char *)piece->side[is_put ? SIDE_ORIGIN : SIDE_RESULT].at, piece->bytes);
}

void race_count(struct target *target, size_t bytes)
{
    struct race *race = &target->race;
    race->is_held = false;
    race->bytes += bytes;
    race->last = target->shipped + (target->open != NULL);
    if (race->began) {
        race->operations++;
        race->allowed += pace_time_ns(pace_of(bytes), bytes);
    }
}

/* A great loss may come from new pages or a stall, so it counts only as it happens again. */
static void rest_begin(struct race *race, uint64_t loss, uint64_t now)
{
    const uint64_t each = race->allowed / race->operations + 1;
    race->loss = MIN(loss, MAX(LOSS_GROWTH * race->loss, LAG_MOST_NS));
    race->turn = -(int)MIN(race->loss * REST_PER_LOSS / each, REST_MOST);
    race->heat = 0;
    race->lost_at = now;
    race->tick = 0;
}

/*
 * References and messages both take time at each end, so in an exchange a lap also moves the data
 * of others. Were that not counted, a rank's messages would lose to its partner's references. The
 * kernel's laps count at most as much again, since the references that they give cost nothing yet.
 */
static size_t served_in_lap(const struct target *target)
{
    return target->race.is_for_references ? target->hub->served - target->race.served : 0;
}

/*
 * A late flush makes messages look slow, which only leaves the work to the kernel. So does a lap
 * that the progress thread ends: the application computes then, and messages take its core.
 */
void race_score(struct target *target, bool by_application)
{
    struct race *race = &target->race;
    const uint64_t began = race->began;
    const size_t bytes = race->bytes;
    race->began = race->bytes = 0;
    if (!began)
        return;
    const uint64_t took = clock_ns() - began;
    int64_t *lead = &target->peer->lead;
    const size_t served = served_in_lap(target);
    if (!race->by_message) {
        if (by_application)
            pace_learn(race->usual, took, bytes + MIN(served, bytes));
        return;
    }
    race->allowed += pace_time_ns(race->usual, served);
    race->allowed +=
        race->has_handicap ? race->allowed / HANDICAP * MIN(bytes, HANDICAP_BYTES) / bytes : 0;
    /* The kernel's reader would keep the lines, for the program's next stores to take back. */
    race->allowed += race->churn.is_rewritten ? peer_reclaim_ns(target->peer, bytes) : 0;
    const int64_t gain = (int64_t)((by_application ? race->allowed : 0) - took);
    race->is_ahead = gain > 0;
    race->is_far_ahead = gain > (int64_t)took;
    *lead = MIN(*lead + gain, LEAD_MOST_NS);
    if (*lead > LEAD_KEPT_NS)
        race->loss = 0;
    if (*lead < -LAG_MOST_NS) {
        rest_begin(race, (uint64_t)llabs(*lead), began + took);
        *lead = 0;
    }
}

void race_note_answer(struct target *target)
{
    if (!target->race.is_held && is_at_least(target->acked, target->race.last))
        race_score(target, worker.polled);
}
