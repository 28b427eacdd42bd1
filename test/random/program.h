/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A random program is a few windows and a number of rounds. In a round each window has one epoch.
 *
 * Every rank writes the whole round, for all ranks, and applies it in sequence to a model of all
 * memory (write.c, operation.c). It keeps the steps that are its own, with the results that the
 * model gave, and runs them (run.c) inside the epochs (epoch.c). Results are compared as soon as
 * they must be there, and memory as soon as the epoch says that it is complete.
 *
 * Memory is cut into plots of one element type. Each round gives a plot a use, which makes the
 * outcome independent of how the ranks interleave.
 */
#ifndef TEST_RANDOM_PROGRAM_H
#define TEST_RANDOM_PROGRAM_H

#include "layout.h"

/* Over MPI, programs leave out the calls that MPI lacks. */
#ifdef OVER_MPI
enum { NATIVE = false };
#define NATIVE_OK(call) FAIL("MPI has no %s", #call)
#else
enum { NATIVE = true };
#define NATIVE_OK(call) OK(call)
#endif

enum { RANKS_MOST = 8, WINDOWS_MOST = 3, THREADS_MOST = 3, PLOTS = 10 };

typedef enum {
    OWNED,   /* One thread does anything; steps that conflict are kept apart. */
    LOCAL,   /* Its own rank loads and stores. */
    PARCEL,  /* One notifying operation; the target looks as soon as the counter moves. */
    POOLED,  /* All threads accumulate with one commutative operation. */
    TICKETS, /* All fetch and add 1: each value must be fetched once, and in order. */
    SWAPPED, /* All fetch and replace: each value must be fetched once, or be left at the end. */
    GUARDED, /* Words that are equal whenever no exclusive lock is held. */
    SIGNALS, /* A word for each rank's signal. */
} use_t;

enum { PLOT_GUARDED, PLOT_SIGNALS, PLOT_FIRST_FREE };

typedef struct {
    int rank, thread;
} actor_t;

typedef struct {
    const element_t *element;
    int target;
    size_t offset, count; /* Bytes into the target's memory, and elements. */
    char *model;
    use_t use;
    actor_t owner;
    oriel_op_t pooled_op;
    bool parcel_sent;
    /* How each element has been accessed since the plot was last completed or ordered. */
    struct access {
        uint32_t era : 28, kinds : 4;
    } * accesses;
    uint32_t era;
    struct {
        bool any;
        uint32_t value;
    } last_ticket[THREADS_MOST];
} plot_t;

typedef enum { FENCE, PSCW, LOCK, LOCK_ALL, EPOCH_KINDS } epoch_t;
enum { RAR = 1, RAW = 2, WAR = 4, WAW = 8, ALL_ORDERS = 15 };
enum { COUNTER_ANY, COUNTER_PARCELS, COUNTER_CLOSING, COUNTERS };

/* What all ranks know about one rank's part of a window. */
typedef struct {
    size_t size, unit; /* A part of size 0 has no plots. */
    ptrdiff_t start;   /* Its first displacement. */
    char *model;
    plot_t plots[PLOTS];
    uint64_t counters[COUNTERS];
    bool stored, updated, reached_by[RANKS_MOST]; /* In this round. */
} part_t;

/* Ranks are those of the window's own team. */
typedef struct {
    oriel_win_t win;
    oriel_flavor_t flavor;
    bool ucp_atomics;
    unsigned ordering;
    int index, me;
    char title[96]; /* For reports. */
    char *memory;
    part_t parts[RANKS_MOST];
    epoch_t epoch;
    bool fence_continues; /* This round's closing fence also opens the next round. */
    bool fence_open;
} window_t;

