/* SPDX-License-Identifier: BSD-3-Clause */
/* Making windows, and the teams that they are made on. */
#include "support/window.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static oriel_status_t make(size_t size, size_t unit, oriel_team_t team, void *baseptr,
                           oriel_win_t *win)
{
    static int64_t memory[512];
    if (flavor == ORIEL_FLAVOR_SHARED)
        return oriel_win_allocate_shared(size, unit, NULL, team, baseptr, win);
    if (flavor == ORIEL_FLAVOR_ALLOCATE)
        return oriel_win_allocate(size, unit, NULL, team, baseptr, win);
    *(void **)baseptr = size ? memory : NULL;
    return oriel_win_create(*(void **)baseptr, size, unit, NULL, team, win);
}

static size_t size_of(int who)
{
    return who % 3 == 1 ? 0 : 101 + 37 * who;
}

static size_t unit_of(int who)
{
    return 1 + 3 * who;
}

CASE(windows, sizes_and_units_differ_by_rank, .each_flavor = true)
{
    unsigned char *mine;
    oriel_win_t win;
    const unsigned char mark = 1 + rank;
    if (flavor == ORIEL_FLAVOR_DYNAMIC)
        return;
    OK(make(size_of(rank), unit_of(rank), world, &mine, &win));
    const oriel_win_attr_t attr = window_attr(win);
    CHECK(attr.flavor == flavor && attr.rank == rank && attr.ranks == ranks);
    CHECK(attr.size == size_of(rank) && attr.disp_unit == unit_of(rank) && attr.base == mine);
    OK(oriel_win_fence(0, win));
    for (int target = 0; target < ranks; target++) {
        const ptrdiff_t end =
            (ptrdiff_t)((size_of(target) + unit_of(target) - 1) / unit_of(target));
        REFUSED(oriel_put(&mark, 1, ORIEL_BYTE, target, end, 1, ORIEL_BYTE, win), ORIEL_ERR_RANGE,
                "bytes");
        OK(oriel_put(NULL, 0, ORIEL_BYTE, target, 0, 0, ORIEL_BYTE, win));
        if (size_of(target))
            OK(oriel_put(&mark, 1, ORIEL_BYTE, target, end - 1 - rank, 1, ORIEL_BYTE, win));
    }
    OK(oriel_win_fence(0, win));
    for (int origin = 0; size_of(rank) && origin < ranks; origin++)
        CHECK_EQ(mine[((size_of(rank) - 1) / unit_of(rank) - origin) * unit_of(rank)], 1 + origin);
    OK(oriel_win_free(&win));
}

CASE(windows, an_empty_window_has_every_kind_of_epoch, .each_flavor = true)
{
    window_t w = window_open_locked(0, NULL);
    OK(oriel_get(NULL, 0, ORIEL_INT32, right, byte_at(&w, right, 0), 0, ORIEL_INT32, w.win));
    OK(oriel_win_unlock_all(w.win));
    OK(oriel_win_fence(0, w.win));
    OK(oriel_accumulate(NULL, 0, ORIEL_INT32, right, 0, 0, ORIEL_INT32, ORIEL_SUM, w.win));
    OK(oriel_win_fence(0, w.win));
    OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, right, 0, w.win));
    OK(oriel_win_unlock(right, w.win));
    window_close(&w);
}

CASE(windows, one_rank_that_fails_fails_all)
{
    void *memory;
    oriel_win_t win = NULL;
    char culprit[32];
    const bool last = rank == ranks - 1;
    (void)snprintf(culprit, sizeof culprit, "rank %d", ranks - 1);
    REFUSED(oriel_win_allocate(last ? (size_t)1 << 60 : 8, 1, NULL, world, &memory, &win),
            ORIEL_ERR_NO_MEMORY, "rank [0-9]");
    REFUSED(oriel_win_create(last ? NULL : &memory, 8, 1, NULL, world, &win), ORIEL_ERR_ARG,
            culprit);
    REFUSED(oriel_win_allocate(8, 1, NULL, world, last ? NULL : &memory, &win), ORIEL_ERR_ARG,
            culprit);
    if (!one_host)
        REFUSED(oriel_win_allocate_shared(8, 1, NULL, world, &memory, &win), ORIEL_ERR_UNSUPPORTED,
                "host");
    CHECK(win == NULL);
    window_t w = window_open(8, NULL);
    window_close(&w);
}

CASE(windows, many_live_at_once_and_are_freed_out_of_order, .each_flavor = true)
{
    enum { WINDOWS = 40 };
    window_t w[WINDOWS];
    for (int i = 0; i < WINDOWS; i++)
        w[i] = window_open_locked(8 + 8 * (size_t)i * i, NULL);
    for (int turn = 0; turn < 2 * WINDOWS; turn++) {
        const int i = turn * 7 % WINDOWS;
        write_word(&w[i], turn + 1, right, (size_t)i * i);
        window_settle(&w[i]);
        CHECK_EQ(w[i].words[(size_t)i * i], turn + 1);
        window_close_locked(&w[i]);
        if (turn < WINDOWS)
            w[i] = window_open_locked(8 + 8 * (size_t)i * i, NULL);
    }
}

