/* SPDX-License-Identifier: BSD-3-Clause */
/* Operations on memory that is mapped here: the direct path, and the end of the message path. */
#ifndef ORIEL_PATH_DIRECT_H
#define ORIEL_PATH_DIRECT_H

#include "path/hub.h"
#include "path/word.h"

/* direct.c; needs no ownership. `memory` is where displacement 0 would be. */

void direct_update(const struct hub *hub, struct control *control, uintptr_t memory,
                   struct action action, const struct piece *piece);
COLD void stripe_contend(const struct hub *hub, atomic_uint *stripe);

/* Release too, so that a word which serves as a flag follows the data before it. */
INLINE bool stripe_try(const struct hub *hub, atomic_uint *stripe)
{
    unsigned free = 0;
    return LIKELY(atomic_compare_exchange_strong_explicit(
        stripe, &free, (unsigned)hub->rank + 1, memory_order_acq_rel, memory_order_relaxed));
}

INLINE void stripe_lock(const struct hub *hub, atomic_uint *stripe)
{
    if (!stripe_try(hub, stripe))
        stripe_contend(hub, stripe);
}

INLINE void stripe_unlock(atomic_uint *stripe)
{
    atomic_store_explicit(stripe, 0, memory_order_release);
}

enum { ALL_STRIPES = (1 << STRIPES) - 1, HELD_MOST = 2 * STRIPE_BYTES, HELD_PER_STRIPE = 128 };

/* A set has a bit for each stripe. In rising order, so that no two holders wait for each other. */
INLINE void stripes_lock(const struct hub *hub, struct control *control, uint32_t set)
{
    for (; set; set &= set - 1)
        stripe_lock(hub, &control->stripes[__builtin_ctz(set)].holder);
}

INLINE void stripes_unlock(struct control *control, uint32_t set)
{
    for (; set; set &= set - 1)
        stripe_unlock(&control->stripes[__builtin_ctz(set)].holder);
}

/*
 * For an operation of many pieces, with `bytes` in all from `low` to before `high`. Takes all their
 * stripes at once, unless that would cost more or keep others out for long. Gives the set.
 */
INLINE uint32_t stripes_hold(const struct target *target, struct action *action, size_t low,
                             size_t high, size_t bytes)
{
    const size_t first = low / STRIPE_BYTES,
                 more = MIN((high - 1) / STRIPE_BYTES - first, STRIPES - 1);
    if (!action_is_atomic(*action) || bytes > HELD_MOST || bytes < more * HELD_PER_STRIPE)
        return 0;
    const uint32_t run = ((2U << more) - 1) << first % STRIPES,
                   set = (run | run >> STRIPES) & ALL_STRIPES;
    stripes_lock(target->hub, target->control, set);
    action->flags |= ACTION_HOLDS;
    return set;
}

INLINE atomic_uint *stripe_at(struct control *control, size_t at)
{
    return &control->stripes[at / STRIPE_BYTES % STRIPES].holder;
}

INLINE bool is_in_one_stripe(size_t at, size_t bytes)
{
    return at % STRIPE_BYTES + bytes <= STRIPE_BYTES;
}

INLINE struct piece piece_of_block(size_t at, size_t bytes, const void *origin, void *result)
{
    return (struct piece){bytes, 1, {{at, 0}, side_at(origin, 0), side_at(result, 0)}, 0};
}

/* An accumulate call, but no swap. Needs the stripe that holds all of the piece. */
INLINE void piece_update(uintptr_t memory, struct action action, const struct piece *piece)
{
    const struct side *side = piece->side;
    const struct side target = {memory + side[SIDE_TARGET].at, side[SIDE_TARGET].stride};
    if (action.verb == VERB_FETCH && piece->blocks == 1 && action.element < ELEMENTS_DENSE)
        copy_bytes((void *)side[SIDE_RESULT].at, (const void *)target.at, piece->bytes);
    else if (action.verb == VERB_FETCH)
        action_copier(action)(side[SIDE_RESULT], target, piece->bytes, piece->blocks);
    if (action.op != ORIEL_NO_OP)
        elements[action.element].kernels[action.op].strided(target, side[SIDE_ORIGIN], piece->bytes,
                                                            piece->blocks);
}

