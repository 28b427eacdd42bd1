/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The words by which ranks synchronise on one rank's part of a window. Direct origins, and those
 * with a view, use them through shared memory; for all others the owner's handler does, by the same
 * code.
 */
#ifndef ORIEL_PATH_CONTROL_H
#define ORIEL_PATH_CONTROL_H

#include "net/worker.h"

enum { STRIPES = 16, STRIPE_BYTES = 64 * 1024 };

/* One bit for each of 64 ranks. */
struct lock_bits {
    _Atomic uint64_t readers, waiting;
};

/* Counts for one origin: the owner's posts to it, its completes, served batches and barriers. */
struct pair {
    atomic_uint posts, completes, served, barriers;
    /* At a leader: last batches on their way to that rank, in even and odd barriers. */
    atomic_uint due[2];
};

/* The pairs and the counters follow. */
struct control {
    _Alignas(CACHE_LINE) struct bell arrivals;     /* of the crew, if the owner leads one */
    _Alignas(CACHE_LINE) atomic_uint last_batches; /* of fences, that the owner has served */
    _Alignas(CACHE_LINE) atomic_uint fences;       /* that the owner has finished */
    struct {
        _Alignas(CACHE_LINE) atomic_uint holder; /* its rank + 1 */
    } stripes[STRIPES];
    atomic_uint gate; /* the rank + 1 that is next to get the window lock, or has it for writing */
    atomic_bool has_had_lock_all;
    struct lock_bits lock[];
};

static inline size_t lock_words(int ranks)
{
    return ((size_t)ranks + 63) / 64;
}

static inline size_t pairs_offset(int ranks)
{
    return round_up(offsetof(struct control, lock) + lock_words(ranks) * sizeof(struct lock_bits),
                    CACHE_LINE);
}

/* Whether each pair has a cache line to itself. In a larger window that would waste too much. */
static inline bool pairs_are_apart(int ranks)
{
    return ranks <= 64;
}

static inline size_t pair_offset(int ranks, int origin)
{
    return pairs_offset(ranks) +
           (size_t)origin * (pairs_are_apart(ranks) ? CACHE_LINE : sizeof(struct pair));
}

static inline size_t counters_offset(int ranks)
{
    return round_up(pair_offset(ranks, ranks), CACHE_LINE);
}

static inline struct pair *control_pair(struct control *control, int ranks, int origin)
{
    return (struct pair *)(void *)((char *)control + pair_offset(ranks, origin));
}

static inline _Atomic uint64_t *control_counter(struct control *control, int ranks, size_t index)
{
    return (_Atomic uint64_t *)(void *)((char *)control + counters_offset(ranks)) + index;
}

/* Relaxed: a barrier lies between the additions and the reading, and another before the next. */
static inline void due_add(struct control *leader, int ranks, int rank, unsigned barrier,
                           unsigned batches)
{
    atomic_fetch_add_explicit(&control_pair(leader, ranks, rank)->due[barrier % 2], batches,
                              memory_order_relaxed);
}

static inline unsigned due_take(struct control *leader, int ranks, int rank, unsigned barrier)
{
    atomic_uint *due = &control_pair(leader, ranks, rank)->due[barrier % 2];
    return atomic_load_explicit(due, memory_order_relaxed)
               ? atomic_exchange_explicit(due, 0, memory_order_relaxed)
               : 0;
}

/* These counts have one writer each, and wrap. Release and acquire hand the window's data over. */
static inline void count_up(atomic_uint *count)
{
    line_claim(count); /* or the load would fetch it, and the store again */
    atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + 1,
                          memory_order_release);
}

static inline bool count_reached(atomic_uint *count, unsigned goal)
{
    return is_at_least(atomic_load_explicit(count, memory_order_acquire), goal);
}

/* For the origin, or the handler in its place. */
static inline bool pair_is_open(struct pair *pair)
{
    return count_reached(&pair->posts,
                         atomic_load_explicit(&pair->completes, memory_order_relaxed) + 1);
}

#endif
