/* SPDX-License-Identifier: BSD-3-Clause */
/* Puts and gets that rank 0 copies by itself, so as not to wake rank 1, which computes. */
#include "copies.h"
#include "support/board.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { WORD = sizeof(int64_t), BLOCK = 40, BURST = 4, TRIES = 10000 };

static char data[MEDIUM], sent[MEDIUM];
static long copies; /* that one operation makes at most */

/* Moves `count` neighbouring blocks and flushes. Gives the number of copies made. */
static long move_blocks(const window_t *w, bool put, size_t count, size_t bytes, bool flushes_each)
{
    tiny_copies = 0;
    for (size_t at = 0; at < count * bytes; at += bytes) {
        const ptrdiff_t disp = byte_at(w, 1, at);
        OK(put ? oriel_put(sent + at, bytes, ORIEL_BYTE, 1, disp, bytes, ORIEL_BYTE, w->win)
               : oriel_get(data + at, bytes, ORIEL_BYTE, 1, disp, bytes, ORIEL_BYTE, w->win));
        if (flushes_each)
            OK(oriel_win_flush_local(1, w->win));
    }
    OK(oriel_win_flush(1, w->win));
    return tiny_copies;
}

static long burst(const window_t *w, bool put, size_t count, size_t bytes)
{
    return move_blocks(w, put, count, bytes, false);
}

static void get_until(const window_t *w, long wanted)
{
    int tries = 0;
    do
        pause_ms(1);
    while (burst(w, false, 1, BLOCK) != wanted && ++tries < TRIES);
    CHECK(tries < TRIES);
}

/* Returns when the target is known to be away. It stays so until the next message. */
static void await_sleep(const window_t *w)
{
    get_until(w, copies);
}

/* Rank 1's memory holds `sent` before, and must hold rank 0's afterwards. */
static void while_computing(void (*origin)(const window_t *))
{
    static char sent_by[2][MEDIUM];
    for (int dynamic = 0; dynamic < 2; dynamic++) {
        check_note("dynamic: %d", dynamic);
        window_t w = open_in_reach(dynamic ? ORIEL_FLAVOR_DYNAMIC : ORIEL_FLAVOR_CREATE, data);
        copies = system_allows_copies();
        fill_pattern(sent, MEDIUM, 1);
        window_settle(&w);
        memcpy(w.bytes, sent, MEDIUM);
        window_settle(&w);
        board_reset();
        if (rank == 0) {
            board_await(1, 1); /* it has made its last poll */
            await_sleep(&w);
            origin(&w);
        }
        board_announce(1);
        board_await(0, 1);
        OK(oriel_team_allgather(sent, sent_by, MEDIUM, world));
        window_settle(&w);
        if (rank == 1)
            CHECK_BYTES(w.bytes, sent_by[0], MEDIUM);
        window_close_locked(&w);
    }
}

static void copy_each_size(const window_t *w)
{
    for (size_t bytes = 1; bytes <= TINY; bytes++) {
        check_note("%zu bytes", bytes);
        fill_pattern(sent, bytes > WORD ? bytes : 0, bytes);
        CHECK(bytes <= WORD || burst(w, true, 1, bytes) == copies);
        memset(data, 0, MEDIUM);
        CHECK_EQ(burst(w, false, 1, bytes), copies);
        CHECK_BYTES(data, sent, bytes);
        CHECK_EQ(data[bytes], 0);
    }
}

CASE(computing, small_blocks_need_no_message, .min_ranks = 2)
{
    while_computing(copy_each_size);
}

static void move_words(const window_t *w)
{
    for (size_t bytes = 1; bytes <= WORD; bytes++) {
        fill_pattern(sent, bytes, bytes);
        CHECK_EQ(burst(w, true, 1, bytes), 0);
        await_sleep(w);
        tears_reads = true;
        burst(w, false, 1, bytes);
        tears_reads = false;
        CHECK_BYTES(data, sent, bytes);
        await_sleep(w);
    }
}

CASE(computing, no_word_is_torn, .min_ranks = 2)
{
    while_computing(move_words);
}

