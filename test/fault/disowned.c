/* SPDX-License-Identifier: BSD-3-Clause */
/* A rank gives up a live neighbour, as it does when it has no memory for a message. */
#include "net/peer.h"
#undef FAIL

#include "fault.h"
#include "support/board.h"

enum { BYTES = 5000 };

static void disown(int other)
{
    worker_enter();
    peer_fail(peer_find((uint64_t)other), "the test says so");
    worker_leave();
}

/* The owner waits for that neighbour no more, and so may free its memory at any time. */
CASE(disowned, an_origin_that_copies_by_itself_is_kept_out, .min_ranks = 2)
{
    static const char zeros[BYTES];
    char *sent = new_pattern(BYTES, 1);
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = window_open_locked(BYTES, NULL);
    for (int i = 0; rank == 0 && i < 10; i++) {
        OK(oriel_put(zeros, BYTES, ORIEL_BYTE, 1, 0, BYTES, ORIEL_BYTE, w.win));
        OK(oriel_win_flush(1, w.win));
    }
    board_reset();
    if (rank == 0) {
        board_await(1, 1);
        OK(oriel_put(sent, BYTES, ORIEL_BYTE, 1, 0, BYTES, ORIEL_BYTE, w.win));
        disown(1);
        board_announce(1);
    } else {
        disown(0);
        board_announce(1);
        board_await(0, 1);
        CHECK_BYTES(w.bytes, zeros, BYTES);
    }
    free(sent);
    (void)oriel_win_unlock_all(w.win); /* Only a rank with work under way hears of the failure. */
    window_abandon(&w);
    survive();
}
