/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Making a window, in rounds: what each rank asks for, where its memory is if Oriel allocates that,
 * that it is ready and, for RDMA, its key. Each round carries the outcome of the local work before
 * it, so all ranks fail together.
 */
#include "path/direct.h"
#include "win/window.h"

struct wish {
    struct info_summary info;
    struct extent extent;
    struct place control; /* or all zero */
    uint64_t host, cores;
    uint32_t port;
    uint8_t flavor, paths;
    uint8_t has_rdma, forces_rdma, has_thread;
};

struct site {
    struct vote vote;
    struct place control, data;
};

struct readiness {
    struct vote vote;
    uint64_t misses_leader;
};

struct creation {
    struct oriel_win *win;
    struct port *team;
    struct wish *wishes;
    struct site *sites;
    bool shares;          /* memory, with other ranks of this host */
    bool shows;           /* only its control words, for their views */
    bool contiguous;      /* rank 0 allocates for all */
    bool has_moved;       /* its control words, from where its wish said */
    size_t offered_bytes; /* of the control words in the wish */
};

static bool allocates(oriel_flavor_t flavor)
{
    return flavor == ORIEL_FLAVOR_ALLOCATE || flavor == ORIEL_FLAVOR_SHARED;
}

/* For two ranks with user memory, the message that carries their operations is the faster. */
static bool may_have_crews(const struct oriel_win *win, unsigned paths)
{
    return paths & ORIEL_PATH_DIRECT && (win->hub.ranks > 2 || allocates(win->flavor));
}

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

static oriel_status_t begin(struct creation *creation, struct wish *wish, void *base,
                            const struct info *info)
{
    if (wish->extent.size > PTRDIFF_MAX || wish->extent.unit > PTRDIFF_MAX)
        return FAIL(ORIEL_ERR_ARG, "a size of %zu or a unit of %zu is negative or too large",
                    wish->extent.size, wish->extent.unit);
    if (wish->flavor == ORIEL_FLAVOR_CREATE)
        TRY(memory_vet(base, wish->extent.size));
    const size_t ranks = (size_t)creation->team->roster->size;
    struct oriel_win *win = creation->win =
        calloc(1, sizeof *win + ranks * sizeof *win->hub.targets);
    if (!win)
        return OUT_OF_MEMORY("a window");
    win->flavor = wish->flavor;
    win->hub.dynamic = wish->flavor == ORIEL_FLAVOR_DYNAMIC;
    win->base = base;
    win->info = *info;
    TRY(hub_open(&win->hub, creation->team->roster));
    /* Any rank may turn out to lead a crew. With user memory, no later round would say where. */
    if (!allocates(win->flavor) && may_have_crews(win, wish->paths))
        share_control_if_cheap(win);
    wish->control = win->control.place;
    creation->offered_bytes = control_bytes(win);
    return ORIEL_OK;
}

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

