/* SPDX-License-Identifier: BSD-3-Clause */
/* A window: its hub, its memory, its keys and the state of its epochs. */
#ifndef ORIEL_WIN_WINDOW_H
#define ORIEL_WIN_WINDOW_H

#include "net/segment.h"
#include "path/hub.h"
#include "win/crew.h"
#include "win/info.h"

/* The access epoch that covers several targets at once. Locks on single targets go with NONE. */
enum access { ACCESS_NONE, ACCESS_LOCK_ALL, ACCESS_FENCE, ACCESS_START };

struct group {
    int *ranks;
    size_t count, capacity;
};

struct oriel_win {
    /* Relaxed: the program itself must order an epoch's calls against its operations. */
    _Atomic enum access access;
    atomic_int locks;
    atomic_bool fence_used;  /* an operation has followed the last fence */
    atomic_bool has_skipped; /* that fence had no barrier: some rank may not have come to it */
    bool unchecked;          /* the lock-all or start had NOCHECK */
    atomic_bool has_given_pointers; /* to other ranks' memory */
    bool exposed;
    bool lazy; /* a fence need not wait for other ranks' operations: the targets hold them back */
    bool has_dues; /* nor for acknowledgements */
    bool gated; /* after a lazy fence, direct origins must look whether a target has finished it */
    unsigned barriers;
    unsigned last_batches; /* that those have had to wait for here */
    struct group started, posted;

    oriel_flavor_t flavor;
    bool separate;
    void *base;
    struct region whole;
    struct segment control, data, public_copy;
    struct mapped {
        struct mapping *control, *data;
        char *memory;
    } * mapped;          /* by rank, in a window that shares memory */
    bool *no_locks;      /* by rank, if any rank has said so */
    void *empty_regions; /* a tsearch tree */
    struct crew crew;
    struct info info;
    struct info_text *text;
    unsigned number; /* for statistics; 0 until the window is complete */
    struct list link;
    struct hub hub; /* last, so that a target is one load from the handle */
};

/* window.c */
void window_enlist(struct oriel_win *win);
void window_destroy(struct oriel_win *win);
/*
 * For a window that a failure has cut short here, but that others may have. It answers them, and
 * keeps its shared memory, until Oriel ends. The caller's memory is out of reach on return.
 */
void window_orphan(struct oriel_win *win);
void windows_release(void);
oriel_status_t window_note_no_locks(struct oriel_win *win, const void *summaries, size_t stride,
                                    bool apply);
/* Fails inside a lock or start epoch, and with `exposure` inside that of a post too. */
oriel_status_t window_check_closed(const struct oriel_win *win, bool exposure, const char *call);
/* Fails if operations have followed the last fence. */
oriel_status_t window_check_fenced(const struct oriel_win *win, const char *call);

static inline enum access window_access(const struct oriel_win *win)
{
    return atomic_load_explicit(&win->access, memory_order_relaxed);
}

static inline int window_locks(const struct oriel_win *win)
{
    return atomic_load_explicit(&win->locks, memory_order_relaxed);
}

/* Whether loads and stores may follow the start of an epoch, with nothing to hold them back. */
static inline bool window_has_pointers(const struct oriel_win *win)
{
    return win->flavor == ORIEL_FLAVOR_SHARED ||
           atomic_load_explicit(&win->has_given_pointers, memory_order_relaxed);
}

/* attach.c */
oriel_status_t memory_vet(const void *base, size_t size);
/* Returns when no other rank can reach the region by message or by a key that it has asked for. */
void region_withdraw(struct hub *hub, struct region *region);
void attachments_release(struct oriel_win *win);

/* model.c: the separate memory model. */
oriel_status_t region_separate(struct region *region, struct segment *public_copy, bool shared);
void region_close(struct region *region, struct segment *public_copy);
void region_in(struct region *region);
enum { MODEL_OUT = 1, MODEL_IN = 2 };
void window_reconcile_now(struct oriel_win *win, unsigned directions);

/* Needs the worker to be free. */
static inline void window_reconcile(struct oriel_win *win, unsigned directions)
{
    if (UNLIKELY(win->separate))
        window_reconcile_now(win, directions);
}

#endif
