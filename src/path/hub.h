/* SPDX-License-Identifier: BSD-3-Clause */
/* A window as the paths see it, and what it keeps for each rank that it has dealt with. */
#ifndef ORIEL_PATH_HUB_H
#define ORIEL_PATH_HUB_H

#include "net/mapping.h"
#include "net/port.h"
#include "net/remote.h"
#include "path/action.h"
#include "path/churn.h"
#include "path/control.h"
#include "path/habit.h"

/*
 * Unfinished work stands in a ledger, in the order of its ticket, until it ends. So whatever order
 * things end in, all that came before a ticket is done when no ledger begins at or before it.
 */
enum ledger {
    LEDGER_BUFFERS,  /* RDMA operations that use the caller's buffers */
    LEDGER_COVERS,   /* endpoint flushes, started or due, for RDMA writes */
    LEDGER_TAILS,    /* batches that are being sent from the caller's buffers */
    LEDGER_COPIES,   /* other batches that have not left yet */
    LEDGER_LANDINGS, /* places that wait for fetched data */
    LEDGER_RECEIPTS, /* batches that have not been acknowledged */
    LEDGER_MARKS,    /* peer marks */
    LEDGER_LOANS,    /* replies being sent from the window; without a thread, all with data */
    LEDGERS
};

/* What one can wait for; each is a set of ledgers. */
enum scope {
    SCOPE_RDMA,
    SCOPE_REMOTE,
    SCOPE_MARKS,
    SCOPE_LOCAL,
    SCOPE_SENT,
    SCOPE_LOANS,
    SCOPE_ANY
};
enum { ERRAND_SCOPES = SCOPE_MARKS + 1 };

struct item {
    struct list link;
    uint64_t ticket;
};

/* An error that came to light after its call had returned. */
struct fault {
    oriel_status_t status;
    int rank;    /* the target */
    int culprit; /* the rank that has failed, if that is the error */
    uint64_t ticket, address;
    bool of_batch; /* the ticket is a receipt's, and does not tell which operation was refused */
};

/* Messages in the order of their sequence numbers. Those that cannot be taken yet are kept. */
struct stream {
    uint32_t next;
    struct list kept;
};

/* One rank's attempt on a window lock. */
struct claim {
    int rank;
    bool exclusive, queued;
    unsigned tries;
    bool has_recalled;
};

struct range {
    uintptr_t start;
    size_t size;
};

struct extent {
    size_t size, unit;
};

/* Between messages and the kernel's copies: see race.c. */
struct race {
    int turn; /* negative while messages rest after a lost race */
    int heat; /* laps by message before the kernel's next, or 0 at first */
    bool by_message;
    uint8_t sequels;        /* with which the kernel has gone on with a burst in the same turn */
    bool is_held;           /* the lap, while one of its operations is being sent */
    bool is_for_references; /* the lap began with what the origin cannot copy */
    bool is_warm;           /* the kernel has run the last lap, so the data is where it leaves it */
    bool is_timed;          /* the last turn, and so its sequels */
    bool has_handicap;      /* the kernel, in this lap */
    bool is_ahead;          /* messages won their last timed lap, */
    bool is_far_ahead;      /* and in half the time */
    bool wants_sample;      /* of this lap's data */
    struct churn churn;
    uint32_t last;            /* the count of batches with the lap's last */
    size_t bytes, operations; /* of the lap that is under way, or 0 */
    uint64_t began, allowed;  /* if it is timed; the latter is the kernel's usual time for it */
    uint64_t loss;            /* that the last rest was for, unless messages have led well since */
    uint64_t lost_at, tick;   /* when the last rest began, and when it ends; or 0 */
    uint64_t served;          /* the hub's, when the lap began */
    struct pace *usual;       /* which a lap of the kernel's corrects */
};

/* To a target that computes: see reach_small(). */
struct small_copies {
    uint8_t count; /* since messages would last have had to wait for the target */
    bool has_get;  /* so they would at a local flush too */
    uint8_t rest;  /* bursts that are still to go by message */
};

