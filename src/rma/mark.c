/* SPDX-License-Identifier: BSD-3-Clause */
/* Marks and signals. */
#include "path/direct.h"
#include "path/message.h"
#include "path/rdma.h"
#include "rma/operate.h"

static const struct action store_word = {VERB_ACCUMULATE, ELEMENT_UINT64, ORIEL_REPLACE, 0};

static oriel_status_t find_peer(oriel_mark_t whose, int rank, struct oriel_win *win,
                                struct target **peer, enum scope *scope)
{
    if (whose != ORIEL_MARK_SELF && whose != ORIEL_MARK_PEER)
        return FAIL(ORIEL_ERR_ARG, "%d is neither ORIEL_MARK_SELF nor ORIEL_MARK_PEER", (int)whose);
    TRY(window_target(win, rank, peer));
    /* The direct path goes both ways, and what a peer has started on it is complete. */
    *scope = whose == ORIEL_MARK_SELF || (*peer)->control ? SCOPE_REMOTE : SCOPE_MARKS;
    return ORIEL_OK;
}

oriel_status_t oriel_win_mark(oriel_mark_t whose, int peer, oriel_win_t win,
                              oriel_request_t *request)
{
    struct target *target = NULL;
    enum scope scope = SCOPE_REMOTE;
    REQUIRE(request);
    *request = NULL;
    TRY(find_peer(whose, peer, win, &target, &scope));
    return request_for(&win->hub, target, scope, request);
}

static struct piece word_at(ptrdiff_t offset, const uint64_t *value)
{
    return (struct piece){sizeof *value, 1, .side = {{(uintptr_t)offset, 0}, side_at(value, 0)}};
}

static void write_signal(struct target *peer, const struct errand *errand)
{
    struct hub *hub = peer->hub;
    struct piece piece = word_at(errand->offset, &errand->value);
    if (errand->request.fault.status)
        return;
    /* Release: whoever reads the value sees what the marked operations did. */
    if (errand->object)
        atomic_store_explicit((_Atomic uint64_t *)errand->object, errand->value,
                              memory_order_release);
    if (errand->offset < 0)
        return;
    if (!peer->control) {
        if (batch_add_small(peer, store_word, (size_t)errand->offset, sizeof errand->value,
                            &errand->value, NULL) == ORIEL_OK)
            batch_ship(peer, BATCH_REPLY);
    } else if (hub->dynamic) {
        regions_apply(hub, region_holding(hub, &piece), store_word, &piece);
    } else {
        direct_update(hub, peer->control, peer->memory, store_word, &piece);
    }
}

static void count_signal(struct target *peer, const struct errand *errand, int change)
{
    if (errand->offset < 0)
        return;
    peer->signals_due += (size_t)change;
    peer->hub->signals_due += (size_t)change;
}

static void run_signal(struct target *peer, const struct errand *errand)
{
    write_signal(peer, errand);
    count_signal(peer, errand, -1);
}

static oriel_status_t read_signal(const oriel_signal_t *theirs, const struct target *peer,
                                  struct errand *errand)
{
    oriel_signal_t signal;
    size_t offset = 0;
    REQUIRE(theirs);
    TRY(struct_read(&signal, sizeof signal, theirs));
    if (!signal.flags || signal.flags & ~(ORIEL_SIGNAL_LOCAL | ORIEL_SIGNAL_REMOTE))
        return FAIL(ORIEL_ERR_ARG,
                    "a signal's flags must be ORIEL_SIGNAL_LOCAL, ORIEL_SIGNAL_REMOTE or both");
    *errand = (struct errand){.run = run_signal, .value = signal.value, .offset = -1};
    if (signal.flags & ORIEL_SIGNAL_LOCAL) {
        REQUIRE(signal.local);
        errand->object = signal.local;
    }
    if (signal.flags & ORIEL_SIGNAL_REMOTE) {
        if (!locate(peer, signal.remote_disp, sizeof(uint64_t), &offset))
            return FAIL(ORIEL_ERR_RANGE,
                        "the word at displacement %td is outside the window of rank %d, which has "
                        "%zu bytes",
                        signal.remote_disp, peer->rank, peer->extent.size);
        errand->offset = (ptrdiff_t)offset;
    }
    if (((uintptr_t)errand->object | offset) % sizeof(uint64_t))
        return FAIL(ORIEL_ERR_ARG, "a signal's words must be aligned to 8 bytes");
    return ORIEL_OK;
}

static oriel_status_t start_signal(struct target *peer, enum scope scope,
                                   const struct errand *errand)
{
    struct hub *hub = peer->hub;
    const struct piece piece = word_at(errand->offset, &errand->value);
    TRY(target_check(peer));
    if (peer->control) {
        if (hub->dynamic && errand->offset >= 0 && !region_holding(hub, &piece))
            return not_attached((uint64_t)errand->offset, peer->rank);
        write_signal(peer, errand);
        return ORIEL_OK;
    }
    TRY(batch_await_credit(peer));
    if (scope == SCOPE_MARKS)
        TRY(mark_ask(peer));
    TRY(errand_start(peer, scope, *errand));
    count_signal(peer, errand, 1);
    errands_run(peer);
    return ORIEL_OK;
}

oriel_status_t oriel_win_signal(oriel_mark_t whose, int peer, const oriel_signal_t *signal,
                                oriel_win_t win)
{
    struct target *target = NULL;
    enum scope scope = SCOPE_REMOTE;
    struct errand errand;
    TRY(find_peer(whose, peer, win, &target, &scope));
    TRY(read_signal(signal, target, &errand));
    TRY(epoch_await_fence(win, target));
    full_fence();
    worker_enter();
    return worker_leave_with(start_signal(target, scope, &errand));
}
