/* SPDX-License-Identifier: BSD-3-Clause */
/* A window after its creation: queries, info keys, and its end. */
#include "win/window.h"

#include "path/lease.h"
#include "path/message.h"
#include "path/rdma.h"

#include <inttypes.h>
#include <stdio.h>

static struct list windows = {&windows, &windows};

void window_enlist(struct oriel_win *win)
{
    static unsigned made;
    win->number = ++made;
    list_append(&windows, &win->link);
}

static oriel_win_attr_t describe(const struct oriel_win *win)
{
    const struct hub *hub = &win->hub;
    return (oriel_win_attr_t){
        .base = win->base,
        .size = win->whole.range.size,
        .disp_unit = hub_extent(hub, hub->rank).unit,
        .flavor = win->flavor,
        .model = (oriel_model_t)win->info.value[KEY_MODEL],
        .rank = hub->rank,
        .ranks = hub->ranks,
        .counters = hub->counters,
        .direct = atomic_load_explicit(&hub->taken[ORIEL_PATH_DIRECT >> 1], memory_order_relaxed),
        .rdma = atomic_load_explicit(&hub->taken[ORIEL_PATH_RDMA >> 1], memory_order_relaxed),
        .message =
            atomic_load_explicit(&hub->taken[ORIEL_PATH_MESSAGE >> 1], memory_order_relaxed)};
}

void window_destroy(struct oriel_win *win)
{
    if (win->number && settings.stats) {
        const oriel_win_attr_t attr = describe(win);
        (void)fprintf(stderr,
                      "oriel: stats rank=%d window=%u direct=%" PRIu64 " rdma=%" PRIu64
                      " message=%" PRIu64 "\n",
                      attr.rank, win->number, attr.direct, attr.rdma, attr.message);
    }
    list_remove(&win->link);
    attachments_release(win);
    hub_close(&win->hub);
    for (int rank = 0; win->mapped && rank < win->hub.ranks; rank++) {
        mapping_release(win->mapped[rank].control);
        mapping_release(win->mapped[rank].data);
    }
    region_close(&win->whole, &win->public_copy);
    segment_free(&win->data);
    segment_free(&win->control);
    crew_release(&win->crew);
    free(win->mapped);
    free(win->no_locks);
    free(win->started.ranks);
    free(win->posted.ranks);
    free(win->text);
    free(win);
}

void windows_release(void)
{
    for (struct list *node; (node = list_take(&windows));)
        window_destroy(OWNER(node, struct oriel_win, link));
}

oriel_status_t window_check_closed(const struct oriel_win *win, bool exposure, const char *call)
{
    const enum access access = window_access(win);
    const char *missing = window_locks(win)           ? "oriel_win_unlock"
                          : access == ACCESS_LOCK_ALL ? "oriel_win_unlock_all"
                          : access == ACCESS_START    ? "oriel_win_complete"
                          : exposure && win->exposed  ? "oriel_win_wait"
                                                      : NULL;
    return missing
               ? FAIL(ORIEL_ERR_EPOCH, "%s inside an epoch; end that with %s first", call, missing)
               : ORIEL_OK;
}

oriel_status_t window_check_fenced(const struct oriel_win *win, const char *call)
{
    if (UNLIKELY(atomic_load_explicit(&win->fence_used, memory_order_relaxed)))
        return FAIL(ORIEL_ERR_EPOCH, "%s after operations that only oriel_win_fence can complete",
                    call);
    return ORIEL_OK;
}

/* After a failure, the ranks may have begun unequal numbers of epochs. */
static void hub_begin_closing(struct hub *hub)
{
    hub->is_closing = true;
    hub_resume(hub, false);
}

void window_orphan(struct oriel_win *win)
{
    list_append(&windows, &win->link);
    port_stand_aside(&win->hub.port);
    if (win->flavor == ORIEL_FLAVOR_CREATE && list_linked(&win->whole.link)) {
        if (win->hub.key_stride) /* who has the address may copy through the kernel, unasked */
            port_give_up(&win->hub.port, "it may hold a key to a window that was not made here");
        region_withdraw(&win->hub, &win->whole);
        memory_deregister(&win->whole.registration);
    }
    hub_begin_closing(&win->hub);
}