/* clang-format off */
#define EACH_ACTION(DO) \
    DO(PUT) DO(GET) DO(ACCUMULATE) DO(GET_ACCUMULATE) DO(FETCH_AND_OP) DO(COMPARE_AND_SWAP) \
    DO(SWAP_UNTIL_ADDED) DO(LOAD_AND_STORE) DO(READ_AND_REWRITE) \
    DO(LOCK_SHARED) DO(LOCK_EXCLUSIVE) DO(LOCK_EVERY) DO(UNLOCK) DO(UNLOCK_EVERY) \
    DO(AWAIT) DO(FLUSH_LOCAL) DO(FLUSH_LOCAL_EVERY) DO(FLUSH) DO(FLUSH_EVERY) \
    DO(RFLUSH) DO(RFLUSH_EVERY) DO(RFLUSH_LOCAL) DO(MARK) DO(ORDER)
/* clang-format on */
#define AS_ENUMERATOR(name) name,
typedef enum { EACH_ACTION(AS_ENUMERATOR) } action_t;

/* A buffer at the origin; `base` is what the call takes. */
typedef struct {
    layout_t layout;
    char *memory, *base;
    size_t bytes;
} buffer_t;

typedef struct step {
    action_t action;
    window_t *window;
    int target, thread;
    size_t number;
    /* Operations only. */
    plot_t *plot;
    oriel_op_t op;
    size_t elements;
    ptrdiff_t first; /* The element of the plot that the layout's places count from. */
    layout_t there;
    buffer_t origin, result;
    char *expected;
    _Alignas(16) char compare[WIDEST_ELEMENT];
    bool with_request, notifies;
    size_t counter;
    /* While it runs. */
    oriel_request_t request;
    struct step *next, *earlier, *covered, *earlier_request;
} step_t;

typedef struct {
    step_t *first, **end;
    uint64_t balance; /* Digests of contended values: those seen, less those of the model. */
} script_t;

typedef struct {
    uint64_t dice;
    bool bulky; /* Few large operations, and not many small ones. */
    int windows, threads, threads_most;
    size_t round, steps;
    uint64_t operations; /* That this rank has issued. */
    window_t window[WINDOWS_MOST];
    script_t scripts[THREADS_MOST];
} program_t;

extern program_t program;
#define DICE (&program.dice)

static inline char *plot_model(const plot_t *plot, ptrdiff_t index)
{
    return plot->model + index * (ptrdiff_t)plot->element->extent;
}

static inline char *plot_memory(const window_t *window, const plot_t *plot, ptrdiff_t index)
{
    return window->memory + plot->offset + index * (ptrdiff_t)plot->element->extent;
}

static inline ptrdiff_t plot_disp(const window_t *window, const plot_t *plot, ptrdiff_t index)
{
    const part_t *part = &window->parts[plot->target];
    return part->start + ((ptrdiff_t)plot->offset + index * (ptrdiff_t)plot->element->extent) /
                             (ptrdiff_t)part->unit;
}

static inline bool epoch_is_passive(const window_t *window)
{
    return window->epoch >= LOCK;
}

/* memory.c */
void window_make(window_t *window);
void window_unmake(window_t *window);
void window_check(window_t *window);
void plot_check(const window_t *window, const plot_t *plot);
void element_check(const plot_t *plot, ptrdiff_t index, const void *actual, const void *expected,
                   const char *what);
void element_balance(const plot_t *plot, ptrdiff_t index, const void *actual, const void *expected,
                     int thread);

/* write.c; step_add() gives NULL for another rank's step. */
void round_write(bool last);
step_t *step_add(window_t *window, actor_t actor, action_t action, int target);
bool separate(window_t *window, actor_t actor, plot_t *plot);

/* operation.c */
enum { FILLER = 0xa5 };
void operation_write(window_t *window, actor_t actor, plot_t *plot);
void guard_write(window_t *window, actor_t actor, int target, bool exclusive);

/* run.c */
void scripts_run(void);
void scripts_finish(void);

/* epoch.c */
void epoch_open(window_t *window);
void epoch_close(window_t *window);

#endif
