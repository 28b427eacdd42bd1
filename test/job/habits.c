/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * When batches leave. These cases need TCP and no progress thread, so that only they send. Barriers
 * keep replies to the other ranks' locks and unlocks out of the counts.
 */
#include "clock.h"
#include "fabric.h"
#include "support/window.h"

enum { TARGET = 1 };

CASE(habits, a_volley_of_requests_that_repeats_is_one_message, .min_ranks = 2)
{
    /* Its length, the request with which its first message leaves or 0, and all its messages. */
    static const struct {
        size_t length, first_leaves;
        long messages;
    } volleys[] = {{4, 1, 2}, {4, 1, 2}, {4, 4, 1}, {6, 4, 2}, {2, 0, 1},
                   {1, 0, 1}, {4, 1, 2}, {1, 1, 1}, {4, 1, 2}};
    enum { LONGEST = 6 };
    window_t w = window_open_locked(LONGEST * sizeof(int64_t), NULL);
    for (size_t i = 0; i < LONGEST; i++)
        w.words[i] = (int64_t)i + 1;
    window_settle(&w);
    for (size_t v = 0; rank == 0 && v < COUNT(volleys); v++) {
        oriel_request_t requests[LONGEST];
        int64_t seen[LONGEST] = {0};
        size_t first_leaves = 0;
        check_note("volley %zu", v);
        (void)read_word(&w, TARGET, 0);
        const long before = fabric_counts().messages;
        for (size_t i = 0; i < volleys[v].length; i++) {
            OK(oriel_rget(&seen[i], 1, ORIEL_INT64, TARGET, word_at(&w, TARGET, i), 1, ORIEL_INT64,
                          w.win, &requests[i]));
            if (!first_leaves && fabric_counts().messages > before)
                first_leaves = i + 1;
        }
        for (size_t i = 0; i < volleys[v].length; i++) {
            OK(oriel_request_wait(&requests[i]));
            CHECK_EQ(seen[i], i + 1);
        }
        CHECK_EQ(first_leaves, volleys[v].first_leaves);
        CHECK_EQ(fabric_counts().messages - before, volleys[v].messages);
    }
    barrier();
    window_close_locked(&w);
}

CASE(habits, flushes_in_turn_share_a_round_trip, .min_ranks = 2)
{
    enum { WINDOWS = 4 };
    /* How many batches each window gets before its flush, and the messages in all. */
    static const struct {
        int batches;
        long messages;
    } rounds[] = {{1, 2 * WINDOWS - 1}, {1, WINDOWS},         {1, WINDOWS},
                  {2, 3 * WINDOWS},     {1, 2 * WINDOWS - 1}, {1, WINDOWS}};
    window_t w[WINDOWS];
    for (int i = 0; i < WINDOWS; i++) {
        w[i] = window_open_locked(sizeof(int64_t), NULL);
        for (int batch = 0; rank == 0 && batch < 2; batch++, oriel_progress())
            put_word(&w[i], &(int64_t){0}, TARGET, 0);
        OK(oriel_win_flush_all(w[i].win));
    }
    barrier();
    for (int64_t round = 0; round < (int64_t)COUNT(rounds); round++) {
        const int64_t value = round + 1;
        check_note("round %d", (int)round);
        const long before = fabric_counts().messages;
        for (int batch = 0; rank == 0 && batch < rounds[round].batches; batch++) {
            for (int i = 0; i < WINDOWS; i++)
                put_word(&w[i], &value, TARGET, 0);
            if (rounds[round].batches > 1)
                oriel_progress(), oriel_progress();
        }
        for (int i = 0; rank == 0 && i < WINDOWS; i++)
            OK(round % 2 ? oriel_win_flush(TARGET, w[i].win) : oriel_win_flush_all(w[i].win));
        if (rank == 0)
            CHECK_EQ(fabric_counts().messages - before, rounds[round].messages);
        barrier();
        for (int i = 0; rank == TARGET && i < WINDOWS; i++) {
            OK(oriel_win_sync(w[i].win));
            CHECK_EQ(w[i].words[0], value);
        }
        barrier();
    }
    for (int i = 0; i < WINDOWS; i++)
        window_close_locked(&w[i]);
}

static long messages_of_a_flush_after_a_poll(const window_t *w)
{
    OK(oriel_win_lock(ORIEL_LOCK_SHARED, TARGET, 0, w->win));
    put_word(w, &(int64_t){1}, TARGET, 0);
    oriel_progress();
    const long before = fabric_counts().messages;
    OK(oriel_win_flush(TARGET, w->win));
    const long messages = fabric_counts().messages - before;
    OK(oriel_win_unlock(TARGET, w->win));
    return messages;
}

CASE(habits, an_unlock_counts_as_a_flush_but_a_complete_does_not, .min_ranks = 2)
{
    window_t w = window_open(sizeof(int64_t), NULL);
    if (rank == TARGET) {
        OK(oriel_win_post((int[]){0}, 1, 0, w.win));
        OK(oriel_win_wait(w.win));
    } else if (rank == 0) {
        OK(oriel_win_start((int[]){TARGET}, 1, 0, w.win));
        put_word(&w, &(int64_t){1}, TARGET, 0);
        OK(oriel_win_complete(w.win));
    }
    barrier();
    if (rank == 0)
        CHECK_EQ(messages_of_a_flush_after_a_poll(&w), 1);
    window_close(&w);
    w = window_open(sizeof(int64_t), NULL);
    if (rank == 0) {
        OK(oriel_win_lock(ORIEL_LOCK_SHARED, TARGET, 0, w.win));
        put_word(&w, &(int64_t){1}, TARGET, 0);
        OK(oriel_win_unlock(TARGET, w.win));
        CHECK_EQ(messages_of_a_flush_after_a_poll(&w), 0);
    }
    window_close(&w);
}

static long messages_of_a_trickle(const window_t *w, int operations)
{
    const long before = fabric_counts().messages;
    for (int i = 0; i < operations; i++, oriel_progress())
        accumulate_word(w, &(int64_t){1}, TARGET, 0, ORIEL_SUM);
    return fabric_counts().messages - before;
}

CASE(habits, a_trickle_shares_messages_until_it_pauses_or_ages, .min_ranks = 2)
{
    enum { OPERATIONS = 20 };
    window_t w = window_open_locked(sizeof(int64_t), NULL);
    barrier();
    if (rank == 0) {
        (void)read_word(&w, TARGET, 0);
        clock_stop();
        CHECK_EQ(messages_of_a_trickle(&w, OPERATIONS), 1); /* the first after a flush */
        const long before = fabric_counts().messages;
        oriel_progress();
        CHECK_EQ(fabric_counts().messages - before, 1);
        clock_step(50000);
        CHECK_EQ(messages_of_a_trickle(&w, OPERATIONS), OPERATIONS);
        clock_resume();
        CHECK_EQ(fetch_word(&w, 0, TARGET, 0, ORIEL_SUM), 2 * OPERATIONS);
    }
    barrier();
    window_close_locked(&w);
}
