/* SPDX-License-Identifier: BSD-3-Clause */
/* A rank gives up a live neighbour, as it does when it has no memory for a message. */
#include "path/lock.h"
#include "win/window.h"

#include "inside.h"

#include <sys/mman.h>

enum { BYTES = 10000 }; /* by message, these leave at once */

static const char zeros[BYTES];

static void put(const window_t *w, const char *data)
{
    OK(oriel_put(data, BYTES, ORIEL_BYTE, 1, 0, BYTES, ORIEL_BYTE, w->win));
}

static void put_under_lock(const window_t *w, const char *data)
{
    OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, 1, 0, w->win));
    put(w, data);
}

/* Rank 0 gets to copy to rank 1 by itself. */
static window_t open_in_view(void)
{
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = window_open(BYTES, NULL);
    for (int i = 0; rank == 0 && i < 10; i++) {
        put_under_lock(&w, zeros);
        OK(oriel_win_unlock(1, w.win));
    }
    barrier();
    return w;
}

/* The owner waits for that neighbour no more, and so may reuse its memory and lock at any time. */
static _Noreturn void keep_out(bool is_in_epoch)
{
    char *sent = new_pattern(BYTES, 1);
    window_t w = open_in_view();
    if (rank == 0 && is_in_epoch) {
        put_under_lock(&w, zeros);
        OK(oriel_win_flush(1, w.win));
    }
    board_reset();
    if (rank == 0) {
        board_await(1, 1);
        (is_in_epoch ? put : put_under_lock)(&w, sent);
        board_announce(1);
        board_await(1, 2);
        disown(1);
        REFUSED(oriel_win_unlock(1, w.win), ORIEL_ERR_PEER_FAILED, "rank 1");
        board_announce(2);
    } else {
        disown(0);
        for (int step = 1; step <= 2; step++) {
            board_announce(step);
            board_await(0, step);
            CHECK_BYTES(w.bytes, zeros, BYTES);
            CHECK_EQ(lock_is_held(w.win->hub.control, 0), is_in_epoch);
        }
    }
    free(sent);
    window_abandon(&w);
    survive();
}

CASE(disowned, within_an_epoch, .min_ranks = 2)
{
    keep_out(true);
}

CASE(disowned, between_epochs, .min_ranks = 2)
{
    keep_out(false);
}

/*
 * Rank 2 is given up while it writes, so rank 0's lock is refused. With no progress thread, rank 0
 * has not heard of that by the time of its second put.
 */
CASE(disowned, a_lost_lock_admits_no_copy, .min_ranks = 3)
{
    char *sent = new_pattern(BYTES, 1);
    window_t w = open_in_view();
    if (rank == 2) {
        put_under_lock(&w, zeros);
        OK(oriel_win_flush(1, w.win));
    }
    board_reset();
    if (rank == 0) {
        board_await(1, 1);
        put_under_lock(&w, sent);
        OK(oriel_win_flush_local(1, w.win));
        board_announce(1);
        board_await(1, 2);
        put(&w, sent);
        REFUSED(oriel_win_unlock(1, w.win), ORIEL_ERR_PEER_FAILED, "rank 2");
        disown(2);
        board_announce(2);
    } else if (rank == 1) {
        disown(2);
        board_announce(1);
        board_await(0, 1);
        while (!hub_target(&w.win->hub, 0)->denied_by)
            oriel_progress();
        board_announce(2);
        while (board_step(0) < 2)
            oriel_progress();
        CHECK_BYTES(w.bytes, zeros, BYTES);
    } else {
        board_await(0, 2);
        disown(0), disown(1);
        REFUSED(oriel_win_unlock(1, w.win), ORIEL_ERR_PEER_FAILED, "rank 1");
    }
    free(sent);
    window_abandon(&w);
    survive();
}

static void give_up(int other)
{
    worker_enter();
    peer_give_up(peer_find((uint64_t)other), "the test says so");
    worker_leave();
}

/* Rank 0 drops the last. The others wait for it in collectives, and no launcher would tell them. */
static void fence_until_told(oriel_flavor_t kind, void (*drop)(int), int windows)
{
    window_t w[3];
    flavor = kind;
    for (int i = 0; i < windows; i++)
        w[i] = window_open(BYTES, NULL);
    board_reset();
    await_all(1); /* or the news might fail the barrier before */
    if (rank == 0)
        drop(ranks - 1);
    oriel_status_t status = ORIEL_OK;
    while (status == ORIEL_OK)
        status = oriel_win_fence(0, w[0].win);
    REFUSED(status, ORIEL_ERR_PEER_FAILED, "rank [0-9] has failed");
    for (int i = 0; i < windows; i++)
        window_abandon(&w[i]);
}

CASE(disowned, unaware_by_message, .min_ranks = 2)
{
    fence_until_told(ORIEL_FLAVOR_CREATE, disown, 1);
    survive();
}

