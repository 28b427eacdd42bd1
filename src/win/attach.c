/* SPDX-License-Identifier: BSD-3-Clause */
/* The regions of dynamic windows. */
#include "path/direct.h"
#include "path/rdma.h"
#include "win/window.h"

#include <search.h>

struct attachment {
    struct region region;
    struct segment public_copy;
};

/* Regions without bytes overlap nothing, not even one another. */
struct empty_region {
    uint64_t base;
    size_t count;
};

static oriel_status_t check_dynamic(oriel_win_t win)
{
    REQUIRE(win);
    return win->hub.dynamic ? ORIEL_OK
                            : FAIL(ORIEL_ERR_FLAVOR, "only a dynamic window has attached memory");
}

static void attachment_free(struct region *region)
{
    struct attachment *attachment = OWNER(region, struct attachment, region);
    region_close(region, &attachment->public_copy);
    free(attachment);
}

static oriel_status_t attach_empty(struct oriel_win *win, void *base)
{
    struct empty_region *made = malloc(sizeof *made), **found = NULL;
    if (made) {
        *made = (struct empty_region){(uintptr_t)base, 0};
        found = tsearch(made, &win->empty_regions, by_key);
    }
    if (!found || *found != made)
        free(made);
    if (!found)
        return OUT_OF_MEMORY("a region");
    (*found)->count++;
    return ORIEL_OK;
}

static oriel_status_t attach(struct oriel_win *win, void *base, size_t size)
{
    struct attachment *made = malloc(sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("a region");
    *made = (struct attachment){.region = {.range = {(uintptr_t)base, size}, .memory = base}};
    oriel_status_t status =
        win->separate ? region_separate(&made->region, &made->public_copy, false) : ORIEL_OK;
    if (status == ORIEL_OK)
        status = region_add(&win->hub, &made->region);
    if (status != ORIEL_OK)
        attachment_free(&made->region);
    return status;
}

oriel_status_t oriel_win_attach(oriel_win_t win, void *base, size_t size)
{
    TRY(check_dynamic(win));
    TRY(memory_vet(base, size));
    worker_enter();
    return worker_leave_with(size ? attach(win, base, size) : attach_empty(win, base));
}

void region_withdraw(struct hub *hub, struct region *region)
{
    region_remove(hub, region);
    key_revoke(hub, region);
    hub_await_loans(hub);
}

static oriel_status_t detach(struct oriel_win *win, const void *base)
{
    struct empty_region **found = tfind(&(uint64_t){(uintptr_t)base}, &win->empty_regions, by_key);
    if (found) {
        struct empty_region *empty = *found;
        if (--empty->count == 0) {
            tdelete(empty, &win->empty_regions, by_key);
            free(empty);
        }
        return ORIEL_OK;
    }
    struct region *region = region_at(&win->hub, (uintptr_t)base);
    if (!region || region->range.start != (uintptr_t)base)
        return FAIL(ORIEL_ERR_ATTACH, "no attached region starts at %p", base);
    region_withdraw(&win->hub, region);
    region_in(region);
    attachment_free(region);
    return ORIEL_OK;
}

oriel_status_t oriel_win_detach(oriel_win_t win, const void *base)
{
    TRY(check_dynamic(win));
    worker_enter();
    return worker_leave_with(detach(win, base));
}

void attachments_release(struct oriel_win *win)
{
    while (!list_empty(&win->hub.regions)) {
        struct region *region = OWNER(win->hub.regions.next, struct region, link);
        region_remove(&win->hub, region);
        if (region != &win->whole)
            attachment_free(region);
    }
    tdestroy(win->empty_regions, free);
}
