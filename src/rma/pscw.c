/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Post, start, complete and wait. A post is only a count at the target: a direct origin reads it,
 * and any other origin's batches wait there for it.
 */
#include "path/message.h"
#include "rma/epoch.h"

static int ascending(const void *left, const void *right)
{
    const int a = *(const int *)left, b = *(const int *)right;
    return (a > b) - (a < b);
}

static oriel_status_t group_set(struct group *group, const int *ranks, size_t count, int size)
{
    bool sorted = true;
    if (count)
        REQUIRE(ranks);
    if (count > (size_t)size)
        return FAIL(ORIEL_ERR_RANK, "a group of %zu is larger than the window's %d ranks", count,
                    size);
    if (count > group->capacity) {
        int *grown = realloc(group->ranks, count * sizeof *grown);
        if (!grown)
            return OUT_OF_MEMORY("a group");
        *group = (struct group){grown, 0, count};
    }
    for (size_t i = 0; i < count; i++) {
        TRY(rank_check(ranks[i], size));
        group->ranks[i] = ranks[i];
        sorted &= !i || ranks[i - 1] < ranks[i];
    }
    if (!sorted)
        qsort(group->ranks, count, sizeof *ranks, ascending);
    for (size_t i = 1; !sorted && i < count; i++)
        if (group->ranks[i - 1] == group->ranks[i])
            return FAIL(ORIEL_ERR_RANK, "rank %d is in the group twice", group->ranks[i]);
    group->count = count;
    return ORIEL_OK;
}

static struct pair *posted_pair(const struct oriel_win *win, size_t index)
{
    return control_pair(win->hub.control, win->hub.ranks, win->posted.ranks[index]);
}

static struct target *started_target(const struct oriel_win *win, size_t index)
{
    return hub_target(&win->hub, win->started.ranks[index]);
}

oriel_status_t oriel_win_post(const int *origins, size_t count, unsigned assertions,
                              oriel_win_t win)
{
    REQUIRE(win);
    TRY(check_assertions(assertions, ORIEL_MODE_NOCHECK | ORIEL_MODE_NOSTORE | ORIEL_MODE_NOPUT,
                         "NOCHECK, NOSTORE and NOPUT"));
    if (win->exposed)
        return FAIL(ORIEL_ERR_EPOCH,
                    "oriel_win_post inside an epoch; end that with oriel_win_wait first");
    TRY(window_check_fenced(win, "oriel_win_post"));
    TRY(group_set(&win->posted, origins, count, win->hub.ranks));
    window_reconcile(win, MODEL_OUT);
    for (size_t i = 0; i < count; i++)
        count_up(&posted_pair(win, i)->posts);
    win->exposed = true;
    epoch_open_to_messages(win, true);
    return ORIEL_OK;
}

void pscw_await_posts(struct oriel_win *win)
{
    for (size_t i = 0; i < win->started.count; i++) {
        struct target *target = started_target(win, i);
        if (epoch_admit_first(win, target) == ORIEL_OK && !target->control) {
            worker_enter();
            (void)worker_leave_with(batch_confirm(target));
        }
    }
}

oriel_status_t oriel_win_start(const int *targets, size_t count, unsigned assertions,
                               oriel_win_t win)
{
    struct target *target = NULL;
    REQUIRE(win);
    TRY(check_assertions(assertions, ORIEL_MODE_NOCHECK, "NOCHECK"));
    TRY(window_check_closed(win, false, "oriel_win_start"));
    TRY(window_check_fenced(win, "oriel_win_start"));
    TRY(group_set(&win->started, targets, count, win->hub.ranks));
    for (size_t i = 0; i < count; i++)
        TRY(window_target(win, targets[i], &target));
    epoch_end_lease(win);
    win->unchecked = assertions & ORIEL_MODE_NOCHECK;
    for (size_t i = 0; i < count; i++) {
        target = started_target(win, i);
        target->started = true;
        if (target->control)
            continue;
        worker_enter();
        epoch_begin_batches(target, win->unchecked ? 0 : BATCH_ACCESS);
        race_end_lap(target);
        worker_leave();
    }
    epoch_turn(win, ACCESS_START);
    if (window_has_pointers(win))
        pscw_await_posts(win);
    return ORIEL_OK;
}

