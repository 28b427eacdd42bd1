/* SPDX-License-Identifier: BSD-3-Clause */
/* Making windows, and what they say about themselves. */
#include "cases.h"

/* 256 disjoint regions, many to a page, attach and detach one by one; detaching some leaves
 * the rest usable. Beyond the standard, which allows any attach limit; applications need this. */
CASE(attach_many_regions, 2)
{
    enum { REGIONS = 256, WORDS = 5, PITCH = 75 };
    int *arena = zeroed(REGIONS * PITCH, sizeof *arena), source[WORDS];
    MPI_Aint mine[REGIONS] = {0}, theirs[REGIONS];
    MPI_Win win;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    for (int r = 0; r < REGIONS; r++) {
        int error = MPI_Win_attach(win, &arena[r * PITCH], sizeof source);
        if (!check(!error, "attach %d of %d failed", r + 1, REGIONS))
            break;
        MPI_Get_address(&arena[r * PITCH], &mine[r]);
    }
    MPI_Sendrecv(mine, REGIONS, MPI_AINT, left, 0, theirs, REGIONS, MPI_AINT, right, 0, WORLD,
                 MPI_STATUS_IGNORE);
    for (int pass = 0; pass < 2; pass++) { /* write to all, detach the even; then the odd */
        for (int i = 0; i < WORDS; i++)
            source[i] = 1 + pass;
        MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win);
        for (int r = pass; r < REGIONS && theirs[r]; r += 1 + pass)
            check(!MPI_Put(source, WORDS, MPI_INT, right, theirs[r], WORDS, MPI_INT, win),
                  "put to region %d failed", r);
        MPI_Win_unlock(right, win);
        settle(win);
        for (int r = pass; r < REGIONS && mine[r]; r += 2)
            check(!MPI_Win_detach(win, &arena[r * PITCH]), "detach of region %d failed", r);
        MPI_Barrier(WORLD);
    }
    for (int i = 0; i < REGIONS * PITCH; i++) {
        int want = i % PITCH < WORDS ? 1 + i / PITCH % 2 : 0;
        check(arena[i] == want, "word %d is %d, not %d", i, arena[i], want);
    }
    MPI_Win_free(&win);
    free(arena);
}

/* Windows made at the same moment on the two halves of a split are independent. */
CASE(sibling_windows, 4)
{
    enum { ROUNDS = 4, WORDS = 16 };
    MPI_Comm half;
    MPI_Comm_split(WORLD, me / 2, me, &half);
    for (int round = 1; round <= ROUNDS; round++) {
        int value = 100 * round + me, want = 100 * round + (me ^ 1);
        MPI_Win win;
        MPI_Barrier(WORLD);
        int *mem = open_on(half, MPI_INFO_NULL, WORDS, sizeof *mem, NULL, &win);
        MPI_Win_fence(0, win);
        MPI_Accumulate(&value, 1, MPI_INT, (me ^ 1) % 2, 0, 1, MPI_INT, MPI_SUM, win);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
        MPI_Barrier(WORLD);
        check(mem[0] == want, "round %d: word is %d, not %d", round, mem[0], want);
        close_window(&win, mem);
    }
    MPI_Comm_free(&half);
}

/* The window keeps its order of ranks, also after its communicator is gone. */
CASE(reversed_communicator, 3)
{
    int rank = np - 1 - me, same;
    MPI_Comm reversed;
    MPI_Group group, members, origin = group_of(left), target = group_of(right);
    MPI_Win win;
    MPI_Comm_split(WORLD, 0, rank, &reversed);
    int *mem = open_on(reversed, MPI_INFO_NULL, 1, sizeof *mem, NULL, &win);
    MPI_Comm_group(reversed, &group);
    MPI_Comm_free(&reversed);
    MPI_Win_get_group(win, &members);
    MPI_Group_compare(group, members, &same);
    check(same == MPI_IDENT, "the window has another group");
    MPI_Win_post(origin, 0, win);
    MPI_Win_start(target, 0, win);
    MPI_Put(&me, 1, MPI_INT, np - 1 - right, 0, 1, MPI_INT, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    check(*mem == left, "the word is %d, not %d", *mem, left);
    MPI_Group_free(&group), MPI_Group_free(&members);
    MPI_Group_free(&origin), MPI_Group_free(&target);
    close_window(&win, mem);
}

CASE(shared_memory, 3)
{
    int *mine, *theirs, *first, unit, rank, size;
    MPI_Aint bytes;
    MPI_Comm host;
    MPI_Win win;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, me, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &rank);
    MPI_Comm_size(host, &size);
    MPI_Win_allocate_shared(rank * (MPI_Aint)sizeof *mine, sizeof *mine, MPI_INFO_NULL, host, &mine,
                            &win);
    if (rank)
        *mine = 40 + rank;
    MPI_Win_fence(0, win);
    MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &first);
    for (int r = 1, before = 0; r < size; before += r++) {
        MPI_Win_shared_query(win, r, &bytes, &unit, &theirs);
        check(bytes == (MPI_Aint)r * unit && theirs == first + before && *theirs == 40 + r,
              "rank %d's part is wrong", r);
    }
    MPI_Win_free(&win);
    MPI_Comm_free(&host);
}

