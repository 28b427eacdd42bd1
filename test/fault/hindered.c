/* SPDX-License-Identifier: BSD-3-Clause */
/* What can befall a rank as it makes a window. The linker's --wrap sends the library's calls here.
 */
#include "inside.h"

#include <errno.h>
#include <stdlib.h>

enum { BYTES = 10000, LARGE = 4 << 20 };

static int rounds_left; /* the one that brings it to 0 fails */
static off_t uninterrupted_most = LARGE;
static bool awaits_rank_2;
static atomic_bool has_no_memory;

oriel_status_t __real_port_allgather(struct port *, const void *, void *, size_t);
oriel_status_t __wrap_port_allgather(struct port *port, const void *mine, void *all, size_t bytes)
{
    const oriel_status_t status = __real_port_allgather(port, mine, all, bytes);
    if (--rounds_left)
        return status;
    /* As if the last rank had died between its messages to the others and to this one. */
    for (unsigned spins = 0; board_step(1) < 1 || board_step(2) < 1;)
        worker_wait(&spins);
    peer_fail(peer_find(2), "the test says so");
    return roster_check(port->roster);
}

int __real_posix_fallocate(int fd, off_t from, off_t bytes);
int __wrap_posix_fallocate(int fd, off_t from, off_t bytes)
{
    if (awaits_rank_2 && from >= LARGE / 2 && bytes > 64 << 10) {
        board_announce(1);
        if (board_step(2) < 1)
            return EINTR;
    }
    return bytes > uninterrupted_most ? EINTR : __real_posix_fallocate(fd, from, bytes);
}

void *__real_malloc_vital(size_t bytes);
void *__wrap_malloc_vital(size_t bytes)
{
    return has_no_memory ? NULL : __real_malloc_vital(bytes);
}

static oriel_status_t make(char *memory, oriel_win_t *win)
{
    return flavor == ORIEL_FLAVOR_CREATE ? oriel_win_create(memory, BYTES, 1, NULL, world, win)
                                         : oriel_win_allocate(BYTES, 1, NULL, world, &memory, win);
}

static oriel_status_t put_to_rank_0(const char *data, oriel_win_t win)
{
    OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, 0, 0, win));
    const oriel_status_t status = oriel_put(data, BYTES, ORIEL_BYTE, 0, 0, BYTES, ORIEL_BYTE, win);
    return first_error(status, oriel_win_unlock(0, win));
}

/* Rank 1 uses it before and after rank 0 has its error, and must reach no memory that is in use. */
CASE(hindered, a_window_that_only_some_ranks_have, .min_ranks = 3)
{
    static const char zeros[BYTES];
    static char memory[BYTES];
    const bool creates = flavor == ORIEL_FLAVOR_CREATE;
    char *sent = new_pattern(BYTES, 1), *next_memory = memory;
    oriel_team_t pair = NULL;
    oriel_win_t win = NULL, next = NULL;
    OK(oriel_team_split(world, rank < 2 ? 0 : -1, rank, &pair));
    board_reset();
    rounds_left = rank ? 0 : creates ? 2 : 3;
    CHECK_EQ(make(memory, &win), rank ? ORIEL_OK : ORIEL_ERR_PEER_FAILED);
    for (int i = 0; rank == 1 && i < 50; i++)
        OK(put_to_rank_0(zeros, win));
    board_announce(1);
    board_await(0, 1);
    for (int other = 0; other < ranks; other++)
        if ((rank == 2) != (other == 2))
            disown(other);
    if (pair) {
        OK(oriel_win_allocate(BYTES, 1, NULL, pair, &next_memory, &next));
        memset(next_memory, 0, BYTES);
        OK(oriel_team_barrier(pair));
        if (rank == 1)
            CHECK_EQ(put_to_rank_0(sent, win), creates ? ORIEL_ERR_RANGE : ORIEL_OK);
        OK(oriel_team_barrier(pair));
        CHECK_BYTES(memory, zeros, BYTES);
        CHECK_BYTES(next_memory, zeros, BYTES);
        OK(oriel_win_free(&next));
    }
    if (win)
        REFUSED(oriel_win_free(&win), ORIEL_ERR_PEER_FAILED, "rank [02]");
    free(sent);
    survive();
}

