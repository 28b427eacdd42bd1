/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The worker, who may use it, and how to wait. One ownership word guards the worker and all the
 * state of the message and RDMA paths. Unless it says otherwise, a function in net/ or path/ needs
 * its caller to own the worker.
 */
#ifndef ORIEL_NET_WORKER_H
#define ORIEL_NET_WORKER_H

#include "base/list.h"
#include "base/settings.h"
#include "boot/boot.h"

#include <sys/types.h>

struct worker {
    atomic_bool owned;
    atomic_uint contenders; /* threads that wait to own it */
    atomic_bool running;
    bool polled;         /* by the application, since the progress thread last looked */
    uint64_t polled_at;  /* its last poll, roughly */
    bool traffic;        /* came, left or was waited for, since the last nap */
    bool thread_asleep;  /* until a message comes: local work must wake it */
    bool thread_listens; /* to the worker's descriptor, or has until its next turn */
    bool sent_by_tcp;    /* the last message */
    atomic_uint lull;    /* idle polls since it fell asleep */
    bool has_rdma;       /* some device does RDMA */
    uint64_t cores;      /* a bit for each that this process may use, modulo 64 */
    pid_t process;
    size_t in_flight; /* UCX requests */
    struct list chores;
    void (*host_progress)(void *);
    void *host_context;
};

extern INTERNAL struct worker worker;

/* These two need no ownership. */
oriel_status_t worker_start(const oriel_init_params_t *params);
void worker_stop(void);

void worker_contend(void);
void worker_wake_thread(void);

/* Relaxed: it only thins out polls. Reading it needs no ownership. */
static inline unsigned worker_lull(void)
{
    return atomic_load_explicit(&worker.lull, memory_order_relaxed);
}

static inline void worker_set_lull(unsigned polls)
{
    atomic_store_explicit(&worker.lull, polls, memory_order_relaxed);
}

static inline bool worker_try(void)
{
    return !atomic_exchange_explicit(&worker.owned, true, memory_order_acquire);
}

static inline void worker_enter(void)
{
    if (UNLIKELY(!worker_try()))
        worker_contend();
}

static inline void worker_release(void)
{
    atomic_store_explicit(&worker.owned, false, memory_order_release);
}

static inline void worker_leave(void)
{
    if (UNLIKELY(worker.thread_asleep) && (worker.in_flight || !list_empty(&worker.chores)))
        worker_wake_thread();
    worker_release();
}

/* For `return worker_leave_with(call())`. */
static inline oriel_status_t worker_leave_with(oriel_status_t status)
{
    worker_leave();
    return status;
}

/* Work for the next poll, whichever thread makes it. `run` returns true to run at the next too. */
struct chore {
    struct list link;
    bool (*run)(struct chore *);
};

static inline void chore_schedule(struct chore *chore)
{
    if (!list_linked(&chore->link))
        list_append(&worker.chores, &chore->link);
}

/* Delivers messages and runs chores, once. Returns nonzero if a message came or a request ended. */
unsigned worker_poll(void);

/* Tells the progress thread and the neighbours that the application polls. Reads the clock. */
void worker_note_poll(void);

/* The core is shared, so a turn of a wait may take a millisecond. */
extern INTERNAL THREAD_LOCAL bool waits_may_doze;

/* Counts a turn of a wait, and tells whether enough time may have passed to look at the clock. */
static inline bool watch_is_due(unsigned *turns)
{
    return UNLIKELY(++*turns % 256 == 0 || waits_may_doze);
}

/* One turn of a loop that waits; `spins` starts at 0. Others may own the worker meanwhile. */
void worker_wait(unsigned *spins);

/* The same without ownership, for a word that a local rank or, if `by_message`, a handler sets. */
void worker_wait_outside(unsigned *spins, bool by_message);

/* A count in shared memory. Its last step in each round rings, and the others just add. */
struct bell {
    atomic_uint count, dozers;
};

/* Before turn `spins` of a long wait outside: may sleep until the bell rings at that count. */
void worker_doze(struct bell *bell, unsigned goal, unsigned spins);
/* Adds 1, with release. Needs no ownership. */
void bell_ring(struct bell *bell);

/* Serves what has come, in a long call. Others may own the worker meanwhile. */
void worker_catch_up(void);

/*
 * For calls that a program may spin on; needs no ownership. Every so often they poll, drive the
 * host and yield: the heavier the call, the sooner.
 */
enum { NUDGE_LIGHT = 1, NUDGE_HEAVY = 32, NUDGES_PER_POLL = 512 };
extern INTERNAL THREAD_LOCAL int nudges_left;
oriel_status_t worker_nudge_now(void);

/* Always ORIEL_OK, so that a fast path can end with it. */
static inline oriel_status_t worker_nudge(int weight)
{
    return UNLIKELY((nudges_left -= weight) < 0) ? worker_nudge_now() : ORIEL_OK;
}

/* For a slow call that owns the worker: adds to the weight of the call that will complete it. */
static inline void worker_hasten_nudge(int weight)
{
    nudges_left = MAX(nudges_left - weight, 0);
}

#endif