INLINE void stripe_update(const struct hub *hub, struct control *control, uintptr_t memory,
                          struct action action, const struct piece *piece)
{
    atomic_uint *stripe = stripe_at(control, piece->side[SIDE_TARGET].at);
    stripe_lock(hub, stripe);
    piece_update(memory, action, piece);
    stripe_unlock(stripe);
}

/* An accumulate call on one element. The result may be the origin. */
void direct_update_one(const struct hub *hub, struct control *control, uintptr_t memory,
                       struct action action, size_t at, const void *origin, void *result);

/* Any call on one block. */
INLINE void direct_apply_block(const struct hub *hub, struct control *control, uintptr_t memory,
                               struct action action, size_t at, size_t bytes, const void *origin,
                               void *result)
{
    if (action.verb == VERB_PUT) {
        copy_bytes((void *)(memory + at), origin, bytes);
    } else if (action.verb == VERB_GET) {
        copy_bytes(result, (const void *)(memory + at), bytes);
    } else if (action.flags & ACTION_HOLDS) {
        const struct piece in_registers = piece_of_block(at, bytes, origin, result);
        piece_update(memory, action, &in_registers);
    } else if (bytes == elements[action.element].span) {
        direct_update_one(hub, control, memory, action, at, origin, result);
    } else if (LIKELY(is_in_one_stripe(at, bytes))) {
        const struct piece in_registers = piece_of_block(at, bytes, origin, result);
        stripe_update(hub, control, memory, action, &in_registers);
    } else {
        const struct piece piece = piece_of_block(at, bytes, origin, result);
        direct_update(hub, control, memory, action, &piece);
    }
}

INLINE void direct_apply(const struct hub *hub, struct control *control, uintptr_t memory,
                         struct action action, const struct piece *piece)
{
    const struct side *side = piece->side;
    const struct side target = {memory + side[SIDE_TARGET].at, side[SIDE_TARGET].stride};
    if (action_is_atomic(action)) {
        if (action.flags & ACTION_HOLDS)
            piece_update(memory, action, piece);
        else
            direct_update(hub, control, memory, action, piece);
        return;
    }
    const struct side into = action.verb == VERB_PUT ? target : side[SIDE_RESULT];
    const struct side from = action.verb == VERB_PUT ? side[SIDE_ORIGIN] : target;
    if (piece->blocks == 1)
        copy_bytes((void *)into.at, (const void *)from.at, piece->bytes);
    else
        copy_blocks(into, from, piece->bytes, piece->blocks);
}

/* scatter.c; for an action that action_takes_crumbs(). */
void direct_apply_crumbs(const struct hub *hub, struct control *control, uintptr_t memory,
                         struct action action, const struct crumbs *crumbs);

/* Release: whoever sees the count sees the data. */
static inline void counter_add(const struct hub *hub, struct control *control, size_t index)
{
    atomic_fetch_add_explicit(control_counter(control, hub->ranks, index), 1, memory_order_release);
}

/* stage.c; needs no ownership. */

/* Copies the next `bytes` of a side that is here. */
void stage_pack(const struct target *target, struct cursor *cursor, char *into, size_t bytes);
/* Does up to 8 KiB of a walk, if action_takes_crumbs(). No cursor may have ended. */
void direct_stage(const struct target *target, struct action action,
                  struct cursor *const cursors[SIDES]);

/* bypass.c; needs no ownership. */

enum { BYPASS_LEAST = 4096, BYPASS_BLOCK_LEAST = 512, BYPASS_SLOWNESS = 3 };

extern INTERNAL THREAD_LOCAL ptrdiff_t bypass_unsampled; /* bytes until the next sample */

/* Relaxed: it only chooses between two kinds of store. */
INLINE int target_slowness(const struct target *target)
{
    return atomic_load_explicit(&target->slowness, memory_order_relaxed);
}

/* Counts a put, and tells whether bypass_put() must see it. */
INLINE bool bypass_is_due(const struct target *target, size_t blocks, size_t bytes)
{
    return bytes * blocks >= BYPASS_LEAST && bytes >= BYPASS_BLOCK_LEAST &&
           UNLIKELY((bypass_unsampled -= (ptrdiff_t)(bytes * blocks)) < 0 ||
                    target_slowness(target) >= BYPASS_SLOWNESS);
}