/* With ORIEL_RDMA_FROM, two more rounds give out keys, which rank 0 cannot take back one by one. */
CASE(hindered, keys_to_a_window_that_only_some_ranks_have, .min_ranks = 3)
{
    static const char zeros[BYTES];
    static char memory[BYTES];
    char *sent = new_pattern(BYTES, 1);
    oriel_win_t win = NULL;
    flavor = ORIEL_FLAVOR_CREATE;
    board_reset();
    rounds_left = rank ? 0 : 4;
    CHECK_EQ(make(memory, &win), rank ? ORIEL_OK : ORIEL_ERR_PEER_FAILED);
    if (rank == 1) {
        OK(oriel_win_lock(ORIEL_LOCK_SHARED, 0, ORIEL_MODE_NOCHECK, win));
        for (int i = 0; i < 50; i++) {
            OK(oriel_put(zeros, BYTES, ORIEL_BYTE, 0, 0, BYTES, ORIEL_BYTE, win));
            OK(oriel_win_flush(0, win));
        }
    }
    board_announce(1);
    board_await(0, 1);
    if (rank == 1) {
        const oriel_status_t status =
            oriel_put(sent, BYTES, ORIEL_BYTE, 0, 0, BYTES, ORIEL_BYTE, win);
        CHECK_EQ(first_error(status, oriel_win_unlock(0, win)), ORIEL_ERR_PEER_FAILED);
    }
    await_all(2);
    CHECK_BYTES(memory, zeros, BYTES);
    for (int other = 0; other < ranks; other++)
        if (other != rank)
            disown(other);
    if (win)
        REFUSED(oriel_win_free(&win), ORIEL_ERR_PEER_FAILED, "rank [0-2]");
    free(sent);
    survive();
}

CASE(hindered, signals_that_undo_a_long_reservation)
{
    uninterrupted_most = 512 << 10;
    flavor = ORIEL_FLAVOR_ALLOCATE;
    window_t w = window_open_locked(LARGE, NULL);
    write_word(&w, rank, right, LARGE / sizeof(int64_t) - 1);
    window_settle(&w);
    CHECK_EQ(w.words[LARGE / sizeof(int64_t) - 1], left);
    window_close_locked(&w);
}

/* Rank 0 gets no more pages until rank 2 has had an answer from it. */
CASE(hindered, a_long_reservation_holds_up_no_other_window, .min_ranks = 3)
{
    oriel_team_t pair = NULL;
    oriel_win_t large = NULL;
    void *base = NULL;
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = window_open_locked(sizeof(int64_t), NULL);
    OK(oriel_team_split(world, rank < 2 ? 0 : -1, rank, &pair));
    board_reset();
    awaits_rank_2 = rank == 0;
    if (pair) {
        OK(oriel_win_allocate(LARGE, 1, NULL, pair, &base, &large));
        OK(oriel_win_free(&large));
        OK(oriel_team_free(&pair));
    } else if (rank == 2) {
        board_await(0, 1);
        CHECK_EQ(fetch_word(&w, 1, 0, 0, ORIEL_SUM), 0);
        board_announce(1);
    }
    window_close_locked(&w);
}

CASE(hindered, no_memory_to_take_part, .min_ranks = 2)
{
    static char memory[BYTES];
    oriel_win_t win = NULL;
    board_reset();
    await_all(1); /* or the news might fail the barrier before */
    has_no_memory = rank == 0;
    CHECK_EQ(make(memory, &win), rank ? ORIEL_ERR_PEER_FAILED : ORIEL_ERR_NO_MEMORY);
    has_no_memory = false;
    survive();
}

CASE(hindered, no_memory_for_a_new_origin, .min_ranks = 2)
{
    static const char zeros[BYTES];
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = window_open(BYTES, NULL);
    board_reset();
    has_no_memory = rank == 0;
    board_announce(1);
    board_await(0, 1);
    if (rank == 1) {
        REFUSED(put_to_rank_0(zeros, w.win), ORIEL_ERR_PEER_FAILED, "given this rank up");
        board_announce(2);
    }
    board_await(1, 2);
    has_no_memory = false;
    window_abandon(&w);
    survive();
}