CASE(disowned, unaware_and_direct, .min_ranks = 2)
{
    fence_until_told(ORIEL_FLAVOR_ALLOCATE, disown, 1);
    survive();
}

/* Rank 0 waits for the middle ranks in each window, and those for the last. */
CASE(disowned, told_with_many_windows, .min_ranks = 2)
{
    fence_until_told(ORIEL_FLAVOR_CREATE, give_up, 3);
    survive();
}

CASE(disowned, told_and_starting_anew, .min_ranks = 2)
{
    fence_until_told(ORIEL_FLAVOR_ALLOCATE, give_up, 1);
    REFUSED(oriel_finalize(), ORIEL_ERR_PEER_FAILED, "rank [0-9]");
    OK(oriel_init(NULL));
    OK(oriel_team_barrier(oriel_team_world()));
    CHECK_EQ(boot_failures(), 0);
    OK(oriel_finalize());
    exit(0);
}

/* Members that have not heard go on with their epochs, which must keep to this rank's fences. */
CASE(disowned, hearsay_opens_no_epoch, .min_ranks = 2)
{
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = window_open(BYTES, NULL);
    board_reset();
    await_all(1);
    worker_enter();
    roster_note_loss(w.win->hub.port.roster, right);
    worker_poll();
    CHECK(roster_check(w.win->hub.port.roster) == ORIEL_ERR_PEER_FAILED);
    CHECK(!w.win->hub.ignores_fences);
    worker_leave();
    window_abandon(&w);
    survive();
}

/* Rank 2 calls no fence, so none may succeed, however many rank 0 has tried. */
CASE(disowned, failed_fences_stand_in_for_no_other_rank, .min_ranks = 3)
{
    flavor = ORIEL_FLAVOR_ALLOCATE;
    window_t w = window_open(BYTES, NULL);
    board_reset();
    await_all(1);
    for (int i = 0; rank == 0 && i < 2; i++) {
        disown(2);
        REFUSED(oriel_win_fence(0, w.win), ORIEL_ERR_PEER_FAILED, "rank 2");
    }
    await_all(2);
    if (rank == 1)
        REFUSED(oriel_win_fence(0, w.win), ORIEL_ERR_PEER_FAILED, "rank [02]");
    else
        pause_ms(50); /* the free tells rank 1 */
    window_abandon(&w);
    survive();
}

/* Rank 1 knows of no failure, and holds rank 0's batches for fences that it will never call. */
CASE(disowned, fences_of_unequal_number_hold_up_no_free, .min_ranks = 3)
{
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = window_open(BYTES, NULL), next = window_open(BYTES, NULL);
    board_reset();
    await_all(1);
    char got = 1;
    for (int i = 0; rank == 0 && i < 3; i++) {
        give_up(2);
        if (i == 2) /* a get makes the fence wait for rank 1's reply */
            OK(oriel_get(&got, 1, ORIEL_BYTE, 1, 0, 1, ORIEL_BYTE, w.win));
        REFUSED(oriel_win_fence(0, w.win), ORIEL_ERR_PEER_FAILED, "rank 2");
    }
    window_abandon(&w);
    window_abandon(&next); /* or rank 2 would end, and rank 1 know */
    survive();
}

/* Rank 1 has stopped posting on an error that rank 0 has not met. */
CASE(disowned, an_epoch_without_its_post_holds_up_no_free, .min_ranks = 3)
{
    const int64_t value = 1;
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = window_open(BYTES, NULL);
    board_reset();
    await_all(1);
    if (rank == 0) {
        OK(oriel_win_start(&right, 1, 0, w.win));
        put_word(&w, &value, right, 0);
        OK(oriel_win_complete(w.win));
    } else if (rank == 1) {
        give_up(2);
    }
    window_abandon(&w);
    survive();
}

/* Rank 1 has no thread and does not poll, so most of the data is still with UCX in rank 0. */
CASE(disowned, a_failed_unlock_gives_the_buffer_back, .min_ranks = 2)
{
    enum { SIZE = 3 << 20 };
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = window_open(SIZE, NULL);
    board_reset();
    await_all(1);
    if (rank == 0) {
        void *data = mmap(NULL, SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(data != MAP_FAILED);
        OK(oriel_win_lock(ORIEL_LOCK_SHARED, 1, 0, w.win));
        OK(oriel_accumulate(data, SIZE / 8, ORIEL_INT64, 1, 0, SIZE / 8, ORIEL_INT64, ORIEL_SUM,
                            w.win));
        board_announce(2);
        REFUSED(oriel_win_unlock(1, w.win), ORIEL_ERR_PEER_FAILED, "given this rank up");
        CHECK_EQ(munmap(data, SIZE), 0);
    } else {
        board_await(0, 2);
        give_up(0);
    }
    await_all(3);
    for (const double end = now() + 0.05; now() < end;)
        oriel_progress();
    window_abandon(&w);
    survive();
}