static oriel_team_t team_of_host(void)
{
    oriel_team_t team;
    int first = 0;
    for (oriel_peer_attr_t peer = {.struct_size = sizeof peer};; first++) {
        OK(oriel_team_query_peer(world, first, &peer));
        CHECK(!peer.failed && peer.transport[0]);
        if (peer.same_host)
            break;
    }
    OK(oriel_team_split(world, first, 0, &team));
    return team;
}

static void share(oriel_team_t team, const char *noncontig)
{
    const int me = oriel_team_rank(team);
    unsigned char *mine;
    unsigned char *next = NULL;
    oriel_win_t win;
    OK(oriel_win_allocate_shared(size_of(me), unit_of(me),
                                 INFO({"alloc_shared_noncontig", noncontig}), team, &mine, &win));
    CHECK_EQ(window_attr(win).model, ORIEL_MODEL_UNIFIED);
    fill_pattern(mine, size_of(me), me);
    OK(oriel_win_fence(0, win));
    for (int who = 0; who < oriel_team_size(team); who++) {
        unsigned char *part;
        size_t size;
        size_t unit;
        unsigned char *expected = new_pattern(size_of(who), who);
        OK(oriel_win_shared_query(win, who, &size, &unit, &part));
        CHECK(size == size_of(who) && unit == unit_of(who));
        CHECK(who != me || !size || part == mine);
        CHECK(!next || !size || strcmp(noncontig, "true") == 0 || part == next);
        CHECK_BYTES(part, expected, size);
        next = size ? part + size : next;
        free(expected);
    }
    OK(oriel_win_free(&win));
}

CASE(windows, shared_parts_are_loaded_directly)
{
    oriel_team_t team = team_of_host();
    share(team, "false");
    share(team, "true");
    OK(oriel_team_free(&team));
}

CASE(windows, a_subset_has_ranks_and_windows_of_its_own)
{
    oriel_team_t team;
    oriel_team_t none = world;
    oriel_win_t win;
    int memory = -1;
    OK(oriel_team_split(world, rank == 0 ? -1 : 0, 0, &none));
    CHECK_EQ(oriel_team_size(none), rank == 0 ? 0 : ranks - 1);
    CHECK_EQ(oriel_team_rank(none), rank - 1);
    /* One more window for some ranks, so that their numbering of windows differs from now on. */
    oriel_win_t extra = NULL;
    OK(none ? oriel_win_create_dynamic(NULL, none, &extra) : ORIEL_OK);

    OK(oriel_team_split(world, rank / 3, -rank, &team));
    const int size = oriel_team_size(team);
    const int me = oriel_team_rank(team);
    const int first = rank / 3 * 3;
    CHECK_EQ(size, ranks - first < 3 ? ranks - first : 3);
    CHECK_EQ(me, first + size - 1 - rank);
    OK(oriel_team_barrier(team));
    OK(oriel_win_create(&memory, sizeof memory, 1, NULL, team, &win));
    OK(oriel_team_free(&team));
    CHECK(team == NULL);
    OK(oriel_win_fence(0, win));
    OK(oriel_put(&rank, 1, ORIEL_INT32, (me + 1) % size, 0, 1, ORIEL_INT32, win));
    OK(oriel_win_fence(0, win));
    CHECK_EQ(memory, first + size - 1 - (me + size - 1) % size);
    OK(oriel_win_free(&win));
    OK(none ? oriel_win_free(&extra) : ORIEL_OK);
    OK(none ? oriel_team_free(&none) : ORIEL_OK);
}

CASE(windows, allgather_takes_any_size)
{
    static const size_t sizes[] = {0, 1, 1000, 200001};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        unsigned char *part = new_pattern(sizes[i], rank);
        unsigned char *all = allocate(sizes[i] * ranks);
        OK(oriel_team_allgather(part, all, sizes[i], world));
        for (int who = 0; who < ranks; who++) {
            fill_pattern(part, sizes[i], who);
            CHECK_BYTES(all + who * sizes[i], part, sizes[i]);
        }
        free(part);
        free(all);
    }
}

CASE(windows, finalize_releases_what_is_left)
{
    static int64_t memory;
    void *allocated;
    oriel_team_t team;
    oriel_win_t win;
    OK(oriel_team_split(world, rank % 2, 0, &team));
    OK(oriel_win_allocate(100, 1, NULL, team, &allocated, &win));
    OK(oriel_win_create_dynamic(NULL, world, &win));
    OK(oriel_win_attach(win, &memory, sizeof memory));
}
