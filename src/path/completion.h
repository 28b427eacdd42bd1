/* SPDX-License-Identifier: BSD-3-Clause */
/* Completion: tickets, ledgers, and the requests that wait on them. */
#ifndef ORIEL_PATH_COMPLETION_H
#define ORIEL_PATH_COMPLETION_H

#include "base/pool.h"
#include "path/hub.h"

extern INTERNAL uint64_t tickets; /* the last one given out */

static inline void ledger_add(struct target *target, enum ledger ledger, struct item *item)
{
    item->ticket = ++tickets;
    list_append(&target->ledgers[ledger], &item->link);
}

static inline struct item *ledger_first(struct target *target, enum ledger ledger)
{
    struct list *head = &target->ledgers[ledger];
    return list_empty(head) ? NULL : OWNER(head->next, struct item, link);
}

static inline void target_occupy(struct target *target)
{
    if (!list_linked(&target->busy))
        list_append(&target->hub->busy, &target->busy);
}

/* An item that UCX ends. If it is on no ledger by then, its target may be gone. */
struct flight {
    struct item item;
    struct completion completion;
    struct target *target;
};

/* Takes it off its ledger. False if it had been given up, or has failed. */
bool flight_land(struct flight *flight);

/* Whether all that stood in the scope's ledgers at `ticket` has ended. */
bool target_reached(const struct target *target, enum scope scope, uint64_t ticket);

static inline void target_end_burst(struct target *target, enum scope scope)
{
    struct small_copies *small = &target->small_copies;
    if (scope == SCOPE_REMOTE || small->has_get)
        small->count = 0, small->has_get = false;
    if (scope == SCOPE_REMOTE)
        habit_note_completion(&target->habit, true);
    target->burst_blocks = 0;
    target->reached = false;
    target->has_paused = true;
    target->hub->copies = 0;
}

/* Starts whatever the scope needs in order to be reached without further help. */
void target_kick(struct target *target, enum scope scope);

/* One turn of a wait for a target. */
oriel_status_t target_await(struct target *target, unsigned *spins);

/* Kicks and waits. Reports only the target's failure, and leaves other faults for later. */
oriel_status_t target_wait(struct target *target, enum scope scope, uint64_t ticket);

struct oriel_request {
    struct list link;
    struct hub *hub;       /* NULL once the window is gone */
    struct target *target; /* NULL for all */
    enum scope scope;
    uint64_t from, ticket; /* it answers for faults after the one, and up to the other */
    struct fault fault;
};

/* For everything issued so far. */
void request_start(struct oriel_request *request, struct hub *hub, struct target *target,
                   enum scope scope);
/* For local completion of what was issued after ticket `from`. False, and unused, if all is done.
 */
bool request_follow(struct oriel_request *request, struct target *target, uint64_t from);
bool request_done(struct oriel_request *request);
/* Takes it off the hub, and reports its fault. */
oriel_status_t request_finish(struct oriel_request *request);

/* A request from start to finish. */
oriel_status_t hub_complete(struct hub *hub, struct target *target, enum scope scope);

bool hub_loans_have_ended(struct hub *hub, uint64_t ticket);
/* Waits until the replies that stand in LEDGER_LOANS so far have been sent. */
void hub_await_loans(struct hub *hub);

/* Tells the requests that it concerns, and keeps it for the next. All zero: the target failed. */
void fault_raise(struct target *target, struct fault fault);

static inline oriel_status_t not_attached(uint64_t address, int rank)
{
    return FAIL(ORIEL_ERR_RANGE,
                "an access at address %#zx of rank %d goes outside the memory attached there",
                (size_t)address, rank);
}

/* A request that nobody waits for: when it is done, some poll runs it, then frees it. */
struct errand {
    struct oriel_request request;
    struct list link;
    void (*run)(struct target *, const struct errand *);
    uint64_t value;
    void *object;
    ptrdiff_t offset;
};

/* Starts a copy of `errand`. */
oriel_status_t errand_start(struct target *target, enum scope scope, struct errand errand);
void errands_run(struct target *target);

/* For any item that is not a batch. */
enum { RECORD_BYTES = sizeof(struct errand) };
extern INTERNAL struct pool records;

#endif
