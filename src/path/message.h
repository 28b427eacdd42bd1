/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The message path. Each origin sends a target one stream of batches, and gets one stream of
 * replies back. Both are taken in order, which is all the ordering that this path needs.
 */
#ifndef ORIEL_PATH_MESSAGE_H
#define ORIEL_PATH_MESSAGE_H

#include "path/completion.h"
#include "path/wire.h"

/* parcel.c: buffers for outgoing messages, and the order of incoming ones. */

struct parcel {
    struct flight flight;
    struct list link;
    uint64_t after; /* the ticket of the RDMA operations that it must follow */
    size_t used, fetched;
    bool refers; /* its last record's data is copied by the kernel */
    const void *tail;
    size_t tail_bytes;
    size_t most; /* of its header and body */
    /* With linked blocks, the message is a list of those and of the stretches between them. */
    size_t linked, listed; /* the bytes of each kind in the list */
    size_t part_count;
    struct iovec parts[PARTS_MOST];
    struct header header;
    char body[PIECE_MOST];
};

extern INTERNAL struct pool parcels;

static inline struct header header_to(const struct target *target, uint8_t kind)
{
    const struct hub *hub = target->hub;
    return (struct header){
        .port = port_id_at(&hub->port, target->rank), .source = (uint32_t)hub->rank, .kind = kind};
}

static inline size_t parcel_room(const struct parcel *parcel)
{
    return parcel->most - sizeof parcel->header - parcel->used;
}

/* Whether it is sent from memory other than its own. */
static inline bool parcel_borrows(const struct parcel *parcel)
{
    return parcel->tail || parcel->linked;
}

/* A parcel stands in one ledger, with the ticket that it got first. */
static inline void parcel_enter(struct parcel *parcel, enum ledger ledger)
{
    if (!list_linked(&parcel->flight.item.link))
        ledger_add(parcel->flight.target, ledger, &parcel->flight.item);
}

enum { LINK_FROM = 12 * 1024 };

/*
 * A send over TCP costs as much as 30 KiB of its data. So medium blocks may share a message without
 * being copied into it.
 */
static inline bool is_worth_linking(const struct peer *peer, size_t bytes)
{
    return peer->by_tcp && bytes >= LINK_FROM && bytes < peer->tail / 2 * 3;
}

/* The longest block that can be linked after `head` more bytes of body; 0 if that is too little. */
size_t parcel_link_room(const struct parcel *parcel, size_t head);
/* Makes a block follow the body so far, as if it were packed there. It excludes a tail. */
void parcel_link(struct parcel *parcel, const void *block, size_t bytes);

/* Whether this rank's next batch to the target would begin a burst. */
static inline bool target_is_idle(const struct target *target)
{
    return !target->open && target->acked == target->shipped;
}

/* Below these, a second message costs distant cores more than it gains. */
enum { HALVES_FROM_BLOCKS = 1024, HALVES_FROM_BYTES = 8 * 1024 };

/*
 * How much of a piece to pack before its first parcel leaves, or SIZE_MAX for all that fits. What
 * just overflows a parcel goes in halves: the receiver unpacks one while the other is sent. So do
 * many tiny blocks within a host, if they begin a burst.
 */
static inline size_t parcel_first_part(const struct target *target, const struct piece *piece)
{
    const size_t bytes = piece->bytes * piece->blocks, most = target->peer->piece;
    const bool packs_slowly = piece->blocks >= HALVES_FROM_BLOCKS && bytes >= HALVES_FROM_BYTES &&
                              target->peer->by_memory && target_is_idle(target);
    return (bytes > most || packs_slowly) && bytes <= most + most / 2 ? bytes / 2 : SIZE_MAX;
}

/*
 * A reference is the faster from the first size on. But other data is queued at once, so below the
 * second it is only for senders that must wait for their receiver anyway.
 */
enum { REFER_AWAITED_FROM = 32 * 1024, REFER_FROM = 128 * 1024 };

static inline bool is_worth_a_reference(struct action action, size_t bytes)
{
    const bool waits = action.verb == VERB_GET || action.flags & ACTION_AWAITED;
    return bytes >= (waits ? REFER_AWAITED_FROM : REFER_FROM) &&
           !(action.flags & ACTION_IN_FRAGMENTS);
}

static inline size_t parcel_tail_room(const struct parcel *parcel, const struct target *target,
                                      bool may_refer)
{
    return port_tail_most(target->peer, may_refer) - sizeof parcel->header - parcel->used;
}

/* NULL, with the target failed, if memory has run out. */
struct parcel *parcel_new(struct target *target, uint8_t kind);
/* If it cannot leave at once, it stands in `ledger` meanwhile; LEDGERS for none. */
void parcel_send(struct parcel *parcel, enum ledger ledger);

/* `take` returns false if the message must wait. */
typedef bool take_fn(struct target *, const struct message *);
void stream_receive(struct target *, struct stream *, const struct message *, take_fn *take);
void stream_resume(struct target *, struct stream *, take_fn *take);

/* batch.c: the origin's side. */

struct receipt {
    struct item item;
    size_t charge, load;
};

