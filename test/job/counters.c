/* SPDX-License-Identifier: BSD-3-Clause */
/* Window counters. */
#include "support/window.h"

#include <sched.h>
#include <stdlib.h>

enum { FILLED, EMPTIED, UNUSED };
#define COUNTERS INFO({"oriel_counters", "3"})

static uint64_t counter(const window_t *w, size_t which)
{
    uint64_t value = UINT64_MAX;
    OK(oriel_counter_read(which, &value, w->win));
    return value;
}

static void notify(const window_t *w, int target, size_t which)
{
    OK(oriel_put_notify(NULL, 0, ORIEL_BYTE, target, byte_at(w, target, 0), 0, ORIEL_BYTE, which,
                        w->win));
}

/* Nothing but the counters keeps these ranks in step. */
CASE(counters, data_is_there_when_the_counter_says_so, .each_flavor = true)
{
    static const size_t lengths[] = {1, 3, 100, 5000, 70000};
    window_t w = window_open_locked(sizeof(int64_t[2][70000]), COUNTERS);
    int64_t *data = allocate(w.size);
    const ptrdiff_t at = word_at(&w, right, 0);
    for (uint64_t round = 1; round <= 4 * COUNT(lengths); round++) {
        const bool accumulates = round % 2;
        const size_t stride = 1 + round / 2 % 2;
        const size_t words =
            accumulates && window_has_ucp_atomics(&w) ? 50 : lengths[round % COUNT(lengths)];
        oriel_type_t layout;
        check_note("round %d", (int)round);
        OK(oriel_type_vector(words, 1, (ptrdiff_t)stride * 8, ORIEL_INT64, &layout));
        OK(oriel_win_flush_local(right, w.win));
        data[0] = data[words - 1] = (int64_t)round;
        OK(accumulates
               ? oriel_accumulate_notify(data, words, ORIEL_INT64, right, at, 1, layout,
                                         ORIEL_REPLACE, FILLED, w.win)
               : oriel_put_notify(data, words, ORIEL_INT64, right, at, 1, layout, FILLED, w.win));
        OK(oriel_type_free(&layout));
        OK(oriel_counter_wait(FILLED, round, w.win));
        OK(oriel_win_in(w.win));
        CHECK_EQ(w.words[(words - 1) * stride], round);
        CHECK_EQ(w.words[0], round);
        CHECK_EQ(counter(&w, FILLED), round);
        notify(&w, left, EMPTIED);
        OK(oriel_counter_wait(EMPTIED, round, w.win));
    }
    CHECK_EQ(counter(&w, UNUSED), 0);
    window_close_locked(&w);
    free(data);
}

/* Counters lie next to the counts of posts and completes, of which the last rank's come last. */
CASE(counters, stay_apart_from_posts_and_completes, .each_flavor = true)
{
    window_t w = window_open(8, COUNTERS);
    for (uint64_t round = 1; round <= 3; round++) {
        OK(oriel_win_post(&left, 1, 0, w.win));
        OK(oriel_win_start(&right, 1, 0, w.win));
        notify(&w, right, EMPTIED);
        OK(oriel_win_complete(w.win));
        OK(oriel_win_wait(w.win));
        CHECK_EQ(counter(&w, FILLED), 0);
        CHECK_EQ(counter(&w, EMPTIED), round);
        CHECK_EQ(counter(&w, UNUSED), 0);
    }
    window_close(&w);
}

CASE(counters, a_get_has_read_all_when_the_counter_says_so, .each_flavor = true)
{
    enum { WORDS = 70000 };
    window_t w = window_open_locked(WORDS * sizeof(int64_t), COUNTERS);
    int64_t *fetched = allocate(w.size);
    for (int64_t round = 1; round <= 8; round++) {
        const size_t words = round % 2 ? WORDS : 1;
        w.words[words - 1] = round;
        window_settle(&w);
        OK(oriel_get_notify(fetched, words, ORIEL_INT64, right, word_at(&w, right, 0), words,
                            ORIEL_INT64, EMPTIED, w.win));
        OK(oriel_counter_wait(EMPTIED, round, w.win));
        w.words[words - 1] = -1;
        OK(oriel_win_out(w.win));
        OK(oriel_win_flush_local(right, w.win));
        CHECK_EQ(fetched[words - 1], round);
    }
    window_close_locked(&w);
    free(fetched);
}

CASE(counters, reset_loses_no_notice, .each_flavor = true)
{
    enum { NOTICES = 300 };
    window_t w = window_open_locked(8, COUNTERS);
    uint64_t total = 0;
    for (int sent = 0; sent < NOTICES || (rank == 0 && total < (uint64_t)NOTICES * ranks); sent++) {
        uint64_t taken = 0;
        if (sent < NOTICES)
            notify(&w, 0, FILLED);
        else
            sched_yield();
        OK(oriel_counter_reset(FILLED, &taken, w.win));
        total += taken;
    }
    OK(oriel_win_unlock_all(w.win));
    barrier();
    CHECK_EQ(total, rank == 0 ? NOTICES * ranks : 0);
    CHECK_EQ(counter(&w, FILLED), 0);
    window_close(&w);
}

/* A lock that rides on the first message must not hold the notice back. */
CASE(counters, a_notice_arrives_in_any_epoch_before_its_end, .each_flavor = true)
{
    window_t w = window_open(8, COUNTERS);
    OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, right, 0, w.win));
    notify(&w, right, FILLED);
    OK(oriel_counter_wait(FILLED, 1, w.win));
    OK(oriel_win_unlock(right, w.win));
    OK(oriel_win_fence(0, w.win));
    notify(&w, right, FILLED);
    OK(oriel_counter_wait(FILLED, 2, w.win));
    OK(oriel_win_fence(ORIEL_MODE_NOSUCCEED, w.win));
    OK(oriel_win_post(&left, 1, 0, w.win));
    OK(oriel_win_start(&right, 1, 0, w.win));
    notify(&w, right, FILLED);
    OK(oriel_counter_wait(FILLED, 3, w.win));
    OK(oriel_win_complete(w.win));
    OK(oriel_win_wait(w.win));
    CHECK_EQ(counter(&w, FILLED), 3);
    window_close(&w);
}

CASE(counters, a_put_that_fails_gives_no_notice, .each_flavor = true)
{
    window_t w = window_open_locked(8, COUNTERS);
    const int64_t sent[2] = {1, 2};
    uint64_t value;
    const ptrdiff_t at = word_at(&w, right, 0);
    const oriel_status_t status =
        oriel_put_notify(sent, 2, ORIEL_INT64, right, at, 2, ORIEL_INT64, FILLED, w.win);
    REFUSED(completed(status, &w), ORIEL_ERR_RANGE, NULL);
    REFUSED(oriel_put_notify(sent, 1, ORIEL_INT64, right, at, 1, ORIEL_INT64, 3, w.win),
            ORIEL_ERR_ARG, "counter 3");
    REFUSED(oriel_counter_read(3, &value, w.win), ORIEL_ERR_ARG, "counter 3");
    REFUSED(oriel_counter_wait(3, 1, w.win), ORIEL_ERR_ARG, "counter 3");
    REFUSED(oriel_counter_reset(3, &value, w.win), ORIEL_ERR_ARG, "counter 3");
    OK(oriel_win_flush(right, w.win));
    window_settle(&w);
    CHECK_EQ(counter(&w, FILLED), 0);
    CHECK_EQ(w.words[0], 0);
    window_close_locked(&w);
}
