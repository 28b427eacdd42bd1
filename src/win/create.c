/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Making a window, in rounds: what each rank asks for, where its memory is if Oriel allocates that,
 * that it is ready and, for RDMA, its key. Each round carries the outcome of the local work before
 * it, so all ranks fail together.
 */
#include "win/creation.h"

struct readiness {
    struct vote vote;
    uint64_t misses_leader;
};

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
    creation_offer_control(creation, wish);
    return ORIEL_OK;
}

static oriel_status_t check_flavors(const struct creation *creation)
{
    for (int rank = 1; rank < creation->team->roster->size; rank++)
        if (creation->wishes[rank].flavor != creation->wishes[0].flavor)
            return FAIL(ORIEL_ERR_FLAVOR, "ranks 0 and %d make windows of different flavors", rank);
    return ORIEL_OK;
}

/* If one rank misses its leader, all do without crews. */
static oriel_status_t get_ready(struct creation *creation, oriel_status_t status)
{
    struct oriel_win *win = creation->win;
    status = status == ORIEL_OK ? creation_connect(creation) : status;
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
        return port_desert(creation->team);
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
    status = creation_plan(creation);
    status = status == ORIEL_OK ? creation_allocate(creation) : status;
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
    } else if (status == ORIEL_ERR_PEER_FAILED && creation.win && creation.win->hub.control) {
        window_orphan(creation.win);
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
