/* SPDX-License-Identifier: BSD-3-Clause */
#include "requests.h"

#include "host.h"

#include <sched.h>
#include <stdlib.h>

/* The host polls all the time, so a poll stays short however many requests are out. */
enum { UNFINISHED_PER_POLL = 8 };

static bool has_threads;
/* The holder of the queue's guard may free a request, so the spares have their own. */
static atomic_bool queue_guard, spares_guard;
static struct pending *first, **end = &first, *spares;
static atomic_size_t watched; /* relaxed: without the guard, it only says whether to look */

/* Each locked instruction would add a tenth to a request's cost, so one thread does without. */
static bool guard_try(atomic_bool *guard)
{
    return !has_threads || !atomic_exchange_explicit(guard, true, memory_order_acquire);
}

static void guard_take(atomic_bool *guard)
{
    while (!guard_try(guard))
        (void)sched_yield();
}

static void guard_give(atomic_bool *guard)
{
    atomic_store_explicit(guard, false, memory_order_release);
}

void requests_start(bool with_threads)
{
    has_threads = with_threads;
}

void requests_stop(void)
{
    for (struct pending *spare; (spare = spares); free(spare))
        spares = spare->next;
}

struct pending *pending_make(size_t bytes, oriel_request_t request)
{
    guard_take(&spares_guard);
    struct pending *pending = spares;
    if (pending)
        spares = pending->next;
    guard_give(&spares_guard);
    if (pending || (pending = malloc(bytes))) {
        pending->request = request;
        atomic_init(&pending->owners, 2);
    }
    return pending;
}

/* Acquire and release: the last owner sees all that the other did. */
bool pending_leave(struct pending *pending)
{
    if (atomic_load_explicit(&pending->owners, memory_order_acquire) == 1)
        return true;
    if (has_threads)
        return atomic_fetch_sub_explicit(&pending->owners, 1, memory_order_acq_rel) == 1;
    atomic_store_explicit(&pending->owners, 1, memory_order_relaxed);
    return false;
}

void pending_free(struct pending *pending)
{
    guard_take(&spares_guard);
    pending->next = spares;
    spares = pending;
    guard_give(&spares_guard);
}

static void append(struct pending *pending)
{
    pending->next = NULL;
    *end = pending;
    end = &pending->next;
}

void requests_watch(struct pending *pending)
{
    guard_take(&queue_guard);
    append(pending);
    atomic_store_explicit(&watched, atomic_load_explicit(&watched, memory_order_relaxed) + 1,
                          memory_order_relaxed);
    guard_give(&queue_guard);
}

/* Unfinished requests go to the back, so that each has its turn. Gives the guard back. */
static int complete_finished(size_t patience)
{
    size_t count = atomic_load_explicit(&watched, memory_order_relaxed), completed = 0;
    for (size_t seen = 0; seen < count && seen - completed < patience; seen++) {
        struct pending *pending = first;
        if (!(first = pending->next))
            end = &first;
        int done = 0, error = from_oriel(oriel_request_peek(&pending->request, &done));
        if (done || error)
            host_complete(pending, error), completed++;
        else
            append(pending);
    }
    atomic_store_explicit(&watched, count - completed, memory_order_relaxed);
    guard_give(&queue_guard);
    return (int)completed;
}

int requests_poll(void)
{
    if (!atomic_load_explicit(&watched, memory_order_relaxed) || !guard_try(&queue_guard))
        return 0;
    return complete_finished(UNFINISHED_PER_POLL);
}

void requests_sweep(void)
{
    guard_take(&queue_guard);
    (void)complete_finished(SIZE_MAX);
}