static oriel_status_t complete_by_message(struct oriel_win *win)
{
    struct hub *hub = &win->hub;
    const size_t count = win->started.count;
    oriel_status_t status = ORIEL_OK;
    for (size_t i = 0; i < count; i++)
        target_kick(started_target(win, i), SCOPE_RDMA);
    /* A failure here is reported by the last loop. */
    for (size_t i = 0; i < count; i++) {
        struct target *target = started_target(win, i);
        if (!target->control && target_wait(target, SCOPE_RDMA, tickets) == ORIEL_OK &&
            batch_await_credit(target) == ORIEL_OK)
            batch_ship(target, BATCH_COMPLETE | verdict_flag(target));
    }
    for (size_t i = 0; i < count; i++) {
        struct target *target = started_target(win, i);
        status = first_error(status, hub_complete(hub, target, verdict_scope(target)));
        /* Fragments have yet to be served, so their lap goes on until a wait or a start. */
        if (!target->race.by_message)
            race_end_lap(target);
    }
    return status;
}

oriel_status_t oriel_win_complete(oriel_win_t win)
{
    oriel_status_t status = ORIEL_OK;
    REQUIRE(win);
    struct hub *hub = &win->hub;
    if (window_access(win) != ACCESS_START)
        return FAIL(ORIEL_ERR_EPOCH, "oriel_win_complete needs the epoch of oriel_win_start");
    for (size_t i = 0; i < win->started.count; i++) {
        struct target *target = started_target(win, i);
        target->started = false;
        if (target->control)
            count_up(&control_pair(target->control, hub->ranks, hub->rank)->completes);
    }
    if (!hub->all_direct || UNLIKELY(boot_failures())) {
        worker_enter();
        status = worker_leave_with(complete_by_message(win));
    }
    epoch_turn(win, ACCESS_NONE);
    return first_error(status, worker_nudge(NUDGE_LIGHT));
}

static oriel_status_t check_exposed(const struct oriel_win *win)
{
    REQUIRE(win);
    return win->exposed ? ORIEL_OK
                        : FAIL(ORIEL_ERR_EPOCH, "this call needs the epoch of oriel_win_post");
}

static unsigned posts_of(struct pair *pair)
{
    return atomic_load_explicit(&pair->posts, memory_order_relaxed); /* this rank wrote it */
}

oriel_status_t oriel_win_wait(oriel_win_t win)
{
    oriel_status_t status = ORIEL_OK;
    TRY(check_exposed(win));
    for (size_t i = 0; i < win->posted.count; i++) {
        struct pair *pair = posted_pair(win, i);
        status =
            first_error(status, epoch_await_count(win, win->posted.ranks[i], &pair->completes,
                                                  posts_of(pair), pairs_are_apart(win->hub.ranks)));
    }
    if (!win->hub.all_direct) {
        worker_enter();
        for (size_t i = 0; i < win->posted.count; i++)
            race_end_lap(hub_target(&win->hub, win->posted.ranks[i]));
        epoch_send_replies(win);
        worker_leave();
    }
    win->exposed = false;
    window_reconcile(win, MODEL_IN);
    return status;
}

/* Whether epoch_send_replies() would wait. */
static bool owes_replies(struct oriel_win *win)
{
    if (LIKELY(own_card->has_thread) || win->hub.all_direct)
        return false;
    worker_enter();
    worker_catch_up();
    const bool owes = !hub_loans_have_ended(&win->hub, tickets);
    worker_leave();
    return owes;
}

oriel_status_t oriel_win_test(oriel_win_t win, int *done)
{
    TRY(check_exposed(win));
    REQUIRE(done);
    *done = 0;
    for (size_t i = 0; i < win->posted.count; i++) {
        struct pair *pair = posted_pair(win, i);
        static THREAD_LOCAL unsigned spins;
        if (!count_reached(&pair->completes, posts_of(pair)) &&
            epoch_await(win, win->posted.ranks[i], &spins) == ORIEL_OK &&
            !count_reached(&pair->completes, posts_of(pair)))
            return ORIEL_OK;
    }
    *done = !owes_replies(win);
    return *done ? oriel_win_wait(win) : ORIEL_OK;
}
