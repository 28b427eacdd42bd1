/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Short sleeps for an application's thread that waits on a shared core. Yields are not enough
 * there: Linux gives each session an equal share, yield as it may, and MPICH's ranks each have one.
 * So the rank that all wait for would get no more time than any of them.
 */
#include "net/ucx.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Nothing wakes a dozer for the host MPI's messages, but near deadlines are slow to set. */
enum { SHORTEST_NS = 80000, LONGEST_NS = 1000000 };

/* Sequentially consistent, like `contenders`: a dozer sees a contender, or the other way round. */
static atomic_bool owner_dozes;

bool doze_for_message(void)
{
    const struct timespec limit = {.tv_nsec = LONGEST_NS};
    struct pollfd events = {.fd = ucx.events, .events = POLLIN};
    /* Arming takes the descriptor's events away, also those that the progress thread waits for. */
    if (worker.thread_listens || !list_empty(&worker.chores) || !rings_arm() ||
        ucp_worker_arm(ucx.worker) != UCS_OK)
        return false;
    atomic_store(&owner_dozes, true);
    const bool ran_out = !atomic_load(&worker.contenders) && !ppoll(&events, 1, &limit, NULL);
    atomic_store(&owner_dozes, false);
    return ran_out;
}

void doze_interrupt(void)
{
    if (atomic_load(&owner_dozes))
        worker_signal();
}

bool doze_for_bell(struct bell *bell, unsigned goal)
{
    static THREAD_LOCAL struct timespec limit = {.tv_nsec = LONGEST_NS};
    static THREAD_LOCAL bool last_ran_out;
    /* Sequentially consistent, as in bell_ring(): one of the two sees the other's addition. */
    atomic_fetch_add(&bell->dozers, 1);
    const unsigned count = atomic_load(&bell->count);
    const bool ran_out = !is_at_least(count, goal) &&
                         syscall(SYS_futex, &bell->count, FUTEX_WAIT, count, &limit, NULL, 0) &&
                         errno == ETIMEDOUT;
    atomic_fetch_sub(&bell->dozers, 1);
    /* A late rank may be waiting for a send of the host's here. A steady outcome suggests not. */
    limit.tv_nsec = ran_out != last_ran_out ? SHORTEST_NS : MIN(limit.tv_nsec * 5 / 4, LONGEST_NS);
    return last_ran_out = ran_out;
}

void bell_ring(struct bell *bell)
{
    atomic_fetch_add(&bell->count, 1);
    if (atomic_load(&bell->dozers)) /* a failure costs them the rest of their doze */
        (void)syscall(SYS_futex, &bell->count, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}