static int note_deletion(MPI_Win win, int key, void *value, void *state)
{
    (void)key, (void)state;
    check(*(int *)attribute(win, MPI_WIN_DISP_UNIT) == 2, "a delete callback got a wrong unit");
    *(MPI_Win *)value = win;
    return MPI_SUCCESS;
}

CASE(attributes_and_name, 2)
{
    MPI_Win win, deleted_from = MPI_WIN_NULL;
    char name[MPI_MAX_OBJECT_NAME];
    int key, length;
    short *mem = open_window(3 + me, sizeof *mem, NULL, &win);
    check(attribute(win, MPI_WIN_BASE) == mem, "wrong base");
    check(*(MPI_Aint *)attribute(win, MPI_WIN_SIZE) == 6 + 2 * me, "wrong size");
    check(*(int *)attribute(win, MPI_WIN_DISP_UNIT) == 2, "wrong unit");
    check(*(int *)attribute(win, MPI_WIN_MODEL) == MPI_WIN_UNIFIED, "wrong model");
    check(*(int *)attribute(win, MPI_WIN_CREATE_FLAVOR) ==
              (use_create ? MPI_WIN_FLAVOR_CREATE : MPI_WIN_FLAVOR_ALLOCATE),
          "wrong flavor");
#if MPI_VERSION > 4 || (MPI_VERSION == 4 && MPI_SUBVERSION > 0)
    MPI_Aint bytes;
    void *lowest;
    MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &length, &lowest);
    check(bytes == 0 || bytes == 6, "the null process has %ld bytes", bytes);
    MPI_Win_get_name(MPI_WIN_NULL, name, &length);
    check(!strcmp(name, "MPI_WIN_NULL"), "the null window is named %s", name);
#endif
    MPI_Win_set_name(win, "halo");
    MPI_Win_get_name(MPI_Win_f2c(MPI_Win_c2f(win)), name, &length);
    check(length == 4 && !strcmp(name, "halo"), "the name is %s", name);
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, note_deletion, &key, NULL);
    MPI_Win_set_attr(win, key, &deleted_from);
    check(attribute(win, key) == &deleted_from, "wrong attribute");
    MPI_Win_free_keyval(&key);
    MPI_Win handle = win;
    close_window(&win, mem);
    check(deleted_from == handle && win == MPI_WIN_NULL, "freeing did not delete the attribute");
}

static void shows(MPI_Win win, const char *key, const char *want)
{
    char value[64] = "nothing";
    int found;
    MPI_Info info;
    MPI_Win_get_info(win, &info);
    MPI_Info_get(info, key, sizeof value - 1, value, &found);
    check(!strcmp(value, want), "%s is %s, not %s", key, value, want);
    MPI_Info_free(&info);
}

CASE(info_in_force, 2)
{
    MPI_Info info;
    MPI_Win win;
    MPI_Info_create(&info);
    MPI_Info_set(info, "accumulate_ordering", "WAW, raw");
    MPI_Info_set(info, "same_size", me ? "true" : "false");
    MPI_Info_set(info, "no_such_key", "1");
    int *mem = open_on(WORLD, info, 1, sizeof *mem, NULL, &win);
    shows(win, "accumulate_ordering", "raw,waw");
    shows(win, "same_size", "false");
    shows(win, "no_such_key", "nothing");
    shows(win, "no_locks", "false");
    shows(win, "oriel_atomics", "cpu");

    MPI_Info_set(info, "accumulate_ordering", "None");
    MPI_Info_set(info, "same_size", "false");
    MPI_Info_set(info, "oriel_atomics", "ucp");
    MPI_Win_set_info(win, info);
    shows(win, "accumulate_ordering", "none");
    shows(win, "no_such_key", "nothing");
    shows(win, "oriel_atomics", "cpu");
    int keys;
    MPI_Info_get_nkeys(info, &keys);
    check(keys == 4, "the program's info now has %d keys", keys);
    MPI_Info_free(&info);

    MPI_Info_create(&info);
    if (me == 0)
        MPI_Info_set(info, "no_locks", "true");
    MPI_Win_set_info(win, info);
    shows(win, "no_locks", me == 0 ? "true" : "false");
    shows(win, "accumulate_ordering", "none");
    close_window(&win, mem);

    /* The next window inherits nothing, and can be changed like the first. */
    mem = open_window(1, sizeof *mem, NULL, &win);
    shows(win, "no_locks", "false");
    shows(win, "accumulate_ordering", "rar,raw,war,waw");
    MPI_Info_set(info, "accumulate_ordering", "rar");
    MPI_Win_set_info(win, info);
    shows(win, "accumulate_ordering", "rar");
    MPI_Info_free(&info);
    close_window(&win, mem);
}
