/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The last rank dies, and the others go on. Each case ends its job, so run one at a time, with one
 * flavor: SEED=1 oriel-run -n 4 --keep-going test/fault/ranks --flavor create death/in_fence
 */
#include "fault.h"

#include <pmix.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define VICTIM (ranks - 1)
enum { WORDS = 32 << 10, BYTES = WORDS * sizeof(int64_t) };

static window_t w, spare;
static int64_t buffer[WORDS];
static double death;
static char victim_named[32];

static void prepare(void)
{
    w = window_open(BYTES, INFO({"oriel_counters", "1"}));
    spare = window_open((size_t)ranks * sizeof(int64_t), NULL);
    (void)snprintf(victim_named, sizeof victim_named, "rank %d", VICTIM);
}

/* A death fails any collective that a rank is still in. Once a rank is past this one, no earlier
 * one can fail. */
static void last_collective(void)
{
    const oriel_status_t status = oriel_team_barrier(world);
    if (status != ORIEL_OK)
        REFUSED(status, ORIEL_ERR_PEER_FAILED, victim_named);
}

/* Collective. A timer kills the victim, wherever it then is. */
static void doom(double delay)
{
    death = (double)sum_over_ranks(rank == VICTIM ? (int64_t)((now() + delay) * 1e6) : 0) * 1e-6;
    const struct itimerspec when = {
        .it_value = {(time_t)death, (long)((death - (double)(time_t)death) * 1e9)}};
    timer_t timer;
    last_collective();
    if (rank != VICTIM)
        return;
    /* A late timer fires at once. */
    CHECK_EQ(timer_create(CLOCK_MONOTONIC,
                          &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL},
                          &timer),
             0);
    CHECK_EQ(timer_settime(timer, TIMER_ABSTIME, &when, NULL), 0);
}

static bool victim_has_failed(void)
{
    oriel_peer_attr_t attr = {.struct_size = sizeof attr};
    const oriel_status_t status = oriel_team_query_peer(world, VICTIM, &attr);
    return status == ORIEL_ERR_PEER_FAILED || attr.failed;
}

static void check_in_time(void)
{
    if (now() - death > promised_seconds())
        FAIL("%.1f seconds have passed since the death", now() - death);
}

static _Noreturn void carry_on(void)
{
    check_in_time();
    for (int target = 0; target < VICTIM; target++) {
        OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, target, 0, spare.win));
        write_word(&spare, 40, target, (size_t)rank);
        CHECK_EQ(fetch_word(&spare, 2, target, (size_t)rank, ORIEL_SUM), 40);
        CHECK_EQ(read_word(&spare, target, (size_t)rank), 42);
        OK(oriel_win_unlock(target, spare.win));
    }
    window_abandon(&w);
    window_abandon(&spare);
    survive();
}

/* A turn makes all its calls, as a program would that checks at the end, and keeps an error. */
static oriel_status_t outcome;

static bool did(oriel_status_t status)
{
    if (status != ORIEL_OK)
        REFUSED(status, ORIEL_ERR_PEER_FAILED, victim_named);
    outcome = outcome ? outcome : status;
    return status == ORIEL_OK;
}

static size_t any_count(void)
{
    static uint64_t state;
    return next_random(&state) % 2 ? 1 : WORDS;
}

static void put_to(int target)
{
    const size_t count = any_count();
    did(oriel_put(buffer, count, ORIEL_INT64, target, w.starts[target], count, ORIEL_INT64, w.win));
}

static void add_to(int target)
{
    const size_t count = any_count();
    did(oriel_accumulate(buffer, count, ORIEL_INT64, target, w.starts[target], count, ORIEL_INT64,
                         ORIEL_SUM, w.win));
}

static void in_barrier(void)
{
    did(oriel_team_barrier(world));
}

static void in_creation(void)
{
    oriel_win_t win = NULL;
    void *base = NULL;
    char turn[16];
    static unsigned turns;
    /* A new value each time makes the ranks agree through PMIx again. */
    (void)snprintf(turn, sizeof turn, "%u", turns++);
    if (did(oriel_win_allocate(4096, 1, INFO({"oriel_counters", turn}), world, &base, &win)))
        did(oriel_win_free(&win));
    CHECK(win == NULL);
}

