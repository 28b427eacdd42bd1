/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/lock.h"
#include "path/message.h"
#include "path/rdma.h"

uint64_t tickets = 1;
struct pool records = {.size = RECORD_BYTES};

#define RDMA (1U << LEDGER_BUFFERS | 1U << LEDGER_COVERS)
#define LOCAL (1U << LEDGER_BUFFERS | 1U << LEDGER_TAILS | 1U << LEDGER_LANDINGS)

static const unsigned ledgers_of[] = {
    [SCOPE_RDMA] = RDMA,
    [SCOPE_LOCAL] = LOCAL,
    [SCOPE_SENT] = LOCAL | 1U << LEDGER_COPIES,
    [SCOPE_REMOTE] = LOCAL | 1U << LEDGER_COVERS | 1U << LEDGER_RECEIPTS,
    [SCOPE_MARKS] = 1U << LEDGER_MARKS,
    [SCOPE_LOANS] = 1U << LEDGER_LOANS,
    [SCOPE_ANY] = (1U << LEDGERS) - 1,
};

bool flight_land(struct flight *flight)
{
    if (list_linked(&flight->item.link) && peer_failed(flight->target->peer))
        target_abandon(flight->target);
    if (!list_linked(&flight->item.link))
        return false;
    list_remove(&flight->item.link);
    target_stir(flight->target);
    return true;
}

bool target_reached(const struct target *target, enum scope scope, uint64_t ticket)
{
    for (unsigned set = ledgers_of[scope]; set; set &= set - 1) {
        const struct list *head = &target->ledgers[__builtin_ctz(set)];
        if (!list_empty(head) && OWNER(head->next, struct item, link)->ticket <= ticket)
            return false;
    }
    return true;
}

void target_kick(struct target *target, enum scope scope)
{
    if (scope != SCOPE_RDMA && scope != SCOPE_MARKS)
        target_end_burst(target, scope);
    if (ledgers_of[scope] & 1U << LEDGER_COVERS && target->cover)
        rdma_flush(target);
    if (ledgers_of[scope] & 1U << LEDGER_RECEIPTS)
        batch_ask_reply(target);
    else if (target->open && (scope == SCOPE_SENT ||
                              (scope == SCOPE_LOCAL &&
                               (target->open->linked || ledger_first(target, LEDGER_LANDINGS)))))
        batch_ship(target, 0);
}

oriel_status_t target_await(struct target *target, unsigned *spins)
{
    peer_watch(target->peer);
    worker_wait(spins);
    return target_check(target);
}

oriel_status_t target_wait(struct target *target, enum scope scope, uint64_t ticket)
{
    if (!target_reached(target, scope, ticket))
        target_kick(target, scope);
    for (unsigned spins = 0; !target_reached(target, scope, ticket);)
        TRY(target_await(target, &spins));
    return target_check(target);
}

static struct fault fault_of_failure(const struct target *target)
{
    return (struct fault){ORIEL_ERR_PEER_FAILED, target->rank, target->rank, .ticket = 1};
}

/* A request that began here or later does not answer for it. Only flushes do for a whole batch. */
static uint64_t fault_start(const struct fault *fault)
{
    return fault->of_batch ? 1 : fault->ticket;
}

/* A local flush may leave a batch open, for later operations to join. */
static bool may_be_later(const struct oriel_request *request, const struct fault *fault)
{
    return fault->of_batch && request->scope == SCOPE_LOCAL;
}

static bool answers_for(const struct oriel_request *request, const struct fault *fault)
{
    return request->scope != SCOPE_MARKS && !may_be_later(request, fault) &&
           request->from < fault_start(fault) && fault->ticket <= request->ticket;
}

static void request_cover(struct oriel_request *request, struct target *target)
{
    target_kick(target, request->scope);
    if (UNLIKELY(target->fault.status) && request->scope != SCOPE_MARKS)
        request->fault = target->fault;
}

/* Field by field: GCC would clear the whole with a string instruction, which is slow to start. */
static void request_open(struct oriel_request *request, struct hub *hub, struct target *target,
                         enum scope scope, uint64_t from)
{
    request->hub = hub;
    request->target = target;
    request->scope = scope;
    request->from = from;
    request->ticket = 0;
    request->fault = (struct fault){0};
    list_append(&hub->requests, &request->link);
}

void request_start(struct oriel_request *request, struct hub *hub, struct target *target,
                   enum scope scope)
{
    if (UNLIKELY(boot_failures()))
        hub->port.on_failure(&hub->port);
    request_open(request, hub, target, scope, 0);
    if (target) {
        request_cover(request, target);
        if (peer_failed(target->peer))
            request->fault = fault_of_failure(target);
    } else {
        LIST_EACH (node, &hub->busy)
            request_cover(request, OWNER(node, struct target, busy));
    }
    request->ticket = tickets;
}

bool request_follow(struct oriel_request *request, struct target *target, uint64_t from)
{
    const bool has_failed = target->fault.status && fault_start(&target->fault) > from;
    if (!has_failed && target_reached(target, SCOPE_LOCAL, tickets))
        return false;
    request_open(request, target->hub, target, SCOPE_LOCAL, from);
    request->ticket = tickets;
    if (has_failed)
        request->fault = target->fault;
    return true;
}