/* Where fetched crumbs land packed, with the lists that then scatter them. */
struct stage {
    struct crumbs crumbs;
    char lists[CRUMBS * (sizeof(crumb_offset) + sizeof(crumb_size))];
    char data[CRUMBS_BYTES];
};

extern INTERNAL struct pool stages;

struct landing {
    struct item item;
    struct piece rest;
    kernel_fn *copy;
    struct stage *stage; /* or NULL */
};

enum {
    CREDIT = 4 << 20, /* bytes that may be under way to and from one target of one window */
    LOAD_MOST = 12,   /* shared fragments among them, so that one more batch fits an outbox */
};

oriel_status_t batch_wait_for_credit(struct target *target);

/* Waits while too much is unacknowledged. Handlers and chores must not. */
static inline oriel_status_t batch_await_credit(struct target *target)
{
    return UNLIKELY(target->owed > CREDIT || target->load > LOAD_MOST)
               ? batch_wait_for_credit(target)
               : ORIEL_OK;
}

/* What one batch fetches, unless by reference. Within a host, three such are under way at once. */
static inline size_t batch_fetch_most(const struct target *target)
{
    return target->peer->by_memory ? 4 * (PIECE_LOCAL - GRAIN_MOST - CACHE_LINE) : FETCH_MOST;
}

/* Mirrors may_serve(): a lock, post or fence lies ahead that no batch has passed. */
static inline bool batch_meets_gate(const struct target *target)
{
    return target->opening || target->fenced != hub_fences(target->hub);
}

static inline bool batch_meets_post_or_fence(const struct target *target)
{
    return !target->lock && batch_meets_gate(target);
}

static inline bool reply_is_due(const struct target *target)
{
    return !is_at_least(target->acked, target->asked);
}

/* Sends the open batch, if any, and opens another; NULL if the target has failed. */
struct parcel *batch_renew(struct target *target);

/* Batches of tiny records leave at the peer's stride; larger ones are cheaper in full batches. */
enum { TINY_MOST = 256, SMALL_MOST = 3 * 1024 - 1 };

/* Asked before every record, so that a batch stays within the twice as much that it may fetch. */
INLINE bool batch_has_fetched_enough(const struct parcel *parcel, struct action action)
{
    return action_fetches(action) && parcel->fetched >= batch_fetch_most(parcel->flight.target);
}

/* What waits for a reply counts against the credit, unless its batch has just left. */
INLINE void landing_charge(struct target *target, size_t bytes)
{
    if (LIKELY(target->open))
        target->open->fetched += bytes;
}

INLINE void landing_start(struct target *target, struct landing *landing, struct action action,
                          size_t bytes)
{
    landing->copy = action_copier(action);
    landing->stage = NULL;
    ledger_add(target, LEDGER_LANDINGS, &landing->item);
    landing_charge(target, bytes + RECORD_BYTES);
}

/*
 * Adds a record whose fetched data is one block, with room for `more` bytes after it. Sets `added`
 * unless it fails. It never waits or polls.
 */
INLINE oriel_status_t batch_add_record(struct target *target, struct action action, size_t at,
                                       size_t bytes, void *result, size_t more,
                                       struct record **added)
{
    struct parcel *parcel = target->open;
    /* The tiny blocks of a layout would cut short the batches of its larger ones. */
    const bool hurries =
        more <= TINY_MOST && (action_fetches(action) || !(action.flags & ACTION_SCATTERED));
    if (UNLIKELY(!parcel ||
                 sizeof parcel->header + parcel->used + sizeof(struct record) + more >
                     MIN(hurries ? target->peer->stride : SIZE_MAX, parcel->most) ||
                 batch_has_fetched_enough(parcel, action)) &&
        !(parcel = batch_renew(target)))
        return target_check(target);
    if (action_fetches(action)) {
        struct landing *landing = pool_get(&records);
        if (UNLIKELY(!landing))
            return OUT_OF_MEMORY("an operation");
        landing->rest.bytes = bytes;
        landing->rest.blocks = 1;
        landing->rest.used = 0;
        landing->rest.side[SIDE_RESULT] = side_at(result, 0);
        landing_start(target, landing, action, bytes);
    }
    struct record *record = (struct record *)(parcel->body + parcel->used);
    parcel->used += sizeof *record + more;
    *record = (struct record){
        action.verb, action.element, action.op, action.flags & ACTION_COUNTED, (uint32_t)bytes, at};
    *added = record;
    return ORIEL_OK;
}

/* Adds one block of at most SMALL_MOST bytes, or a record without data. */
INLINE oriel_status_t batch_add_small(struct target *target, struct action action, size_t at,
                                      size_t bytes, const void *origin, void *result)
{
    const size_t sent = bytes * action_sends(action);
    struct record *record = NULL;
    const oriel_status_t status =
        batch_add_record(target, action, at, bytes, result, sent, &record);
    if (LIKELY(record) && sent)
        copy_bytes(record + 1, origin, sent);
    return status;
}

static inline oriel_status_t batch_add_note(struct target *target, enum verb verb, size_t at)
{
    return batch_add_small(target, (struct action){(uint8_t)verb, ELEMENT_BYTE, ORIEL_NO_OP, 0}, at,
                           0, NULL, NULL);
}