/* Acknowledgements, marks and signals may outlast their epochs. A failure ends the wait too. */
static void drain(struct hub *hub)
{
    for (int rank = 0; rank < hub->ranks; rank++)
        if (hub_target(hub, rank) != &no_target)
            target_kick(hub_target(hub, rank), SCOPE_REMOTE);
    for (int rank = 0; rank < hub->ranks; rank++) {
        struct target *target = hub_target(hub, rank);
        if (target == &no_target)
            continue;
        for (unsigned spins = 0;
             target->errand_count || !target_reached(target, SCOPE_ANY, UINT64_MAX);)
            if (target_await(target, &spins) != ORIEL_OK)
                break;
    }
}

oriel_status_t oriel_win_free(oriel_win_t *win)
{
    REQUIRE(win);
    REQUIRE(*win);
    struct hub *hub = &(*win)->hub;
    TRY(window_check_closed(*win, true, "oriel_win_free"));
    TRY(window_check_fenced(*win, "oriel_win_free"));
    reserve_renew();
    worker_enter();
    lease_end(hub); /* or a late recall would write to lock words that their owners have freed */
    hub_begin_closing(hub);
    drain(hub);
    const oriel_status_t status = port_barrier(&hub->port);
    hub_await_loans(hub);
    LIST_EACH (node, &hub->regions)
        region_in(OWNER(node, struct region, link));
    window_destroy(*win);
    *win = NULL;
    return worker_leave_with(status);
}

oriel_status_t window_note_no_locks(struct oriel_win *win, const void *summaries, size_t stride,
                                    bool apply)
{
    const int ranks = win->hub.ranks;
    for (int rank = 0; rank < ranks; rank++) {
        const bool no_locks = summary_at(summaries, stride, rank)->no_locks;
        if (no_locks && !win->no_locks && !(win->no_locks = calloc((size_t)ranks, sizeof(bool))))
            return OUT_OF_MEMORY("a table of ranks");
        if (apply && win->no_locks)
            win->no_locks[rank] = no_locks;
    }
    return ORIEL_OK;
}

oriel_status_t oriel_win_set_info(oriel_win_t win, const oriel_info_t *info)
{
    REQUIRE(win);
    struct port *port = &win->hub.port;
    struct info next = win->info;
    struct info_summary mine = info_read(&next, info, false), *all = NULL;
    reserve_renew();
    worker_enter();
    oriel_status_t status = agree(port, ORIEL_OK, &mine.vote, sizeof mine, &all);
    if (status == ORIEL_OK) {
        status = info_agree(port, &next, all, sizeof mine);
        status =
            agree_on(port, first_error(status, window_note_no_locks(win, all, sizeof mine, false)));
    }
    if (status == ORIEL_OK) {
        status = window_note_no_locks(win, all, sizeof mine, true);
        win->info = next;
        win->hub.ordering = (uint8_t)next.value[KEY_ORDERING];
        if (win->text)
            info_write(&win->info, win->text);
    }
    free(all);
    return worker_leave_with(status);
}

oriel_status_t oriel_win_get_info(oriel_win_t win, const oriel_info_t **info)
{
    REQUIRE(win);
    REQUIRE(info);
    worker_enter();
    if (!win->text && (win->text = malloc(sizeof *win->text)))
        info_write(&win->info, win->text);
    *info = win->text ? win->text->pairs : NULL;
    return worker_leave_with(*info ? ORIEL_OK : OUT_OF_MEMORY("the info keys"));
}

oriel_status_t oriel_win_query(oriel_win_t win, oriel_win_attr_t *attr)
{
    REQUIRE(win);
    REQUIRE(attr);
    const oriel_win_attr_t ours = describe(win);
    return struct_write(attr, &ours, sizeof ours);
}

oriel_status_t oriel_win_query_path(oriel_win_t win, int target, size_t bytes, oriel_path_t *path)
{
    REQUIRE(win);
    REQUIRE(path);
    TRY(rank_check(target, win->hub.ranks));
    worker_enter();
    struct target *record = target_make(&win->hub, target);
    const oriel_status_t status = !record           ? OUT_OF_MEMORY("a target")
                                  : record->control ? ORIEL_OK
                                                    : route_decide(record);
    if (status == ORIEL_OK)
        *path = record->control              ? ORIEL_PATH_DIRECT
                : bytes >= record->rdma_from ? ORIEL_PATH_RDMA
                                             : ORIEL_PATH_MESSAGE;
    return worker_leave_with(status);
}