void bypass_put(struct target *target, const struct piece *piece);
/* The same for one block. Always ORIEL_OK, so that a fast path can end with it. */
oriel_status_t bypass_put_block(struct target *target, size_t at, size_t bytes, const void *origin);

/* sweep.c; needs no ownership. */

/* Whether nothing overlaps, so that the order of the work cannot change its result. */
bool piece_has_free_order(uintptr_t memory, struct action action, const struct piece *piece);
/* Cuts about `bytes` off a piece's end: whole blocks, or of a single one whole grains and lines. */
struct piece piece_take_last(struct piece *rest, size_t bytes, size_t grain);

enum {
    SWEEP_LEAST = 256 * 1024,        /* of one block */
    STRIDED_SWEEP_LEAST = 64 * 1024, /* of two sides, one of them packed: more than a first cache */
};

/* About how much of a cache one block takes. */
static inline size_t block_weight(size_t bytes)
{
    return MAX(bytes, CACHE_LINE);
}

static inline bool is_worth_a_sweep(size_t blocks, size_t bytes)
{
    return blocks == 1 ? bytes >= SWEEP_LEAST
                       : blocks * (block_weight(bytes) + bytes) >= STRIDED_SWEEP_LEAST;
}

/* direct_apply() for a large piece, in the order that suits the caches. */
void direct_sweep(const struct target *target, struct action action, const struct piece *piece);

/* A sweep gets a copy, so that a small piece can stay in registers. */
INLINE void direct_apply_cached(const struct target *target, struct action action,
                                const struct piece *piece)
{
    if (UNLIKELY(is_worth_a_sweep(piece->blocks, piece->bytes))) {
        const struct piece stored = *piece;
        direct_sweep(target, action, &stored);
    } else {
        direct_apply(target->hub, target->control, target->memory, action, piece);
    }
}

/* A piece of any size. */
INLINE void direct_apply_any(struct target *target, struct action action, const struct piece *piece)
{
    if (action.verb == VERB_PUT && bypass_is_due(target, piece->blocks, piece->bytes)) {
        const struct piece stored = *piece;
        bypass_put(target, &stored);
    } else {
        direct_apply_cached(target, action, piece);
    }
}

/* region.c: this rank's memory. A window that is not dynamic has one region. */

/* For tsearch trees of structs that begin with a range: ranges that overlap are equal. */
int by_range(const void *left, const void *right);

oriel_status_t region_add(struct hub *hub, struct region *region);
void region_remove(struct hub *hub, struct region *region);
struct region *region_at(struct hub *hub, uintptr_t at);

static inline bool range_holds(struct range range, uintptr_t at, size_t bytes)
{
    return at - range.start < range.size && bytes <= range.size - (at - range.start);
}

static inline uintptr_t region_origin(const struct region *region)
{
    return (uintptr_t)region->memory - region->range.start;
}

const struct region *region_search(struct hub *hub, const struct piece *piece);

/* The one region that holds all of a piece, or NULL. */
INLINE const struct region *region_holding(struct hub *hub, const struct piece *piece)
{
    const struct region *last = hub->last_region;
    return LIKELY(last && piece->blocks == 1 &&
                  range_holds(last->range, piece->side[SIDE_TARGET].at, piece->bytes))
               ? last
               : region_search(hub, piece);
}

/* Goes through a piece that lies in several regions; false if they do not hold it all. */
bool regions_walk(struct hub *hub, struct action action, const struct piece *piece, bool apply);

static inline bool regions_cover(struct hub *hub, struct action action, const struct piece *piece)
{
    return hub->dynamic && regions_walk(hub, action, piece, false);
}

/* `region` is what region_holding() gave. */
INLINE void regions_apply(struct hub *hub, const struct region *region, struct action action,
                          const struct piece *piece)
{
    if (LIKELY(region))
        direct_apply(hub, hub->control, region_origin(region), action, piece);
    else
        regions_walk(hub, action, piece, true);
}

#endif
