/* SPDX-License-Identifier: BSD-3-Clause */
#include "requests.h"

#include "host.h"

#include <pthread.h>
#include <stdatomic.h>

/* The host polls all the time, so a poll stays short however many requests are out. */
enum { UNFINISHED_PER_POLL = 8 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pending *first, **end = &first;
static atomic_size_t watched;

static void append(struct pending *pending)
{
    pending->next = NULL;
    *end = pending;
    end = &pending->next;
}

void requests_watch(struct pending *pending)
{
    pthread_mutex_lock(&lock);
    append(pending);
    atomic_store_explicit(&watched, atomic_load_explicit(&watched, memory_order_relaxed) + 1,
                          memory_order_relaxed);
    pthread_mutex_unlock(&lock);
}

/* Unfinished requests go to the back, so that each has its turn. Releases the lock. */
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
    pthread_mutex_unlock(&lock);
    return (int)completed;
}

int requests_poll(void)
{
    if (!atomic_load_explicit(&watched, memory_order_relaxed) || pthread_mutex_trylock(&lock))
        return 0;
    return complete_finished(UNFINISHED_PER_POLL);
}

void requests_sweep(void)
{
    pthread_mutex_lock(&lock);
    (void)complete_finished(SIZE_MAX);
}
