/* SPDX-License-Identifier: BSD-3-Clause */
#include "engine/window.h"

#include <stdlib.h>
#include <string.h>

const char *flavor_name(size_t index)
{
    static const char *const names[] = {"allocate", "create", "dynamic", "shared", NULL};
    return names[index];
}

static oriel_status_t make(window_t *window, size_t bytes, const oriel_info_t *info,
                           oriel_team_t team)
{
    if (window->flavor == FLAVOR_ALLOCATE)
        return oriel_win_allocate(bytes, 1, info, team, (void *)&window->memory, &window->win);
    if (window->flavor == FLAVOR_SHARED)
        return oriel_win_allocate_shared(bytes, 1, info, team, (void *)&window->memory,
                                         &window->win);
    window->memory = allocate(bytes, 1);
    if (window->flavor == FLAVOR_CREATE)
        return oriel_win_create(window->memory, bytes, 1, info, team, &window->win);
    return oriel_win_create_dynamic(info, team, &window->win);
}

window_t window_make(size_t flavor, size_t bytes, const oriel_info_t *info, oriel_team_t team)
{
    window_t window = {.flavor = flavor};
    must_together(make(&window, bytes, info, team), team);
    return window;
}

window_t window_open(size_t flavor, size_t bytes, const oriel_info_t *info, oriel_team_t team)
{
    window_t window = window_make(flavor, bytes, info, team);
    if (flavor == FLAVOR_DYNAMIC) {
        must(oriel_win_attach(window.win, window.memory, bytes));
        ptrdiff_t base = (intptr_t)window.memory;
        window.bases = job_gather(&base, sizeof base, team);
    }
    return window;
}

void window_close(window_t *window)
{
    must(oriel_win_free(&window->win));
    if (window->flavor == FLAVOR_CREATE || window->flavor == FLAVOR_DYNAMIC)
        free(window->memory);
    free(window->bases);
}

oriel_path_t window_path(const window_t *window, int target, size_t bytes)
{
    oriel_path_t path;
    must(oriel_win_query_path(window->win, target, bytes, &path));
    return path;
}

oriel_path_t window_atomic_path(const window_t *window, int target)
{
    const oriel_info_t *info;
    must(oriel_win_get_info(window->win, &info));
    for (; info->key; info++)
        if (strcmp(info->key, "oriel_atomics") == 0 && strcmp(info->value, "ucp") == 0)
            return ORIEL_PATH_RDMA;
    return window_path(window, target, 1) == ORIEL_PATH_DIRECT ? ORIEL_PATH_DIRECT
                                                               : ORIEL_PATH_MESSAGE;
}

const char *path_name(oriel_path_t path)
{
    if (path == ORIEL_PATH_DIRECT)
        return "direct";
    return path == ORIEL_PATH_RDMA ? "rdma" : "message";
}

oriel_peer_attr_t peer_of(oriel_team_t team, int rank)
{
    oriel_peer_attr_t peer = {.struct_size = sizeof peer};
    must(oriel_team_query_peer(team, rank, &peer));
    return peer;
}
