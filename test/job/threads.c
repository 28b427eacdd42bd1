/* SPDX-License-Identifier: BSD-3-Clause */
/* Calls from several threads at once. */
#include "fabric.h"
#include "support/window.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 3, ROUNDS = 40, BLOCK = 1200 };

static window_t shared;
static void (*body)(int thread);

static void *run_body(void *thread)
{
    body((int)(intptr_t)thread);
    return NULL;
}

static void in_threads(void (*function)(int thread))
{
    pthread_t threads[THREADS];
    body = function;
    for (intptr_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, run_body, (void *)i) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

/* Each thread has a block of the target, and all share its word 0. */
static void operate(int thread)
{
    const ptrdiff_t at = word_at(&shared, right, 1 + thread * BLOCK);
    oriel_win_t win = shared.win;
    int64_t sent[BLOCK];
    int64_t fetched[BLOCK];
    for (int round = 0; round < ROUNDS; round++) {
        const size_t words = round % 3 ? 2 : BLOCK / 2;
        oriel_request_t request = NULL;
        oriel_type_t layout;
        OK(oriel_type_vector(words, 1, round % 2 ? 16 : 8, ORIEL_INT64, &layout));
        fill_pattern(sent, words * 8, round * THREADS + thread);
        OK(oriel_put_notify(sent, words, ORIEL_INT64, right, at, 1, layout, thread, win));
        OK(round % 4 == 0   ? oriel_win_flush(right, win)
           : round % 4 == 1 ? oriel_win_flush_all(win)
           : round % 4 == 2 ? oriel_win_rflush(right, win, &request)
                            : oriel_win_order(right, win));
        OK(oriel_request_wait(&request));
        OK(oriel_rget(fetched, words, ORIEL_INT64, right, at, 1, layout, win, &request));
        OK(oriel_type_free(&layout));
        OK(oriel_request_wait(&request));
        CHECK_BYTES(fetched, sent, words * 8);
        fetch_word(&shared, 1, right, 0, ORIEL_SUM);
    }
    OK(oriel_counter_wait(thread, ROUNDS, win));
}

CASE(threads, share_a_window_and_a_target, .each_flavor = true)
{
    shared =
        window_open_locked(sizeof(int64_t[1 + THREADS * BLOCK]), INFO({"oriel_counters", "3"}));
    in_threads(operate);
    window_settle(&shared);
    CHECK_EQ(shared.words[0], THREADS * ROUNDS);
    window_close_locked(&shared);
}

enum { FAR = 8192, SPAN = 64 }; /* in words: they lie under a second lock */
static int64_t ones[SPAN], own_sums[THREADS];

static void add_ones(size_t first, size_t count)
{
    OK(oriel_accumulate(ones, count, ORIEL_INT64, 0, word_at(&shared, 0, FAR + first), count,
                        ORIEL_INT64, ORIEL_SUM, shared.win));
}

/* Now and then, one of these threads serves the other ranks while the rest go on. */
static void add_until_others_end(int thread)
{
    for (own_sums[thread] = 0; fetch_word(&shared, 0, 0, 0, ORIEL_NO_OP) < ranks - 1;)
        for (int i = 0; i < SPAN; i++, own_sums[thread]++)
            add_ones(0, SPAN);
}

CASE(threads, lose_no_update_to_a_burst_of_words_that_is_being_served, .min_ranks = 2)
{
    enum { BURST = 16 * SPAN };
    flavor = ORIEL_FLAVOR_CREATE;
    shared = window_open_locked(sizeof(int64_t[FAR + SPAN]), NULL);
    const int64_t rounds = window_has_ucp_atomics(&shared) ? 1 : ROUNDS;
    int64_t expected = (ranks - 1) * rounds * BURST / SPAN;
    for (size_t i = 0; i < SPAN; i++)
        ones[i] = 1;
    for (int round = 0; rank > 0 && round < rounds; round++) {
        for (size_t i = 0; i < BURST; i++)
            add_ones(i % SPAN, 1);
        pause_ms(1); /* leaves the cores to the target's threads */
        OK(oriel_win_flush(0, shared.win));
    }
    if (rank > 0)
        fetch_word(&shared, 1, 0, 0, ORIEL_SUM);
    else
        in_threads(add_until_others_end);
    OK(oriel_win_flush(0, shared.win));
    window_settle(&shared);
    for (int i = 0; i < THREADS; i++)
        expected += own_sums[i];
    for (size_t i = 0; rank == 0 && i < SPAN; i++)
        CHECK_EQ(shared.words[FAR + i], expected);
    window_close_locked(&shared);
}

static void lock_own_targets(int thread)
{
    for (int round = 0; round < ROUNDS / 4; round++)
        for (int target = thread; target < ranks; target += THREADS) {
            OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, target, 0, shared.win));
            write_word(&shared, read_word(&shared, target, 0) + 1, target, 0);
            OK(oriel_win_unlock(target, shared.win));
        }
}

CASE(threads, lock_different_targets_of_a_window, .each_flavor = true)
{
    shared = window_open(8, NULL);
    in_threads(lock_own_targets);
    window_settle(&shared);
    CHECK_EQ(shared.words[0], ROUNDS / 4 * ranks);
    window_close(&shared);
}

static oriel_team_t teams[THREADS];
static int team_rounds;