static void in_fence(void)
{
    if (!did(oriel_win_fence(0, w.win)))
        return;
    put_to(right);
    did(oriel_win_fence(ORIEL_MODE_NOSUCCEED, w.win));
}

static void in_pscw(void)
{
    int partners[ranks];
    const int count = rank == VICTIM ? VICTIM : 1;
    for (int i = 0; i < count; i++)
        partners[i] = rank == VICTIM ? i : VICTIM;
    const bool posted = did(oriel_win_post(partners, (size_t)count, 0, w.win));
    if (did(oriel_win_start(partners, (size_t)count, 0, w.win))) {
        add_to(partners[0]);
        did(oriel_win_complete(w.win));
    }
    if (posted)
        did(oriel_win_wait(w.win));
}

static void add_under_lock(oriel_lock_t type, int target)
{
    if (!did(oriel_win_lock(type, target, 0, w.win)))
        return;
    add_to(target);
    did(oriel_win_flush(target, w.win));
    did(oriel_win_unlock(target, w.win));
}

static void as_target(void)
{
    add_under_lock(rank % 2 ? ORIEL_LOCK_SHARED : ORIEL_LOCK_EXCLUSIVE, VICTIM);
}

static void as_writer(void)
{
    add_under_lock(ORIEL_LOCK_EXCLUSIVE, 0);
}

static void as_reader(void)
{
    add_under_lock(rank == 1 ? ORIEL_LOCK_EXCLUSIVE : ORIEL_LOCK_SHARED, 0);
}

static void in_lock_all(void)
{
    oriel_request_t request = NULL;
    if (rank == 0) {
        add_under_lock(ORIEL_LOCK_EXCLUSIVE, 1);
        as_target();
    } else if (did(oriel_win_lock_all(0, w.win))) {
        if (did(oriel_rget(buffer, WORDS, ORIEL_INT64, VICTIM, w.starts[VICTIM], WORDS, ORIEL_INT64,
                           w.win, &request)))
            did(oriel_request_wait(&request));
        add_to(VICTIM);
        did(oriel_win_flush_all(w.win));
        did(oriel_win_unlock_all(w.win));
    }
}

static void in_counter_wait(void)
{
    static uint64_t turns;
    OK(oriel_win_lock_all(ORIEL_MODE_NOCHECK, w.win));
    for (int target = 0; rank == VICTIM && target < ranks; target++)
        OK(oriel_put_notify(buffer, 1, ORIEL_INT64, target, w.starts[target], 1, ORIEL_INT64, 0,
                            w.win));
    did(oriel_counter_wait(0, ++turns, w.win));
    did(oriel_win_unlock_all(w.win));
}

static void in_peer_mark(void)
{
    oriel_request_t request = NULL;
    if (did(oriel_win_mark(ORIEL_MARK_PEER, VICTIM, w.win, &request)))
        did(oriel_request_wait(&request));
}

typedef enum { MUST_FAIL, MAY_FAIL, MUST_WORK } verdict_t;

static void die_at_random(void (*turn)(void), verdict_t verdict)
{
    const char *seed = getenv("SEED");
    uint64_t state = seed ? strtoull(seed, NULL, 10) : 1;
    check_note("SEED=%s", seed ? seed : "1");
    prepare();
    doom((double)(next_random(&state) % 20000) * 1e-6);
    for (int turns_after = 0; outcome == ORIEL_OK && turns_after < 20;) {
        turn();
        check_in_time();
        turns_after += verdict != MUST_FAIL && victim_has_failed();
    }
    CHECK(verdict != MUST_WORK || outcome == ORIEL_OK);
    carry_on();
}

#define AT_RANDOM(turn, verdict)                                                                   \
    CASE(death, turn, .min_ranks = 3, .each_flavor = true)                                         \
    {                                                                                              \
        die_at_random(turn, verdict);                                                              \
    }
AT_RANDOM(in_barrier, MUST_FAIL)
AT_RANDOM(in_creation, MUST_FAIL)
AT_RANDOM(in_fence, MUST_FAIL)
AT_RANDOM(in_pscw, MUST_FAIL)
AT_RANDOM(in_lock_all, MUST_FAIL)
AT_RANDOM(in_counter_wait, MUST_FAIL)
AT_RANDOM(in_peer_mark, MUST_FAIL)
AT_RANDOM(as_target, MUST_FAIL)
AT_RANDOM(as_writer, MAY_FAIL)
AT_RANDOM(as_reader, MUST_WORK)

