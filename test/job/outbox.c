/* SPDX-License-Identifier: BSD-3-Clause */
/* Long messages between ranks with rings. Without progress threads, a rank reads when it polls. */
#include "copies.h"
#include "fabric.h"
#include "support/board.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK = 12000, BLOCKS = 40, SPACE = BLOCKS * BLOCK, LATE = 1, PROMPT = 2 };

/* An accumulate, since the kernel may copy a put. */
static void send_block(const window_t *w, const char *data, int target, size_t index)
{
    const size_t at = index * BLOCK;
    OK(oriel_accumulate(data + at, BLOCK, ORIEL_BYTE, target, byte_at(w, target, at), BLOCK,
                        ORIEL_BYTE, ORIEL_REPLACE, w->win));
}

/* Gives how many of the prompt rank's blocks UCX has carried. */
static long send_past_a_late_reader(size_t held)
{
    window_t w = open_with_rings(SPACE);
    char *late = new_pattern(SPACE, held), *prompt = new_pattern(SPACE, ~held);
    long by_ucx = 0;
    if (rank == 0) {
        board_await(LATE, 1);
        for (size_t i = 0; i < held; i++)
            send_block(&w, late, LATE, i);
        by_ucx = -fabric_counts().messages;
        for (size_t i = 0; i < BLOCKS; i++) {
            send_block(&w, prompt, PROMPT, i);
            OK(oriel_win_flush(PROMPT, w.win));
        }
        by_ucx += fabric_counts().messages;
        board_announce(1);
        OK(oriel_win_flush(LATE, w.win));
    } else if (rank == LATE) {
        board_announce(1);
        board_await(0, 1);
    }
    window_settle(&w);
    if (rank == LATE)
        CHECK_BYTES(w.bytes, late, held * BLOCK);
    if (rank == PROMPT)
        CHECK_BYTES(w.bytes, prompt, SPACE);
    window_close_locked(&w);
    free(late), free(prompt);
    return sum_over_ranks(by_ucx);
}

CASE(outbox, keeps_a_late_readers_messages_and_serves_others_while_it_has_room, .min_ranks = 3)
{
    CHECK_EQ(send_past_a_late_reader(1), 0);
    CHECK_EQ(send_past_a_late_reader(13), 0); /* a reply may come just before its buffer is free */
    /* Two overflows in a row earn rests of 32 and 128 messages; later ones begin at 32 again. */
    for (int i = 0; i < 2; i++) {
        CHECK_EQ(send_past_a_late_reader(BLOCKS), BLOCKS);
        long by_ucx = BLOCKS;
        for (int round = 0; round < 8; round++)
            by_ucx += send_past_a_late_reader(1);
        CHECK_EQ(by_ucx, 1 + 32 + 1 + 128);
    }
}

CASE(outbox, takes_a_single_block_at_once_though_a_batch_has_room_for_more, .min_ranks = 3)
{
    enum { SINGLE = 3072 };
    window_t w = open_with_rings(SPACE);
    char *data = new_pattern(SINGLE, 1);
    if (rank == 0) {
        OK(oriel_accumulate(data, SINGLE, ORIEL_BYTE, PROMPT, 0, SINGLE, ORIEL_BYTE, ORIEL_REPLACE,
                            w.win));
        board_await(PROMPT, 1);
    } else if (rank == PROMPT) {
        while (memcmp(w.bytes, data, SINGLE) != 0)
            (void)oriel_progress();
        board_announce(1);
    }
    window_close_locked(&w);
    free(data);
}

/* The blocks outnumber the outbox and UCX's shared queue, which holds up to 256, but fit a credit.
 */
CASE(outbox, a_short_message_does_not_overtake_those_that_wait_at_their_sender, .min_ranks = 3)
{
    enum { LONG = 9000, SHORT = 16, FLOOD = 300 };
    window_t w = open_with_rings(SPACE);
    char *data = new_pattern(LONG + SHORT, 1);
    if (rank == 0) {
        board_await(LATE, 1);
        for (int i = 0; i < FLOOD; i++)
            OK(oriel_accumulate(data, LONG, ORIEL_BYTE, LATE, 0, LONG, ORIEL_BYTE, ORIEL_REPLACE,
                                w.win));
        const long before = fabric_counts().messages;
        OK(oriel_accumulate(data + LONG, SHORT, ORIEL_BYTE, LATE, LONG, SHORT, ORIEL_BYTE,
                            ORIEL_REPLACE, w.win));
        (void)oriel_progress();
        CHECK_EQ(fabric_counts().messages, before + 1);
        board_announce(1);
        OK(oriel_win_flush(LATE, w.win));
        const long drained = fabric_counts().messages;
        (void)read_word(&w, LATE, 0);
        CHECK_EQ(fabric_counts().messages, drained);
    } else if (rank == LATE) {
        board_announce(1);
        board_await(0, 1);
    }
    window_settle(&w);
    if (rank == LATE)
        CHECK_BYTES(w.bytes, data, LONG + SHORT);
    window_close_locked(&w);
    free(data);
}
