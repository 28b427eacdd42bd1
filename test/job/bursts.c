/* SPDX-License-Identifier: BSD-3-Clause */
/* Bursts of medium blocks over TCP, which share messages without being copied into them. */
#include "fabric.h"
#include "support/board.h"
#include "support/window.h"

#include <stdlib.h>
#include <string.h>

enum { TARGET = 1, BLOCK = 32 << 10, BLOCKS = 8, BURST = BLOCKS * BLOCK, SPACE = 4 << 20 };

static void put_bytes(const window_t *w, const unsigned char *data, size_t at, size_t bytes)
{
    OK(oriel_put(data + at, bytes, ORIEL_BYTE, TARGET, byte_at(w, TARGET, at), bytes, ORIEL_BYTE,
                 w->win));
}

static void get_bytes(const window_t *w, unsigned char *data, size_t at, size_t bytes)
{
    OK(oriel_get(data + at, bytes, ORIEL_BYTE, TARGET, byte_at(w, TARGET, at), bytes, ORIEL_BYTE,
                 w->win));
}

static void put_burst(const window_t *w, const unsigned char *data, size_t blocks)
{
    for (size_t i = 0; i < blocks; i++)
        put_bytes(w, data, i * BLOCK, BLOCK);
}

static void get_burst(const window_t *w, unsigned char *data, size_t blocks)
{
    for (size_t i = 0; i < blocks; i++)
        get_bytes(w, data, i * BLOCK, BLOCK);
}

/* Whole words, and mostly medium: any other size makes a batch change its ways. */
static size_t draw_bytes(uint64_t *seed, size_t at)
{
    static const size_t mosts[] = {64,       4 << 10,  16 << 10,  40 << 10,
                                   40 << 10, 40 << 10, 140 << 10, 750 << 10};
    const size_t most = mosts[next_random(seed) % COUNT(mosts)];
    const size_t bytes = (most - next_random(seed) % (most / 2)) & ~(size_t)7;
    return bytes < SPACE - at ? bytes : SPACE - at;
}

CASE(bursts, of_mixed_sizes_move_the_right_data, .min_ranks = 2, .each_flavor = true)
{
    window_t w = window_open_locked(SPACE, NULL);
    unsigned char *seen = allocate(SPACE);
    for (uint64_t round = 1, seed = 1; rank == 0 && round <= 6; round++) {
        unsigned char *first = new_pattern(SPACE, round), *second = new_pattern(SPACE, ~round);
        for (size_t at = 0, bytes; at < SPACE; at += bytes)
            put_bytes(&w, first, at, bytes = draw_bytes(&seed, at));
        OK(oriel_win_flush(TARGET, w.win));
        for (size_t at = 0, bytes; at < SPACE; at += bytes) {
            const size_t words = (bytes = draw_bytes(&seed, at)) / 8;
            OK(oriel_get_accumulate(second + at, words, ORIEL_UINT64, seen + at, words,
                                    ORIEL_UINT64, TARGET, byte_at(&w, TARGET, at), words,
                                    ORIEL_UINT64, ORIEL_BXOR, w.win));
        }
        OK(oriel_win_flush(TARGET, w.win));
        CHECK_BYTES(seen, first, SPACE);
        for (size_t at = 0, bytes; at < SPACE; at += bytes)
            get_bytes(&w, seen, at, bytes = draw_bytes(&seed, at));
        OK(oriel_win_flush(TARGET, w.win));
        for (size_t i = 0; i < SPACE; i++)
            first[i] ^= second[i];
        CHECK_BYTES(seen, first, SPACE);
        free(first), free(second);
    }
    window_close_locked(&w);
    free(seen);
}

CASE(bursts, let_go_of_their_buffers_at_a_local_flush, .min_ranks = 2)
{
    window_t w = window_open_locked(BURST, NULL);
    for (size_t blocks = 1; blocks <= BLOCKS; blocks++) {
        unsigned char *data = new_pattern(BURST, blocks), *expected = new_pattern(BURST, blocks);
        if (rank == 0) {
            put_burst(&w, data, blocks);
            OK(blocks % 2 ? oriel_win_flush_local(TARGET, w.win)
                          : oriel_win_flush_local_all(w.win));
            memset(data, 0, BURST);
            OK(oriel_win_flush(TARGET, w.win));
        }
        window_settle(&w);
        if (rank == TARGET)
            CHECK_BYTES(w.bytes, expected, blocks * BLOCK);
        barrier();
        free(data), free(expected);
    }
    window_close_locked(&w);
}

CASE(bursts, of_gets_do_not_see_a_put_that_is_ordered_after_them, .min_ranks = 2)
{
    window_t w = window_open_locked(BURST, NULL);
    unsigned char *before = new_pattern(BURST, 1), *after = new_pattern(BURST, 2),
                  *seen = allocate(BURST);
    if (rank == 0) {
        put_burst(&w, before, BLOCKS);
        OK(oriel_win_flush(TARGET, w.win));
        get_burst(&w, seen, BLOCKS);
        OK(oriel_win_order(TARGET, w.win));
        put_bytes(&w, after, BURST - 8, 8);
        OK(oriel_win_flush(TARGET, w.win));
        CHECK_BYTES(seen, before, BURST);
    }
    window_close_locked(&w);
    free(before), free(after), free(seen);
}