/* The keys are new each time, so the threads also agree through PMIx at once. */
static void use_own_team(int thread)
{
    const int size = oriel_team_size(teams[thread]);
    if (!size)
        return;
    const int next = (oriel_team_rank(teams[thread]) + 1) % size;
    const int previous = (oriel_team_rank(teams[thread]) + size - 1) % size;
    for (int round = 0; round < team_rounds; round++) {
        const int64_t sent = 1 + round * THREADS + thread;
        int64_t *memory;
        oriel_win_t win;
        char counters[24];
        (void)snprintf(counters, sizeof counters, "%d", 100 + (int)sent);
        OK(oriel_win_allocate(8, 8, INFO({"oriel_counters", counters}), teams[thread], &memory,
                              &win));
        CHECK_EQ(window_attr(win).counters, 100 + sent);
        OK(round % 2 ? oriel_win_fence(0, win) : oriel_win_post(&previous, 1, 0, win));
        OK(round % 2 ? ORIEL_OK : oriel_win_start(&next, 1, 0, win));
        OK(oriel_put(&sent, 1, ORIEL_INT64, next, 0, 1, ORIEL_INT64, win));
        OK(round % 2 ? ORIEL_OK : oriel_win_complete(win));
        OK(round % 2 ? oriel_win_fence(0, win) : oriel_win_wait(win));
        CHECK_EQ(*memory, sent);
        OK(oriel_win_free(&win));
    }
}

CASE(threads, make_windows_on_teams_with_the_same_members)
{
    for (int i = 0; i < THREADS; i++)
        OK(oriel_team_split(world, 0, i ? rank : -rank, &teams[i]));
    team_rounds = 6;
    in_threads(use_own_team);
    for (int i = 0; i < THREADS; i++)
        OK(oriel_team_free(&teams[i]));
}

/* The first two teams' ranks have equal sums, and so have their hashes. */
CASE(threads, make_windows_on_teams_that_overlap, .min_ranks = 6)
{
    static const char *const members[THREADS] = {"0345", "1245", "234"};
    for (int i = 0; i < THREADS; i++)
        OK(oriel_team_split(world, rank < 6 && strchr(members[i], '0' + rank) ? 0 : -1, rank,
                            &teams[i]));
    team_rounds = 60;
    in_threads(use_own_team);
    for (int i = 0; i < THREADS; i++)
        OK(teams[i] ? oriel_team_free(&teams[i]) : ORIEL_OK);
}

static void attach_and_detach(int thread)
{
    for (int64_t round = 1; round <= ROUNDS / 4; round++) {
        int64_t memory[2] = {0};
        const int64_t *mine = memory;
        ptrdiff_t all[ranks];
        OK(oriel_win_attach(shared.win, memory, sizeof memory));
        OK(oriel_team_allgather(&mine, all, sizeof mine, teams[thread]));
        const window_t region = {.win = shared.win, .starts = all};
        write_word(&region, round, right, 0);
        CHECK_EQ(fetch_word(&region, 1, right, 0, ORIEL_SUM), round);
        OK(oriel_team_barrier(teams[thread]));
        OK(oriel_win_detach(shared.win, memory));
        CHECK_EQ(memory[0], round + 1);
    }
}

CASE(threads, attach_and_detach_while_others_operate)
{
    flavor = ORIEL_FLAVOR_DYNAMIC;
    shared = window_open_locked(8, NULL);
    for (int i = 0; i < THREADS; i++)
        OK(oriel_team_split(world, 0, 0, &teams[i]));
    in_threads(attach_and_detach);
    for (int i = 0; i < THREADS; i++)
        OK(oriel_team_free(&teams[i]));
    window_close_locked(&shared);
}

static void fail_differently(int thread)
{
    char pattern[16];
    (void)snprintf(pattern, sizeof pattern, "%d", 1000 + thread);
    for (int round = 0; round < 200; round++)
        REFUSED(oriel_win_flush(1000 + thread, shared.win), ORIEL_ERR_RANK, pattern);
}

CASE(threads, each_has_its_own_last_error)
{
    shared = window_open_locked(8, NULL);
    in_threads(fail_differently);
    window_close_locked(&shared);
}

static ptrdiff_t keyless_word;

static void *take_two_tickets(void *tickets)
{
    const int64_t one = 1;
    int64_t *taken = tickets;
    for (int i = 0; i < 2; i++)
        OK(oriel_fetch_and_op(&one, &taken[i], ORIEL_INT64, 1, keyless_word, ORIEL_SUM,
                              shared.win));
    CHECK_EQ(taken[0], 0); /* UCP keeps no order, so the second must have waited for the first */
    return NULL;
}

CASE(threads, an_atomic_that_waits_for_its_key_keeps_its_order_though_another_passes,
     .min_ranks = 2)
{
    static int64_t counter;
    int64_t tickets[2] = {-1, -1};
    ptrdiff_t words[ranks];
    pthread_t thread;
    counter = 0;
    flavor = ORIEL_FLAVOR_DYNAMIC;
    shared = window_open_locked(8, NULL);
    OK(oriel_win_attach(shared.win, &counter, sizeof counter));
    OK(oriel_team_allgather(&(ptrdiff_t){(ptrdiff_t)&counter}, words, sizeof *words, world));
    keyless_word = words[1];
    if (rank == 0 && window_has_ucp_atomics(&shared) && fabric_sees_all()) {
        const int64_t one = 1;
        CHECK_EQ(fetch_word(&shared, 1, 1, 0, ORIEL_SUM), 0);
        fabric_hold();
        CHECK_EQ(pthread_create(&thread, NULL, take_two_tickets, tickets), 0);
        fabric_catch();
        accumulate_word(&shared, &one, 1, 0, ORIEL_SUM);
        fabric_release();
        CHECK_EQ(pthread_join(thread, NULL), 0);
        OK(oriel_win_flush(1, shared.win));
        CHECK_EQ(tickets[1], 1);
    }
    barrier();
    OK(oriel_win_detach(shared.win, &counter));
    window_close_locked(&shared);
}