/* Sends the open batch, or else an empty one. */
void batch_ship(struct target *target, unsigned flags);
void batch_ask_reply(struct target *target);
void batch_release_held(struct target *target);
/* Waits until the target has granted the lock, or seen the post, of the current epoch. */
oriel_status_t batch_confirm(struct target *target);

/* Whether that would not wait. */
static inline bool batch_is_confirmed(const struct target *target)
{
    return !target->opening && target_reached(target, SCOPE_REMOTE, target->opened_at);
}

/* append.c: a piece, as any number of records. */

oriel_status_t batch_add(struct target *target, struct action action, const struct piece *piece);

/* listing.c: crumbs, as one record. */

oriel_status_t batch_add_crumbs(struct target *target, struct action action,
                                const struct crumbs *crumbs);
/*
 * Makes the `bytes` that the record just added will fetch land along a cursor instead. No poll may
 * have followed that record.
 */
oriel_status_t landing_spread(struct target *target, struct cursor *result, size_t bytes);
/* Reads the list of a record that ends by `end`. Gives what follows, or NULL if it is malformed. */
const char *listing_read(const struct record *record, const char *end, struct crumbs *crumbs);

/* reach.c: the origin serves itself. */

/* Smaller data is cheaper in a ring, and larger by reference, which two cores copy. */
enum { REACH_FROM = 512 };

/*
 * For smaller data too, a copy beats waking a target that computes. But such a target may be
 * polling a word, which the kernel need not store whole.
 */
INLINE bool may_spare_a_wake(const struct target *target, struct action action, size_t bytes)
{
    return !target->open && (action.verb == VERB_GET || bytes > sizeof(uint64_t)) &&
           UNLIKELY(peer_is_away(target->peer));
}

/* Whether a put or get can only be a small record, which no timed lap of a race need count. */
INLINE bool block_is_a_record(const struct target *target, struct action action, size_t bytes)
{
    return bytes < REACH_FROM ? !may_spare_a_wake(target, action, bytes)
                              : bytes <= SMALL_MOST && target->open && !target->race.began;
}

/* Copies a block that may spare a wake-up, unless it seems to be part of a long burst. */
oriel_status_t reach_small(struct target *target, struct action action, const struct piece *piece,
                           bool *copied);
/* Copies a block, as far as its target stays absent; a reference would take that one's core. */
oriel_status_t reach_large(struct target *target, struct action action, struct piece *rest);
/* Sets `there` to the piece's address in the target, if the origin may copy it now. May poll. */
oriel_status_t reach_find(struct target *target, struct action action, const struct piece *piece,
                          uintptr_t *there);
/* False if the target is not ready for the epoch after all, or the kernel refuses. */
bool reach_copy(struct target *target, struct action action, const struct piece *piece,
                uintptr_t there);

/* view.c: the origin admits itself. */

/* Without success, there is no view. */
void view_open(struct target *target, struct place place);
/* During a visit: passes what the next batch would have had to, for a copy of `bytes`. */
bool view_admits(struct target *target, size_t bytes);
/* Releases the lock if view_admits() has taken it. The epoch's operations must be complete. */
void view_unlock(struct target *target);

/* race.c: whether messages beat the kernel's copies. */

/* Before an operation: waits for a long lap, or a stream without flushes would never be scored. */
oriel_status_t race_cut_long_lap(struct target *target);
/* Begins a lap, unless one is under way. The kernel would copy for a reference, or `for_origin`. */
bool race_picks_message(struct target *target, struct action action, size_t bytes, bool for_origin);
/* Takes back a lap that the kernel could not run. */
void race_withdraw(struct target *target);
/* Until the next count, no answer ends the lap. */
void race_hold_lap(struct target *target);
/* Shows the lap a block that is being put, or has been fetched. */
void race_sample(struct target *target, const struct piece *piece, bool is_put);
/* Adds an operation to the lap. No poll may have followed its last batch. */
void race_count(struct target *target, size_t bytes);
/* These two need a lap to be under way. The first ends it if all its batches are acknowledged. */
void race_note_answer(struct target *target);
void race_score(struct target *target, bool by_application);

/* Active epochs and local flushes ask for no acknowledgement, which would otherwise end the lap. */
static inline void race_end_lap(struct target *target)
{
    if (UNLIKELY(target->race.bytes))
        race_score(target, true);
}

/* landing.c: replies, at the origin. */

take_fn reply_take;
/* Frees a landing, whether or not its data has come. */
void landing_free(struct landing *landing);

/* serve.c: the target's side. */

void batch_receive(struct target *origin, const struct message *message);
/* Serves the batches that had to wait. */
void batches_resume(struct target *origin);
/*
 * The same for all origins. With `gets_go_first`, one from which this rank just fetched much waits
 * for the next poll. In an exchange the two then answer each other at the same time.
 */
void hub_resume(struct hub *hub, bool gets_go_first);

/* mark.c: peer marks. */

oriel_status_t mark_ask(struct target *peer);
void marks_close(struct target *peer, uint64_t ticket);
void mark_receive(struct target *peer, const struct message *message);

#endif
