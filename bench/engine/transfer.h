/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A transfer is the workload behind latency, bandwidth, overlap and matrix. In each step an origin
 * opens an epoch, issues a batch of operations to each of its targets, and completes them. The
 * tables of operations, synchronisations and patterns say how; raw UCP is one more entry of each.
 */
#ifndef BENCH_TRANSFER_H
#define BENCH_TRANSFER_H

#include "engine/data.h"
#include "engine/engine.h"
#include "engine/pattern.h"
#include "engine/window.h"

typedef struct transfer transfer_t;

/* The arguments of one operation. */
typedef struct access {
    const transfer_t *transfer;
    char *origin, *result, *compare;
    int target;
    ptrdiff_t disp;
    oriel_request_t request;
    void *raw_request;
} access_t;

/* Each compare-and-swap undoes the one before, so all of them succeed. */
static inline void access_swap_values(access_t *access)
{
    char *swapped_in = access->origin;
    access->origin = access->compare;
    access->compare = swapped_in;
}

typedef void (*issue_t)(access_t *access);

/* What an operation does to the target's data. */
typedef enum effect { EFFECT_READ, EFFECT_WRITE, EFFECT_ADD, EFFECT_SWAP } effect_t;

enum { OP_FETCHES = 1, OP_ONE_ELEMENT = 2, OP_REQUEST = 4, OP_NOTIFIES = 8, OP_ATOMIC = 16 };

typedef struct op {
    const char *name;
    issue_t issue;
    effect_t effect;
    unsigned traits;
} op_t;

enum { OP_PUT, OP_GET };
extern const op_t ops[];
const char *op_name(size_t index);

/* One thread's part in a transfer. */
typedef struct lane {
    _Alignas(CACHE_LINE) transfer_t *transfer;
    access_t *accesses; /* A batch for each target. */
    char *buffers;
    uint64_t step;           /* From 1 in each round. */
    oriel_request_t lagging; /* The flush request of the step before. */
} lane_t;

enum {
    SYNC_SHARED_EPOCH = 1, /* One epoch lasts a round, so threads can share it. */
    SYNC_ACTIVE = 2,       /* Targets take steps too. */
    SYNC_LOCAL = 4,        /* A step completes at the origin only. */
    SYNC_PING_PONG = 8,    /* The target answers each step with one of its own. */
    SYNC_COUNTS = 16,      /* The target waits on its counter. */
    SYNC_EVERYONE = 32,    /* A step involves ranks that are not its targets. */
    SYNC_LAGS = 64,        /* A step completes the operations of the one before. */
};

/* Any of the functions may be NULL. */
typedef struct sync {
    const char *name;
    unsigned traits;
    void (*open)(lane_t *lane);
    void (*close)(lane_t *lane);
    void (*begin_round)(transfer_t *transfer);
    void (*end_round)(transfer_t *transfer);
} sync_t;

enum { SYNC_FLUSH };
extern const sync_t syncs[];
const char *sync_name(size_t index);

typedef struct workload {
    const op_t *op;
    const sync_t *sync;
    const pattern_t *pattern;
    const oriel_info_t *info;
    size_t flavor, type;
    size_t bytes;         /* Of one operation. */
    size_t block, stride; /* Of the target's layout; 0 if it is contiguous. */
    size_t batch, threads;
} workload_t;

/* Each rank's memory starts with a line of its own for the flag of a ping-pong. */
enum { FLAG_BYTES = CACHE_LINE };

struct transfer {
    workload_t work;
    oriel_team_t team;
    int rank;
    int *targets, *origins;
    size_t target_count, origin_count;
    size_t accesses; /* Of a lane. */
    lane_t *lanes;
    /* The data of a batch, in an origin's buffer and in a target's memory. */
    shape_t packed, placed;
    size_t count, target_type_count;
    oriel_type_t type, target_type;
    uint64_t round;
    /* The target's memory holds a region for each lane of each origin. */
    char *memory;
    size_t memory_bytes, region_bytes;
    window_t window;
    struct raw_memory *raw; /* Set in place of the window. */
};

/* Returns why the parts of a workload do not go together, or NULL if they do. */
const char *workload_conflict(const workload_t *work);

/* Returns the most memory that a rank of the job needs for the workload. */
double workload_memory(const workload_t *work);

/* These are collective. transfer_plan() leaves the memory to the caller; transfer_open() doesn't.
 */
transfer_t *transfer_plan(const workload_t *work, oriel_team_t team);
transfer_t *transfer_open(const workload_t *work, oriel_team_t team);
void transfer_close(transfer_t *transfer);

trial_t transfer_trial(transfer_t *transfer);

/* The two halves of a step. */
void transfer_issue(lane_t *lane);
void transfer_complete(lane_t *lane);

/* Returns a rank that this one sends to or gets from; itself if there is none. */
int transfer_peer(const transfer_t *transfer);
oriel_path_t transfer_path(const transfer_t *transfer);

#endif