static bool watch_until_reached(struct target *target, const struct oriel_request *request)
{
    if (target_reached(target, request->scope, request->ticket))
        return true;
    peer_watch(target->peer);
    return false;
}

bool request_done(struct oriel_request *request)
{
    if (!request->hub)
        return true;
    if (request->target)
        return watch_until_reached(request->target, request);
    bool done = true;
    LIST_EACH (node, &request->hub->busy) {
        struct target *target = OWNER(node, struct target, busy);
        if (!watch_until_reached(target, request))
            done = false;
        else if (!target->opening && !target->fault.status &&
                 target_reached(target, SCOPE_REMOTE, UINT64_MAX))
            list_remove(node);
    }
    return done;
}

static void fault_forget(struct target *target, const struct oriel_request *request)
{
    if (target->faults_from > request->from && target->fault.ticket <= request->ticket &&
        (!may_be_later(request, &target->fault) || target->fault.ticket == request->fault.ticket))
        target->fault.status = ORIEL_OK;
}

static COLD oriel_status_t fault_report(const struct oriel_request *request)
{
    const struct fault *fault = &request->fault;
    struct hub *hub = request->hub;
    if (hub && !request->target) {
        LIST_EACH (node, &hub->busy)
            fault_forget(OWNER(node, struct target, busy), request);
    } else if (hub && request->scope != SCOPE_MARKS) {
        fault_forget(request->target, request);
    }
    if (fault->status == ORIEL_ERR_RANGE)
        return not_attached(fault->address, fault->rank);
    if (fault->status != ORIEL_ERR_PEER_FAILED)
        return FAIL(fault->status,
                    "a message to or from rank %d, or the memory that it names, could not be read",
                    fault->rank);
    if (fault->culprit != fault->rank)
        return lock_lost(fault->culprit, fault->rank);
    return peer_error(hub ? hub_target(hub, fault->rank)->peer : NULL, fault->rank);
}

oriel_status_t request_finish(struct oriel_request *request)
{
    list_remove(&request->link);
    return LIKELY(!request->fault.status) ? ORIEL_OK : fault_report(request);
}

oriel_status_t hub_complete(struct hub *hub, struct target *target, enum scope scope)
{
    struct oriel_request request;
    request_start(&request, hub, target, scope);
    for (unsigned spins = 0; !request_done(&request);)
        worker_wait(&spins);
    return request_finish(&request);
}

bool hub_loans_have_ended(struct hub *hub, uint64_t ticket)
{
    bool done = true;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a removed node is off the list */
    LIST_EACH (node, &hub->borrowers) {
        struct target *origin = OWNER(node, struct target, borrowing);
        done &= watch_until_reached(
            origin, &(struct oriel_request){.scope = SCOPE_LOANS, .ticket = ticket});
        if (!ledger_first(origin, LEDGER_LOANS))
            list_remove(node);
    }
    return done;
}

void hub_await_loans(struct hub *hub)
{
    const uint64_t ticket = tickets;
    for (unsigned spins = 0; !hub_loans_have_ended(hub, ticket);)
        worker_wait(&spins);
}

void fault_raise(struct target *target, struct fault fault)
{
    const bool is_failure = !fault.status;
    const uint64_t stamp = stamp_of(&target->hub->stamp);
    /* A target that dies matters to a flush of all only if this epoch has used it. */
    const bool in_use = !is_failure || !target_reached(target, SCOPE_REMOTE, UINT64_MAX) ||
                        stamp_of(&target->stamp) == stamp;
    if (is_failure)
        fault = fault_of_failure(target);
    LIST_EACH (node, &target->hub->requests) {
        struct oriel_request *request = OWNER(node, struct oriel_request, link);
        if ((request->target ? request->target == target : in_use) &&
            (answers_for(request, &fault) ||
             (is_failure && !target_reached(target, request->scope, request->ticket))))
            request->fault = fault;
    }
    if (!in_use)
        return;
    if (!target->fault.status || fault_start(&fault) < target->faults_from)
        target->faults_from = fault_start(&fault);
    target->fault = fault;
    target_occupy(target);
}

oriel_status_t errand_start(struct target *target, enum scope scope, struct errand errand)
{
    struct errand *copy = pool_get(&records);
    if (!copy)
        return OUT_OF_MEMORY("a mark");
    *copy = errand;
    request_start(&copy->request, target->hub, target, scope);
    list_append(&target->errands[scope], &copy->link);
    target->errand_count++;
    chore_schedule(&target->chore);
    return ORIEL_OK;
}

void errands_run(struct target *target)
{
    for (struct list *queue = target->errands; queue < target->errands + ERRAND_SCOPES; queue++)
        while (!list_empty(queue)) {
            struct errand *errand = OWNER(queue->next, struct errand, link);
            if (!target_reached(target, errand->request.scope, errand->request.ticket))
                break;
            list_take(queue);
            list_remove(&errand->request.link);
            target->errand_count--;
            errand->run(target, errand);
            pool_put(&records, errand);
        }
}