struct target {
    /*
     * While `stamp` equals the hub's, the current epoch is known to allow access; `fast_stamp` says
     * too that loads and stores are all there is to do. `lock_stamp` says that both hold as soon as
     * its lock is taken.
     */
    _Atomic uint64_t fast_stamp, stamp, lock_stamp;
    uintptr_t memory; /* where displacement 0 is mapped here */
    struct extent extent;
    size_t word_end;         /* an 8-byte word fits at the offsets below this */
    struct control *control; /* NULL unless the target is direct */
    struct hub *hub;
    struct peer *peer;
    int rank;
    int nudge; /* the weight of a direct call */
    bool abandoned;
    uint8_t lock;        /* the oriel_lock_t of this rank's epoch on it, or 0 */
    bool unchecked;      /* that epoch took no lock */
    bool started;        /* it is in the group of this rank's start */
    atomic_int slowness; /* of direct puts to it: see bypass.c */

    struct list ledgers[LEDGERS], errands[ERRAND_SCOPES];
    size_t errand_count, signals_due; /* the second counts those that will write to its window */
    struct list busy;
    struct chore chore;
    struct fault fault;   /* the latest that has not been reported, */
    uint64_t faults_from; /* and the least fault_start() among them */

    /* The message path, as its origin. */
    struct parcel *open;
    struct list held; /* batches that must follow RDMA operations */
    struct stream replies;
    uint32_t shipped, asked, acked; /* counts of batches, */
    uint32_t closed;                /* and up to the last of a fence */
    unsigned fenced;                /* this rank's count of fences at its last batch */
    bool reached;                   /* reach.c has begun a burst, which the next flush ends */
    bool has_paused;                /* no batch has followed the last flush */
    uint8_t burst_blocks;           /* since the last flush: see joins_burst() */
    uint64_t gave_much_in; /* the hub's stamp at the last get of several TCP fragments, or 0 */
    struct small_copies small_copies;
    struct habit habit;
    unsigned misses; /* of a key, in reach.c */
    int lost_to;     /* 1 + the rank that failed while it held the lock, or 0 */
    struct race race;
    struct control *view;       /* of its control words, or NULL: see view.c */
    bool seen_served;           /* every batch, though perhaps none is acknowledged */
    bool locked_in_view;        /* so the unlock is no message either */
    size_t owed, unasked, load; /* credit in use */
    bool holds_batch; /* no poll sends the open one: the origin waits, and will add to it */
    bool lags;        /* so much that the origin keeps no step with it */
    uint64_t hold_until, ordered_at; /* tickets of order calls */
    struct list deferred;            /* among the locks that are not known to be held, */
    const void *deferred_by;         /* and whose it is */
    uint64_t opened_at;              /* the ticket of the epoch's first batch, */
    uint8_t opening;                 /* and the flags that it must carry */
    bool refused;                    /* a lock that was only tried */

    /* The RDMA path. */
    bool routed;
    bool unvouched;       /* an operation has gone to dynamic memory that no key is known for */
    uint8_t atomic_kinds; /* whether the UCP atomics that may be unfinished read or write */
    size_t rdma_from;
    atomic_size_t plain_most; /* up to here, a block needs no RDMA and no count; relaxed, a cache */
    void *keys;               /* a tsearch tree, by range */
    struct key *last_key;
    struct transfer *cover; /* for the writes that no flush has been started for */
    unsigned transfers, unpolled;
    unsigned unconfirmed;      /* writes, since all were last known to be complete */
    struct range atomic_range; /* that those atomics may touch */

    /* The message path, as its target. */
    struct stream batches;
    struct list stalled, borrowing;
    struct parcel *reply;
    uint32_t replied;
    struct claim claim;
    uint8_t granted; /* the oriel_lock_t that is held for it here, or 0 */
    bool claiming;
    bool skip_notice; /* its operation was refused */
    int denied_by;    /* 1 + the failed rank whose lock it asked for, or 0 */
    unsigned revokes; /* that it has not confirmed */
};

/* A stretch of this rank's memory that operations may touch. */
struct region {
    struct range range; /* in displacements */
    char *memory;
    char *private_copy, *shadow; /* in the separate model */
    struct list link;
    struct registration registration;
    unsigned asks;
    bool *holders; /* of its key, by rank */
};

/* A rank's packed key follows. */
struct key_row {
    uint64_t status; /* of the agreement that gathered it */
    uint64_t address;
};

enum { ORDER_RAR = 1, ORDER_RAW = 2, ORDER_WAR = 4, ORDER_WAW = 8, ORDER_ALL = 15 };