static void vary_bursts(const window_t *w)
{
    for (int put = 0; put < 2; put++) {
        fill_pattern(sent, put ? (BURST + 1) * BLOCK : 0, 2);
        for (int i = 0; i < 3; i++)
            CHECK_EQ(burst(w, put, BURST, BLOCK), BURST * copies);
        CHECK_EQ(burst(w, put, BURST + 1, BLOCK), BURST * copies);
        for (int i = 0; i < 20; i++) {
            pause_ms(1);
            CHECK_EQ(burst(w, put, BURST + 1, BLOCK), 0);
        }
        await_sleep(w);
    }
}

CASE(computing, long_bursts_go_by_message_for_a_while, .min_ranks = 2)
{
    while_computing(vary_bursts);
}

/* By message, only the gets would wait for the target. */
static void flush_locally(const window_t *w)
{
    enum { COUNT = 3 * BURST };
    CHECK_EQ(move_blocks(w, false, COUNT, BLOCK, true), COUNT * copies);
    CHECK_BYTES(data, sent, (size_t)COUNT * BLOCK);
    fill_pattern(sent, (size_t)COUNT * BLOCK, 2);
    CHECK_EQ(move_blocks(w, true, COUNT, BLOCK, true), BURST * copies);
}

CASE(computing, a_local_flush_ends_only_a_burst_of_gets, .min_ranks = 2)
{
    while_computing(flush_locally);
}

static void be_refused(const window_t *w)
{
    fill_pattern(sent, BLOCK, 2);
    refusal = EFAULT;
    burst(w, true, 1, BLOCK);
    refusal = 0;
    await_sleep(w);

    memset(data, 0, BLOCK);
    refusal = EFAULT;
    burst(w, false, 1, WORD);
    refusal = 0;
    CHECK_BYTES(data, sent, WORD);
    await_sleep(w);
}

CASE(computing, what_the_kernel_refuses_goes_by_message, .min_ranks = 2)
{
    while_computing(be_refused);
}

/* Its thread sleeps on, since copies bring it no message. */
CASE(computing, a_target_that_polls_again_gets_messages, .min_ranks = 2)
{
    window_t w = open_in_reach(ORIEL_FLAVOR_CREATE, data);
    copies = system_allows_copies();
    board_reset();
    if (rank == 0) {
        await_sleep(&w);
        board_announce(1);
        get_until(&w, 0);
        board_announce(2);
    } else {
        board_await(0, 1);
        while (board_step(0) < 2)
            oriel_progress();
    }
    window_close_locked(&w);
}

enum { PARTS = 3, LARGE = ((PARTS - 1) << 20) + MEDIUM + 1 };

/* Of a reference, the origin would copy halves. On Zen 3 and 4, a part may take several calls. */
static bool copies_whole(const window_t *w, bool put, char *block)
{
    large_copies = large_bytes = 0;
    OK(move(w, put, block));
    return large_copies >= PARTS && large_bytes == LARGE;
}

static void copy_large_blocks(const window_t *w, char *block)
{
    char *got = allocate(LARGE);
    for (int tries = 0; !copies_whole(w, false, got); tries++) {
        CHECK(tries < TRIES);
        pause_ms(1);
    }
    CHECK(copies_whole(w, true, block));
    CHECK(copies_whole(w, false, got));
    CHECK_BYTES(got, block, LARGE);
    for (int i = 0; i < 100; i++) /* longer than a race would wait */
        CHECK(copies_whole(w, true, block));
    free(got);
}

/* It comes last, since the other cases expect that messages lead no race. */
CASE(computing, large_blocks_need_no_message, .min_ranks = 2)
{
    if (!system_allows_copies())
        return;
    char *block = new_pattern(LARGE, 1);
    for (int dynamic = 0; dynamic < 2; dynamic++) {
        flavor = dynamic ? ORIEL_FLAVOR_DYNAMIC : ORIEL_FLAVOR_CREATE;
        window_t w = window_open_locked(LARGE, NULL);
        board_reset();
        if (rank == 0) {
            board_await(1, 1); /* it has made its last poll */
            copy_large_blocks(&w, block);
        }
        board_announce(1);
        board_await(0, 1);
        window_settle(&w);
        if (rank == 1)
            CHECK_BYTES(w.bytes, block, LARGE);
        window_close_locked(&w);
    }
    free(block);
}
