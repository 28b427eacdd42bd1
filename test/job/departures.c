/* SPDX-License-Identifier: BSD-3-Clause */
/* Two ranks of a host, without progress threads, which call Oriel no more after an epoch. */
#include "support/board.h"
#include "support/window.h"

#include <stdlib.h>

enum { BLOCK = 3000, BLOCKS = 600, SIZE = BLOCK * BLOCKS, ROUNDS = 10 };

static void begin_epoch(const window_t *w, bool fences)
{
    if (fences)
        OK(oriel_win_fence(0, w->win));
    else if (rank == 0)
        OK(oriel_win_start(&right, 1, 0, w->win));
    else
        OK(oriel_win_post(&left, 1, 0, w->win));
}

static void end_epoch(const window_t *w, bool fences)
{
    OK(fences ? oriel_win_fence(0, w->win) : (rank ? oriel_win_wait : oriel_win_complete)(w->win));
}

/* Rank 0 is the origin. Whoever is done first waits for the other, outside Oriel. */
static void move_and_depart(bool puts, bool fences)
{
    char *pattern = new_pattern(SIZE, 1), *result = allocate(SIZE);
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = window_open(SIZE, NULL);
    if (!puts)
        fill_pattern(w.bytes, SIZE, 1);
    board_reset();
    for (int round = 1; round <= ROUNDS; round++) {
        begin_epoch(&w, fences);
        for (ptrdiff_t at = 0; rank == 0 && at < SIZE; at += BLOCK)
            OK(puts ? oriel_put(pattern + at, BLOCK, ORIEL_BYTE, 1, at, BLOCK, ORIEL_BYTE, w.win)
                    : oriel_get(result + at, BLOCK, ORIEL_BYTE, 1, at, BLOCK, ORIEL_BYTE, w.win));
        pause_ms(rank == puts ? 5 : 0); /* the receiver's queue fills up */
        end_epoch(&w, fences);
        board_announce(round);
        board_await(right, round);
    }
    if (rank == puts)
        CHECK_BYTES(puts ? (char *)w.bytes : result, pattern, SIZE);
    window_close(&w);
    free(pattern), free(result);
}

CASE(departures, a_wait_leaves_no_reply_behind)
{
    move_and_depart(false, false);
}

CASE(departures, a_fence_leaves_no_reply_behind)
{
    move_and_depart(false, true);
}

CASE(departures, a_complete_leaves_no_put_behind)
{
    move_and_depart(true, false);
}

CASE(departures, a_fence_leaves_no_put_behind)
{
    move_and_depart(true, true);
}

CASE(departures, a_detach_does_not_wait_for_an_origin_that_has_gone)
{
    const int64_t value = 7;
    flavor = ORIEL_FLAVOR_DYNAMIC;
    window_t w = window_open(sizeof value, NULL);
    board_reset();
    for (int i = 0; i < 50; i++) {
        begin_epoch(&w, false);
        if (rank == 0)
            put_word(&w, &value, 1, 0);
        end_epoch(&w, false);
    }
    if (rank == 1) {
        CHECK_EQ(w.words[0], value);
        OK(oriel_win_detach(w.win, w.bytes));
        OK(oriel_win_attach(w.win, w.bytes, w.size));
        board_announce(1);
    }
    board_await(1, 1);
    window_close(&w);
}
