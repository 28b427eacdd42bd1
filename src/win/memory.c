/* SPDX-License-Identifier: BSD-3-Clause */
/* A new window's data and control words: this rank's own, and its neighbours' mapped here. */
#include "path/direct.h"
#include "win/creation.h"

static size_t control_bytes(const struct oriel_win *win)
{
    return counters_offset(win->hub.ranks) + win->info.value[KEY_COUNTERS] * sizeof(uint64_t);
}

/* Views and crews are only short cuts, so user memory needs no room in /dev/shm. */
static void share_control_if_cheap(struct oriel_win *win)
{
    if (segment_is_cheap(control_bytes(win)))
        (void)segment_alloc(control_bytes(win), CACHE_LINE, true, &win->control);
}

void creation_offer_control(struct creation *creation, struct wish *wish)
{
    struct oriel_win *win = creation->win;
    /* Any rank may turn out to lead a crew. With user memory, no later round would say where. */
    if (!allocates(win->flavor) && may_have_crews(win, wish->paths))
        share_control_if_cheap(win);
    wish->control = win->control.place;
    creation->offered_bytes = control_bytes(win);
}

static oriel_status_t allocate(struct creation *creation)
{
    struct oriel_win *win = creation->win;
    struct hub *hub = &win->hub;
    size_t bytes = creation->contiguous ? 0 : creation->wishes[hub->rank].extent.size;
    if (win->control.memory && creation->offered_bytes != control_bytes(win)) {
        segment_free(&win->control); /* the ranks have agreed on other counters */
        creation->has_moved = true;
    }
    if (creation->shows && !win->control.memory)
        share_control_if_cheap(win);
    if (!win->control.memory)
        TRY(segment_alloc(control_bytes(win), CACHE_LINE, creation->shares, &win->control));
    if (creation->shows)
        hub->control_place = win->control.place;
    memset(win->control.memory, 0, control_bytes(win));
    if (!allocates(win->flavor))
        return ORIEL_OK;
    for (int rank = 0; creation->contiguous && hub->rank == 0 && rank < hub->ranks; rank++)
        if (__builtin_add_overflow(bytes, creation->wishes[rank].extent.size, &bytes))
            return OUT_OF_MEMORY("the sum of the ranks' sizes");
    TRY(segment_alloc(bytes, win->info.value[KEY_ALIGNMENT], creation->shares && !win->separate,
                      &win->data));
    win->base = win->data.memory;
    return ORIEL_OK;
}

static oriel_status_t expose(struct creation *creation)
{
    struct oriel_win *win = creation->win;
    struct region *whole = &win->whole;
    whole->range.size = creation->wishes[win->hub.rank].extent.size;
    whole->memory = win->base;
    if (!whole->range.size)
        return ORIEL_OK;
    if (win->separate)
        TRY(region_separate(whole, &win->public_copy, creation->shares));
    if (win->hub.paths & ORIEL_PATH_RDMA)
        TRY(memory_register(whole->memory, whole->range.size, &whole->registration));
    return region_add(&win->hub, whole);
}

oriel_status_t creation_allocate(struct creation *creation)
{
    TRY(allocate(creation));
    return creation->contiguous ? ORIEL_OK : expose(creation);
}

static oriel_status_t make_direct(struct hub *hub, int rank, char *control, char *memory)
{
    if (!(hub->paths & ORIEL_PATH_DIRECT))
        return ORIEL_OK;
    struct target *target = target_make(hub, rank);
    if (!target)
        return OUT_OF_MEMORY("a target");
    target->control = (struct control *)(void *)control;
    target->memory = (uintptr_t)memory;
    return ORIEL_OK;
}

static oriel_status_t map_neighbours(struct creation *creation)
{
    struct oriel_win *win = creation->win;
    struct hub *hub = &win->hub;
    struct place next = creation->sites[0].data;
    if (!(win->mapped = calloc((size_t)hub->ranks, sizeof *win->mapped)))
        return OUT_OF_MEMORY("a table of ranks");
    for (int rank = 0; rank < hub->ranks; next.skip += creation->wishes[rank++].extent.size) {
        const struct site *site = &creation->sites[rank];
        struct mapped *mapped = &win->mapped[rank];
        char *control = NULL;
        if (creation->wishes[rank].host != own_card->host)
            continue;
        TRY(place_map(&site->control, &mapped->control, &control));
        TRY(place_map(creation->contiguous ? &next : &site->data, &mapped->data, &mapped->memory));
        TRY(make_direct(hub, rank, control, mapped->memory));
    }
    if (creation->contiguous)
        win->base = win->mapped[hub->rank].memory;
    return ORIEL_OK;
}

/* NULL if its control words cannot be had. */
static struct control *find_leader(const struct creation *creation)
{
    const struct oriel_win *win = creation->win;
    const int leader = win->crew.leader;
    if (leader == win->hub.rank)
        return (struct control *)(void *)win->control.memory;
    return creation->shares
               ? hub_target(&win->hub, leader)->control
               : (struct control *)(void *)place_in_arena(&creation->wishes[leader].control);
}

oriel_status_t creation_connect(struct creation *creation)
{
    struct oriel_win *win = creation->win;
    TRY(creation->shares ? map_neighbours(creation) : ORIEL_OK);
    TRY(creation->contiguous ? expose(creation) : ORIEL_OK);
    TRY(make_direct(&win->hub, win->hub.rank, win->control.memory, win->whole.memory));
    win->crew.control = find_leader(creation);
    /* From here on the window is served: others may be out of the last round before this rank. */
    win->hub.control = (struct control *)(void *)win->control.memory;
    return ORIEL_OK;
}