static oriel_status_t check_flavors(const struct creation *creation)
{
    for (int rank = 1; rank < creation->team->roster->size; rank++)
        if (creation->wishes[rank].flavor != creation->wishes[0].flavor)
            return FAIL(ORIEL_ERR_FLAVOR, "ranks 0 and %d make windows of different flavors", rank);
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
    /* Without a thread, a target that has left its fence sends none of the replies that it owes. */
    win->has_dues = win->lazy && !hub->all_direct && (have_threads || hub->ranks == 2);
    return ORIEL_OK;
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

static oriel_status_t prepare(struct creation *creation)
{
    TRY(info_agree(creation->team, &creation->win->info, creation->wishes, sizeof(struct wish)));
    TRY(fill_tables(creation));
    TRY(choose_paths(creation));
    TRY(find_crew(creation));
    TRY(allocate(creation));
    return creation->contiguous ? ORIEL_OK : expose(creation);
}

static oriel_status_t connect_up(struct creation *creation)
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

/* If one rank misses its leader, all do without crews. */
static oriel_status_t get_ready(struct creation *creation, oriel_status_t status)
{
    struct oriel_win *win = creation->win;
    status = status == ORIEL_OK ? connect_up(creation) : status;
    struct readiness mine = {.misses_leader = creation->has_moved || !win->crew.control},
                     *all = NULL;
    TRY(agree(creation->team, status, &mine.vote, sizeof mine, &all));
    for (int rank = 0; rank < win->hub.ranks; rank++)
        mine.misses_leader |= all[rank].misses_leader;
    free(all);
    if (mine.misses_leader) {
        crew_of_one(&win->crew, win->hub.rank, win->hub.ranks);
        win->crew.control = win->hub.control;
    }
    return ORIEL_OK;
}

static oriel_status_t exchange_keys(struct creation *creation)
{
    struct hub *hub = &creation->win->hub;
    const struct region *whole = &creation->win->whole;
    struct {
        struct vote vote;
        uint64_t bytes;
    } size = {.bytes = whole->registration.key_bytes}, *sizes = NULL;
    size_t stride = 0;
    TRY(agree(creation->team, ORIEL_OK, &size.vote, sizeof size, &sizes));
    for (int rank = 0; rank < hub->ranks; rank++)
        stride =
            MAX(stride, round_up(sizeof(struct key_row) + sizes[rank].bytes, sizeof(uint64_t)));
    free(sizes);
    struct key_row *row = malloc_vital(stride);
    if (!row)
        return OUT_OF_MEMORY("a collective call");
    *(struct key_row *)memset(row, 0, stride) =
        (struct key_row){.address = (uintptr_t)whole->memory};
    if (size.bytes)
        memcpy(row + 1, whole->registration.key, size.bytes);
    hub->key_stride = stride;
    const oriel_status_t status =
        agree(creation->team, ORIEL_OK, (struct vote *)row, stride, &hub->key_table);
    free(row);
    return status;
}

static oriel_status_t run_rounds(struct creation *creation, oriel_status_t status,
                                 struct wish *wish)
{
    struct oriel_win *win = creation->win;
    wish->port = win ? win->hub.port.id : 0;
    TRY(agree(creation->team, status, &wish->info.vote, sizeof *wish, &creation->wishes));
    REQUIRE(win);
    TRY(check_flavors(creation)); /* the same on all ranks, whose next rounds would not match */
    status = prepare(creation);
    if (allocates(win->flavor)) {
        struct site site = {.control = win->control.place,
                            .data = win->separate ? win->public_copy.place : win->data.place};
        TRY(agree(creation->team, status, &site.vote, sizeof site, &creation->sites));
    }
    TRY(get_ready(creation, status));
    return win->hub.paths & ORIEL_PATH_RDMA && !win->hub.dynamic ? exchange_keys(creation)
                                                                 : ORIEL_OK;
}

static oriel_status_t create(oriel_flavor_t flavor, void *base, struct extent extent,
                             const oriel_info_t *pairs, oriel_team_t team, void *baseptr,
                             oriel_win_t *win)
{
    REQUIRE(team);
    struct creation creation = {.team = &team->port};
    struct info info = info_defaults();
    struct wish wish = {.info = info_read(&info, pairs, true),
                        .extent = extent,
                        .host = own_card->host,
                        .cores = worker.cores,
                        .flavor = (uint8_t)flavor,
                        .paths = (uint8_t)settings.paths,
                        .has_rdma = worker.has_rdma,
                        .has_thread = own_card->has_thread != 0,
                        .forces_rdma = !(settings.paths & ORIEL_PATH_MESSAGE) ||
                                       settings.rdma_from != SETTING_AUTO};
    reserve_renew();
    worker_enter();
    oriel_status_t status = win && baseptr
                                ? begin(&creation, &wish, base, &info)
                                : FAIL(ORIEL_ERR_ARG, "%s is NULL", win ? "baseptr" : "win");
    status = run_rounds(&creation, status, &wish);
    free(creation.wishes);
    free(creation.sites);
    if (status == ORIEL_OK && creation.win && baseptr) {
        window_enlist(creation.win);
        memcpy(baseptr, &creation.win->base, sizeof base);
    } else if (creation.win) {
        window_destroy(creation.win);
    }
    if (win)
        *win = status == ORIEL_OK ? creation.win : NULL;
    return worker_leave_with(status);
}

oriel_status_t oriel_win_create(void *base, size_t size, size_t disp_unit, const oriel_info_t *info,
                                oriel_team_t team, oriel_win_t *win)
{
    return create(ORIEL_FLAVOR_CREATE, base, (struct extent){size, disp_unit}, info, team, &base,
                  win);
}

oriel_status_t oriel_win_allocate(size_t size, size_t disp_unit, const oriel_info_t *info,
                                  oriel_team_t team, void *baseptr, oriel_win_t *win)
{
    return create(ORIEL_FLAVOR_ALLOCATE, NULL, (struct extent){size, disp_unit}, info, team,
                  baseptr, win);
}

oriel_status_t oriel_win_allocate_shared(size_t size, size_t disp_unit, const oriel_info_t *info,
                                         oriel_team_t team, void *baseptr, oriel_win_t *win)
{
    return create(ORIEL_FLAVOR_SHARED, NULL, (struct extent){size, disp_unit}, info, team, baseptr,
                  win);
}

oriel_status_t oriel_win_create_dynamic(const oriel_info_t *info, oriel_team_t team,
                                        oriel_win_t *win)
{
    void *base = NULL;
    return create(ORIEL_FLAVOR_DYNAMIC, NULL, (struct extent){0, 1}, info, team, &base, win);
}
