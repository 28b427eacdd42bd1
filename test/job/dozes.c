/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Sleeps on a shared core, for four ranks on two hosts. This program takes their time limits away,
 * so a wake-up that is missing makes it hang.
 */
#include "support/board.h"
#include "support/core.h"
#include "support/window.h"

#include <dlfcn.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { DOZES = 1, HAS_INTRUDED };

static _Thread_local bool sleeps_for_good;
static atomic_bool is_crowded;

static const struct timespec *limit_of_sleep(const struct timespec *limit)
{
    if (sleeps_for_good && board_step(rank) < DOZES)
        board_announce(DOZES);
    return sleeps_for_good ? NULL : limit;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
int ppoll(struct pollfd *files, nfds_t count, const struct timespec *limit, const sigset_t *signals)
{
    __typeof__(ppoll) *real = dlsym(RTLD_NEXT, __func__);
    return real(files, count, limit_of_sleep(limit), signals);
}

long syscall(long number, ...)
{
    __typeof__(syscall) *real = dlsym(RTLD_NEXT, __func__);
    long a[6];
    va_list arguments;
    va_start(arguments, number);
    for (size_t i = 0; i < COUNT(a); i++)
        a[i] = va_arg(arguments, long);
    va_end(arguments);
    if (number == SYS_futex && (int)a[1] == FUTEX_WAIT)
        a[3] = (long)limit_of_sleep((const struct timespec *)a[3]);
    return real(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void *jostle(void *unused)
{
    while (is_crowded)
        sched_yield();
    return unused;
}

/* From now on, this thread shares a core with the one that is returned. */
static pthread_t crowd_begin(void)
{
    pthread_t other;
    CHECK(keep_to_core(sched_getcpu()));
    is_crowded = sleeps_for_good = true;
    CHECK_EQ(pthread_create(&other, NULL, jostle, NULL), 0);
    return other;
}

static void crowd_end(pthread_t other)
{
    is_crowded = sleeps_for_good = false;
    CHECK_EQ(pthread_join(other, NULL), 0);
}

static window_t open_user_memory(void)
{
    flavor = ORIEL_FLAVOR_CREATE;
    return window_open(sizeof(int64_t), NULL);
}

/* Rank 0 waits for rank 1's lock, which that gives up when rank 0 has announced the step. */
static void wait_for_a_lock(int step)
{
    window_t w = open_user_memory();
    if (rank == 1)
        OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, 1, 0, w.win));
    barrier();
    if (rank == 0) {
        const pthread_t other = crowd_begin();
        OK(oriel_win_lock(ORIEL_LOCK_SHARED, 1, 0, w.win));
        CHECK_EQ(read_word(&w, 1, 0), 7);
        crowd_end(other);
        OK(oriel_win_unlock(1, w.win));
    }
    board_await(0, step); /* in the library, a rank would ask who is alive, and so wake rank 0 */
    if (rank == 1) {
        w.words[0] = 7;
        OK(oriel_win_unlock(1, w.win));
    }
    window_close(&w);
}

CASE(dozes, an_answer_wakes_its_origin, .min_ranks = 4)
{
    board_reset();
    wait_for_a_lock(DOZES);
}

static void *intrude(void *window)
{
    board_await(0, DOZES);
    CHECK_EQ(fetch_word(window, 1, 3, 0, ORIEL_SUM), 0);
    board_announce(HAS_INTRUDED);
    return NULL;
}

CASE(dozes, a_thread_that_needs_the_worker_wakes_its_owner, .min_ranks = 4)
{
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = window_open_locked(sizeof(int64_t), NULL);
    pthread_t intruder = 0;
    board_reset();
    if (rank == 0)
        CHECK_EQ(pthread_create(&intruder, NULL, intrude, &w), 0);
    wait_for_a_lock(HAS_INTRUDED);
    if (rank == 0)
        CHECK_EQ(pthread_join(intruder, NULL), 0);
    window_close_locked(&w);
}

/* Rank 2's leader is rank 0, which cannot go on before rank 1 has had its answer. */
CASE(dozes, a_rank_in_a_fence_still_serves_and_is_woken_by_its_leader, .min_ranks = 4)
{
    window_t w = open_user_memory(), locked = window_open_locked(sizeof(int64_t), NULL);
    if (rank == 1)
        write_word(&locked, 5, 2, 0);
    board_reset();
    if (rank == 1) {
        board_await(2, DOZES);
        CHECK_EQ(read_word(&locked, 2, 0), 5);
    }
    const pthread_t other = rank == 2 ? crowd_begin() : 0;
    OK(oriel_win_fence(0, w.win));
    if (rank == 2)
        crowd_end(other);
    window_close_locked(&locked);
    window_close(&w);
}