/* See lease.h. */
struct lease {
    atomic_bool held;
    bool allowed;   /* all ranks have progress threads, so none delays a recall by computing */
    unsigned uses;  /* since the last recall */
    unsigned pause; /* unlock-alls that are still to keep none, */
    unsigned term;  /* and how many there were after that recall */
};

struct hub {
    _Atomic uint64_t stamp;
    int ranks, rank;
    struct control *control;
    unsigned paths; /* a set of oriel_path_t */
    bool dynamic, ucp_atomics;
    bool all_direct;     /* no operation or epoch needs the worker */
    bool is_crowded;     /* its ranks, all on this host, take turns on cores */
    bool ignores_fences; /* a member has failed: no more need come */
    bool is_closing;     /* no more fences or posts will come */
    uint8_t ordering;
    size_t counters;
    struct lease lease;
    size_t signals_due; /* the sum of its targets' */
    uint64_t served;    /* bytes, but not those of small records or lists */
    unsigned copies;    /* by reach.c, since a burst to any target last ended */

    struct extent common, *extents; /* the table is there only if ranks differ */
    char *key_table;                /* rows by rank, if the window uses RDMA and is not dynamic */
    size_t key_stride;

    struct place control_place; /* for views; all zero if there can be none */
    struct port port;
    struct list busy;      /* targets that may have unfinished operations, or a fault */
    struct list stalled;   /* origins whose next batch must wait */
    struct list requests;  /* that have not been collected */
    struct list borrowers; /* origins that may have loans */
    struct list regions;
    void *region_tree;
    struct region *last_region;
    _Atomic uint64_t taken[3];        /* operations, by path; relaxed */
    struct target *_Atomic targets[]; /* by rank; `no_target` until first use */
};

extern INTERNAL struct target no_target;

/* Needs room for the targets. On failure, as after success, call hub_close().
 */
oriel_status_t hub_open(struct hub *hub, struct roster *roster);
void hub_close(struct hub *hub);
/* After the last hub is closed and the worker is gone. */
void paths_release(void);

/* Needs no ownership. Acquire: pairs with the release in target_make(). */
static inline struct target *hub_target(const struct hub *hub, int rank)
{
    return atomic_load_explicit(&hub->targets[(unsigned)rank], memory_order_acquire);
}

/* Relaxed: stamps are only a cache. These need no ownership. */
INLINE uint64_t stamp_of(const _Atomic uint64_t *stamp)
{
    return atomic_load_explicit(stamp, memory_order_relaxed);
}

INLINE void stamp_set(_Atomic uint64_t *stamp, uint64_t value)
{
    atomic_store_explicit(stamp, value, memory_order_relaxed);
}

/* Admits loads and stores on the target in the epoch of `stamp`; with 0, admits nothing. */
INLINE void target_stamp(struct target *target, uint64_t stamp)
{
    stamp_set(&target->stamp, stamp);
    stamp_set(&target->fast_stamp, stamp);
}

/* How many fences this rank has finished. Relaxed: this process wrote it. */
static inline unsigned hub_fences(const struct hub *hub)
{
    return atomic_load_explicit(&hub->control->fences, memory_order_relaxed);
}

/* Finds or makes a rank's record; NULL if memory has run out. */
struct target *target_make(struct hub *hub, int rank);

static inline struct extent hub_extent(const struct hub *hub, int rank)
{
    return hub->extents ? hub->extents[rank] : hub->common;
}

static inline const struct key_row *hub_key_row(const struct hub *hub, int rank)
{
    return hub->key_table ? (const void *)(hub->key_table + (size_t)rank * hub->key_stride) : NULL;
}

static inline oriel_status_t target_check(const struct target *target)
{
    return peer_failed(target->peer) ? peer_error(target->peer, target->rank) : ORIEL_OK;
}

/* Needs no ownership. */
static inline void hub_count(struct hub *hub, oriel_path_t path)
{
    if (UNLIKELY(settings.stats))
        atomic_fetch_add_explicit(&hub->taken[path >> 1], 1, memory_order_relaxed);
}

/* Call after anything has ended, in case more work waited for that. */
static inline void target_stir(struct target *target)
{
    if (UNLIKELY(target->errand_count || !list_empty(&target->held) ||
                 list_linked(&target->stalled)))
        chore_schedule(&target->chore);
}

/* Drops all that is going on with a target that has failed. */
void target_abandon(struct target *target);

#endif