/* The others are asleep, or ask for the lock, while the victim lives its last 50 ms. */
static void die_soon(void)
{
    doom(0.05);
    while (rank == VICTIM)
        pause();
}

static void hold_lock(oriel_lock_t type)
{
    OK(oriel_win_lock(type, 0, 0, w.win));
    write_word(&w, 1, 0, 0);
}

/* What the lock guarded may be half written, so nobody gets it again. */
CASE(death, holding_exclusive_lock, .min_ranks = 3, .each_flavor = true)
{
    prepare();
    if (rank == VICTIM)
        hold_lock(ORIEL_LOCK_EXCLUSIVE);
    die_soon();
    for (oriel_lock_t type = ORIEL_LOCK_SHARED; type <= ORIEL_LOCK_EXCLUSIVE; type++) {
        outcome = ORIEL_OK;
        add_under_lock(type, 0);
        CHECK_EQ(outcome, ORIEL_ERR_PEER_FAILED);
    }
    carry_on();
}

CASE(death, holding_shared_lock, .min_ranks = 3, .each_flavor = true)
{
    prepare();
    if (rank == VICTIM)
        hold_lock(ORIEL_LOCK_SHARED);
    die_soon();
    hold_lock(ORIEL_LOCK_EXCLUSIVE);
    CHECK(now() >= death);
    OK(oriel_win_unlock(0, w.win));
    carry_on();
}

/* The owner holds it: until that rank knows of the death, it may grant the victim's request. */
CASE(death, waiting_for_lock, .min_ranks = 3, .each_flavor = true)
{
    prepare();
    if (rank == 0)
        hold_lock(ORIEL_LOCK_EXCLUSIVE);
    doom(0.05);
    while (rank == 0 && !victim_has_failed())
        check_in_time();
    if (rank != 0)
        hold_lock(ORIEL_LOCK_EXCLUSIVE);
    OK(oriel_win_unlock(0, w.win));
    carry_on();
}

/* The victim is stopped before the put and killed after it, so the data never reaches a reader. */
CASE(death, before_data_arrives, .min_ranks = 2, .each_flavor = true)
{
    prepare();
    OK(oriel_win_lock_all(ORIEL_MODE_NOCHECK, w.win));
    write_word(&w, 1, VICTIM, (size_t)rank);
    const pid_t victim = pid_of(VICTIM);
    last_collective();
    while (rank == VICTIM)
        CHECK_EQ(raise(SIGSTOP), 0);
    if (rank == 0) {
        await_stop(victim);
        uint64_t signalled = 0;
        oriel_request_t request = NULL;
        put_word(&w, buffer, VICTIM, 0);
        OK(oriel_win_rflush(VICTIM, w.win, &request));
        OK(oriel_win_signal(
            ORIEL_MARK_SELF, VICTIM,
            &(oriel_signal_t){sizeof(oriel_signal_t), ORIEL_SIGNAL_LOCAL, 1, &signalled, 0},
            w.win));
        CHECK_EQ(kill(victim, SIGKILL), 0);
        death = now();
        REFUSED(oriel_win_flush(VICTIM, w.win), ORIEL_ERR_PEER_FAILED, victim_named);
        REFUSED(oriel_request_wait(&request), ORIEL_ERR_PEER_FAILED, victim_named);
        CHECK_EQ(signalled, 0);
        check_in_time();
    }
    did(oriel_win_unlock_all(w.win));
    death = now();
    carry_on();
}

/* The program has joined PMIx too, so that lives on and still hears of deaths. */
CASE(death, after_oriel_has_ended, .min_ranks = 2)
{
    pmix_proc_t self;
    CHECK_EQ(PMIx_Init(&self, NULL, 0), PMIX_SUCCESS);
    OK(oriel_finalize());
    pause_ms(rank == VICTIM ? 100 : 600);
    if (rank == VICTIM)
        (void)raise(SIGKILL);
    CHECK_EQ(PMIx_Finalize(NULL, 0), PMIX_SUCCESS);
    printf("rank %d survived\n", rank);
    exit(0);
}
