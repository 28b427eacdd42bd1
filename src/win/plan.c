/* SPDX-License-Identifier: BSD-3-Clause */
/* What follows for a new window from its ranks' wishes: its keys, tables, paths and crews. */
#include "win/creation.h"

static oriel_status_t check_same(struct creation *creation, enum info_key key, bool *same)
{
    struct oriel_win *win = creation->win;
    const struct extent first = creation->wishes[0].extent;
    for (int rank = 1; rank < win->hub.ranks; rank++) {
        const struct extent other = creation->wishes[rank].extent;
        const size_t a = key == KEY_SAME_SIZE ? first.size : first.unit;
        const size_t b = key == KEY_SAME_SIZE ? other.size : other.unit;
        if (a == b)
            continue;
        if (win->info.value[key] && win->info.value[KEY_MISMATCH] == MISMATCH_ERROR)
            return FAIL(ORIEL_ERR_INFO, "%s is true, but rank 0 gives %zu and rank %d gives %zu",
                        info_key_name(key), a, rank, b);
        win->info.value[key] = false;
        *same = false;
    }
    return ORIEL_OK;
}

static oriel_status_t fill_tables(struct creation *creation)
{
    struct hub *hub = &creation->win->hub;
    bool same = true;
    TRY(check_same(creation, KEY_SAME_SIZE, &same));
    TRY(check_same(creation, KEY_SAME_DISP_UNIT, &same));
    hub->common = hub->dynamic ? (struct extent){PTRDIFF_MAX, 1} : creation->wishes[0].extent;
    if (!same && !(hub->extents = malloc((size_t)hub->ranks * sizeof *hub->extents)))
        return OUT_OF_MEMORY("a table of ranks");
    for (int rank = 0; rank < hub->ranks; rank++) {
        const struct wish *wish = &creation->wishes[rank];
        if (!same)
            hub->extents[rank] = wish->extent;
        TRY(port_link(&hub->port, rank, wish->port));
    }
    return window_note_no_locks(creation->win, creation->wishes, sizeof(struct wish), true);
}

/* All that is decided here comes out the same on every rank, except `shares`. */
static oriel_status_t choose_paths(struct creation *creation)
{
    struct oriel_win *win = creation->win;
    struct hub *hub = &win->hub;
    uint64_t *value = win->info.value;
    const bool shared = win->flavor == ORIEL_FLAVOR_SHARED;
    bool has_rdma = false, forces_rdma = false, have_threads = true;
    uint64_t cores = 0;
    int here = 0;
    hub->paths = ORIEL_PATH_DIRECT | ORIEL_PATH_RDMA | ORIEL_PATH_MESSAGE;
    for (const struct wish *wish = creation->wishes; wish < creation->wishes + hub->ranks; wish++) {
        hub->paths &= wish->paths;
        has_rdma |= wish->has_rdma;
        forces_rdma |= wish->forces_rdma;
        have_threads &= wish->has_thread;
        cores |= wish->cores;
        here += wish->host == own_card->host;
    }
    const bool one_host = here == hub->ranks, direct = hub->paths & ORIEL_PATH_DIRECT;
    if (shared && !one_host)
        return FAIL(ORIEL_ERR_UNSUPPORTED,
                    "a shared window needs all its ranks on one host, but only %d of %d are here",
                    here, hub->ranks);
    if (shared)
        value[KEY_MODEL] = ORIEL_MODEL_UNIFIED;
    if (!(hub->paths & ORIEL_PATH_RDMA))
        value[KEY_ATOMICS] = ATOMICS_CPU;
    win->separate = value[KEY_MODEL] == ORIEL_MODEL_SEPARATE;
    hub->ucp_atomics = value[KEY_ATOMICS] == ATOMICS_UCP;
    hub->ordering = (uint8_t)value[KEY_ORDERING];
    hub->counters = value[KEY_COUNTERS];
    creation->shares = here > 1 && (shared || (direct && win->flavor == ORIEL_FLAVOR_ALLOCATE));
    creation->contiguous = shared && !value[KEY_NONCONTIG];
    hub->all_direct = direct && one_host && (creation->shares || here == 1) && !hub->ucp_atomics;
    hub->is_crowded = one_host && here > MAX(2, __builtin_popcountll(cores));
    hub->lease.allowed = have_threads;
    if (hub->all_direct || !(hub->ucp_atomics || forces_rdma || (has_rdma && !one_host)))
        hub->paths &= ~(unsigned)ORIEL_PATH_RDMA;
    creation->shows = here > 1 && direct && !creation->shares && !(hub->paths & ORIEL_PATH_RDMA);
    /* Nothing could hold back RDMA, or the loads and stores in a shared window. */
    win->lazy = !(hub->paths & ORIEL_PATH_RDMA) && !shared;
    /* Without a thread, UCX may keep the end of a last batch or reply until the next call. */
    win->has_dues = win->lazy && !hub->all_direct && (have_threads || hub->ranks == 2);
    return ORIEL_OK;
}

static oriel_status_t find_crew(struct creation *creation)
{
    struct oriel_win *win = creation->win;
    const struct hub *hub = &win->hub;
    if (may_have_crews(win, hub->paths))
        return crew_form(&win->crew, hub->rank, hub->ranks, &creation->wishes->host,
                         sizeof(struct wish));
    crew_of_one(&win->crew, hub->rank, hub->ranks);
    return ORIEL_OK;
}

oriel_status_t creation_plan(struct creation *creation)
{
    TRY(info_agree(creation->team, &creation->win->info, creation->wishes, sizeof(struct wish)));
    TRY(fill_tables(creation));
    TRY(choose_paths(creation));
    return find_crew(creation);
}
