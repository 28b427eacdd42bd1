/* SPDX-License-Identifier: BSD-3-Clause */
/* Pointers to other ranks' memory. Loads and stores through them must keep to the epochs too. */
#include "rma/epoch.h"

/* Later epochs wait for their posts and fences as they begin. The current one may not have. */
static oriel_status_t admit_pointer(struct oriel_win *win)
{
    if (window_has_pointers(win))
        return ORIEL_OK;
    if (window_access(win) == ACCESS_START)
        pscw_await_posts(win);
    else
        TRY(fence_settle(win));
    atomic_store_explicit(&win->has_given_pointers, true, memory_order_relaxed);
    return ORIEL_OK;
}

oriel_status_t oriel_win_shared_query(oriel_win_t win, int rank, size_t *size, size_t *disp_unit,
                                      void *baseptr)
{
    REQUIRE(win);
    REQUIRE(size);
    REQUIRE(disp_unit);
    REQUIRE(baseptr);
    if (win->hub.dynamic)
        return FAIL(ORIEL_ERR_FLAVOR, "a dynamic window has no parts to ask for");
    TRY(rank_check(rank, win->hub.ranks));
    /* Elsewhere a fence may return before a message has been served in a neighbour's part. */
    const bool visible = win->mapped && !win->separate &&
                         (win->flavor == ORIEL_FLAVOR_SHARED || win->hub.all_direct);
    void *base = rank == win->hub.rank ? win->base : visible ? win->mapped[rank].memory : NULL;
    const struct extent extent = hub_extent(&win->hub, rank);
    *size = base ? extent.size : 0;
    *disp_unit = extent.unit;
    memcpy(baseptr, &base, sizeof base);
    return base && rank != win->hub.rank ? admit_pointer(win) : ORIEL_OK;
}
