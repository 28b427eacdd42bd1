/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Opens and closes a round's epoch, with no more synchronisation than a legal program needs: memory
 * is compared the moment that its rank may look at it.
 */
#include "program.h"

#include <sched.h>
#include <string.h>

static part_t *own_part(window_t *window)
{
    return &window->parts[window->me];
}

/* The assertion now and then, if it is true. It draws either way, since only one rank may know. */
static unsigned perhaps(unsigned assertion, bool is_true)
{
    return one_in(DICE, 2) && is_true ? assertion : 0;
}

static void pscw_open(window_t *window)
{
    int origins[RANKS_MOST], targets[RANKS_MOST];
    size_t origin_count = 0, target_count = 0;
    for (int target = 0; target < ranks; target++)
        for (int origin = 0; origin < ranks; origin++) {
            if (!one_in(DICE, 4) && !window->parts[target].reached_by[origin])
                continue;
            if (target == window->me)
                origins[origin_count++] = origin;
            if (origin == window->me)
                targets[target_count++] = target;
        }
    const unsigned nocheck = one_in(DICE, 5) ? ORIEL_MODE_NOCHECK : 0;
    OK(oriel_win_post(origins, origin_count,
                      nocheck | perhaps(ORIEL_MODE_NOPUT, !own_part(window)->updated),
                      window->win));
    if (nocheck)
        barrier();
    OK(oriel_win_start(targets, target_count, nocheck, window->win));
}

static void passive_open(window_t *window)
{
    if (one_in(DICE, 2) && NATIVE) {
        NATIVE_OK(oriel_win_out(window->win));
    } else {
        OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, window->me, 0, window->win));
        OK(oriel_win_unlock(window->me, window->win));
    }
    barrier();
    if (window->epoch == LOCK_ALL)
        OK(oriel_win_lock_all(perhaps(ORIEL_MODE_NOCHECK, true), window->win));
}

void epoch_open(window_t *window)
{
    if (window->epoch == PSCW) {
        pscw_open(window);
    } else if (epoch_is_passive(window)) {
        passive_open(window);
    } else if (!window->fence_open) {
        const unsigned noprecede = perhaps(ORIEL_MODE_NOPRECEDE, true);
        OK(oriel_win_fence(noprecede | perhaps(ORIEL_MODE_NOPUT, !own_part(window)->updated),
                           window->win));
    }
}

static void fence_close(window_t *window)
{
    const unsigned nosucceed = perhaps(ORIEL_MODE_NOSUCCEED, !window->fence_continues);
    OK(oriel_win_fence(nosucceed | perhaps(ORIEL_MODE_NOSTORE, !own_part(window)->stored),
                       window->win));
    window->fence_open = window->fence_continues;
    if (!window->fence_open)
        window_check(window);
}

static void pscw_close(window_t *window)
{
    OK(oriel_win_complete(window->win));
    if (one_in(DICE, 2))
        OK(oriel_win_wait(window->win));
    else
        for (int done = 0; !done; sched_yield())
            OK(oriel_win_test(window->win, &done));
    window_check(window);
}

static void unlocked_close(window_t *window)
{
    barrier();
    OK(oriel_win_lock(ORIEL_LOCK_SHARED, window->me, 0, window->win));
    window_check(window);
    OK(oriel_win_unlock(window->me, window->win));
}

/* These are the ways to learn, under lock_all, that all operations on this rank are complete. */
static void by_flush(window_t *window)
{
    OK(oriel_win_flush_all(window->win));
    barrier();
}

#ifndef OVER_MPI
static void by_flush_request(window_t *window)
{
    oriel_request_t request = NULL;
    OK(oriel_win_rflush(ORIEL_ALL_TARGETS, window->win, &request));
    OK(oriel_request_wait(&request));
    barrier();
}

static void by_peer_marks(window_t *window)
{
    oriel_request_t requests[RANKS_MOST] = {0};
    barrier();
    for (int peer = 0; peer < ranks; peer++)
        OK(oriel_win_mark(ORIEL_MARK_PEER, peer, window->win, &requests[peer]));
    for (int peer = ranks; peer--;)
        OK(oriel_request_wait(&requests[peer]));
}

static void by_ordered_notices(window_t *window)
{
    OK(oriel_win_order(ORIEL_ALL_TARGETS, window->win));
    for (int target = 0; target < ranks; target++) {
        OK(oriel_put_notify(NULL, 0, ORIEL_BYTE, target, window->parts[target].start, 0, ORIEL_BYTE,
                            COUNTER_CLOSING, window->win));
        window->parts[target].counters[COUNTER_CLOSING] += (uint64_t)ranks;
    }
    OK(oriel_counter_wait(COUNTER_CLOSING, own_part(window)->counters[COUNTER_CLOSING],
                          window->win));
}