/* The group `links` needs the message path and no progress thread, so that only cases send. */

CASE(links, put_a_burst_in_few_messages, .min_ranks = 2)
{
    window_t w = window_open_locked(BURST, NULL);
    unsigned char *data = new_pattern(BURST, 1);
    barrier(); /* this and the next keep replies to other ranks' locks out of the counts */
    for (int round = 0; rank == 0 && round < 3; round++) {
        (void)read_word(&w, TARGET, 0);
        const long before = fabric_counts().messages;
        put_burst(&w, data, 2);
        CHECK_EQ(fabric_counts().messages - before, 2); /* the first need not wait */
        put_burst(&w, data, 5);                         /* as many as a fragment holds */
        OK(oriel_win_flush(TARGET, w.win));
        CHECK_EQ(fabric_counts().messages - before, 3);
    }
    barrier();
    window_close_locked(&w);
    free(data);
}

enum { READY = 1, LOOKS = 50 };

/* The target's replies stay unsent, and it overwrites its window as soon as it may. */
static void get_from_a_hasty_target(bool locks, bool in_own_batch)
{
    enum { BYTES = 16 << 10 };
    window_t w = window_open(BYTES, NULL);
    unsigned char *expected = new_pattern(BYTES, 3), *seen = allocate(BYTES);
    memcpy(w.bytes, expected, BYTES);
    board_reset();
    if (rank == 0) {
        board_await(TARGET, READY);
        OK(locks ? oriel_win_lock(ORIEL_LOCK_SHARED, TARGET, 0, w.win)
                 : oriel_win_start((int[]){TARGET}, 1, 0, w.win));
        get_bytes(&w, seen, 0, BYTES);
        if (in_own_batch)
            oriel_progress();
        OK(locks ? oriel_win_unlock(TARGET, w.win) : oriel_win_complete(w.win));
        CHECK_BYTES(seen, expected, BYTES);
    } else if (rank == TARGET) {
        int may_write = locks;
        if (!locks)
            OK(oriel_win_post((int[]){0}, 1, 0, w.win));
        fabric_hold();
        board_announce(READY);
        fabric_catch();
        for (int i = 0; i < LOOKS && !may_write; i++, pause_ms(1)) {
            oriel_progress();
            OK(oriel_win_test(w.win, &may_write));
        }
        if (locks)
            OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, TARGET, 0, w.win));
        if (may_write)
            memset(w.bytes, 0, BYTES);
        fabric_release();
        if (locks || !may_write)
            OK(locks ? oriel_win_unlock(TARGET, w.win) : oriel_win_wait(w.win));
    }
    window_close(&w);
    free(expected), free(seen);
}

CASE(links, to_the_window_end_before_its_epoch, .min_ranks = 2)
{
    get_from_a_hasty_target(true, false);
    get_from_a_hasty_target(false, false);
    get_from_a_hasty_target(false, true);
}

enum { MUCH = 1 << 20 };

/* Rank 0's get comes early. Gives whether the target's post has sent the answer. */
static bool post_answers(const window_t *w, bool target_gets)
{
    unsigned char *seen = allocate(MUCH), *expected = new_pattern(MUCH, (uint64_t)!rank);
    const int other = !rank;
    const bool gets = rank == 0 || target_gets;
    OK(oriel_win_start(&other, 1, 0, w->win));
    if (rank == 0)
        get_bytes(w, seen, 0, MUCH);
    barrier(); /* on the same connection, so after the get */
    const long before = fabric_counts().messages;
    OK(oriel_win_post(&other, 1, 0, w->win));
    const bool answers = fabric_counts().messages > before;
    if (rank == TARGET && gets)
        OK(oriel_get(seen, MUCH, ORIEL_BYTE, 0, byte_at(w, 0, 0), MUCH, ORIEL_BYTE, w->win));
    OK(oriel_win_complete(w->win));
    OK(oriel_win_wait(w->win));
    if (gets)
        CHECK_BYTES(seen, expected, MUCH);
    free(seen), free(expected);
    return answers;
}

CASE(links, a_target_that_has_fetched_much_asks_before_it_answers, .min_ranks = 2)
{
    window_t w = window_open(MUCH, NULL);
    fill_pattern(w.bytes, MUCH, (uint64_t)rank);
    window_settle(&w);
    const bool target_gets[] = {true, true, false, false};
    for (size_t i = 0; i < COUNT(target_gets); i++) {
        check_note("epoch %zu", i);
        const bool answers = post_answers(&w, target_gets[i]);
        if (rank == TARGET)
            CHECK_EQ(answers, !i || !target_gets[i - 1]);
    }
    window_close(&w);
}