static void await_signals(const window_t *window, const uint64_t *words, uint64_t value)
{
    for (int peer = 0; peer < ranks; peer++)
        while (__atomic_load_n(&words[peer], __ATOMIC_ACQUIRE) != value) {
            OK(oriel_win_sync(window->win));
            sched_yield();
        }
}

static void by_local_signals(window_t *window)
{
    uint64_t words[RANKS_MOST] = {0};
    barrier();
    for (int peer = 0; peer < ranks; peer++)
        OK(oriel_win_signal(
            ORIEL_MARK_PEER, peer,
            &(oriel_signal_t){sizeof(oriel_signal_t), ORIEL_SIGNAL_LOCAL, 1, &words[peer], 0},
            window->win));
    await_signals(window, words, 1);
}

static void by_remote_signals(window_t *window)
{
    oriel_signal_t signal = {sizeof signal, ORIEL_SIGNAL_REMOTE, next_random(DICE), NULL, 0};
    for (int target = 0; target < ranks; target++) {
        const plot_t *plot = &window->parts[target].plots[PLOT_SIGNALS];
        if (!window->parts[target].size)
            continue;
        for (int origin = 0; origin < ranks; origin++)
            memcpy(plot_model(plot, origin), &signal.value, sizeof signal.value);
        signal.remote_disp = plot_disp(window, plot, window->me);
        OK(oriel_win_signal(ORIEL_MARK_SELF, target, &signal, window->win));
    }
    if (own_part(window)->size)
        await_signals(window,
                      (uint64_t *)plot_memory(window, &own_part(window)->plots[PLOT_SIGNALS], 0),
                      signal.value);
}

/* A parcel has landed, or been read, when its notice has come: so look, and overwrite it. */
static void parcels_receive(window_t *window)
{
    OK(oriel_counter_wait(COUNTER_PARCELS, own_part(window)->counters[COUNTER_PARCELS],
                          window->win));
    for (part_t *part = window->parts; part < window->parts + ranks; part++)
        for (plot_t *plot = part->plots; plot < part->plots + PLOTS; plot++) {
            if (!plot->parcel_sent)
                continue;
            if (part == own_part(window)) {
                OK(oriel_win_in(window->win));
                plot_check(window, plot);
            }
            values_draw(DICE, plot->element, ORIEL_REPLACE, plot->model, plot->count);
            if (part == own_part(window))
                memcpy(plot_memory(window, plot, 0), plot->model,
                       plot->count * plot->element->extent);
        }
}

static void counters_check(window_t *window)
{
    for (size_t counter = 0; counter < COUNTERS; counter++) {
        uint64_t value = 0;
        OK(oriel_counter_wait(counter, own_part(window)->counters[counter], window->win));
        OK(oriel_counter_reset(counter, &value, window->win));
        CHECK_EQ(value, own_part(window)->counters[counter]);
        own_part(window)->counters[counter] = 0;
    }
}
#endif

static void lock_all_close(window_t *window)
{
    static void (*const ways[])(window_t *) = {
        NULL,
        by_flush,
#ifndef OVER_MPI
        by_flush_request,
        by_peer_marks,
        by_ordered_notices,
        by_local_signals,
        by_remote_signals,
#endif
    };
    void (*const learn)(window_t *) = ways[below(DICE, COUNT(ways))];
    if (learn) {
        learn(window);
        OK(oriel_win_sync(window->win));
        window_check(window);
    }
    OK(oriel_win_unlock_all(window->win));
    if (learn)
        barrier(); /* A window may not be exposed while it is locked. */
    else
        unlocked_close(window);
}

void epoch_close(window_t *window)
{
    static void (*const closers[EPOCH_KINDS])(window_t *) = {[FENCE] = fence_close,
                                                             [PSCW] = pscw_close,
                                                             [LOCK] = unlocked_close,
                                                             [LOCK_ALL] = lock_all_close};
    check_note("round %zu, %s, closing epoch kind %d", program.round, window->title, window->epoch);
#ifndef OVER_MPI
    parcels_receive(window);
#endif
    closers[window->epoch](window);
#ifndef OVER_MPI
    if (!window->fence_open)
        counters_check(window);
#endif
}
