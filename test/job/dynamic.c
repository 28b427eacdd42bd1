/* SPDX-License-Identifier: BSD-3-Clause */
/* Dynamic windows. */
#include "support/board.h"
#include "support/window.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* A locked window with nothing attached, whose displacements count from each rank's `memory`. */
static window_t open_empty(void *memory)
{
    window_t w = {.bytes = memory, .starts = allocate(ranks * sizeof *w.starts)};
    OK(oriel_win_create_dynamic(NULL, world, &w.win));
    OK(oriel_team_allgather(&memory, w.starts, sizeof memory, world));
    OK(oriel_win_lock_all(0, w.win));
    return w;
}

static void check_out_of_reach(const window_t *w, size_t index, size_t words)
{
    int64_t data[4] = {-1, -1, -1, -1};
    const ptrdiff_t at = word_at(w, right, index);
    oriel_request_t request = NULL;
    check_note("%zu words at %zu", words, index);
    REFUSED(
        completed(oriel_put(data, words, ORIEL_INT64, right, at, words, ORIEL_INT64, w->win), w),
        ORIEL_ERR_RANGE, "attach");
    REFUSED(completed(oriel_accumulate(data, words, ORIEL_INT64, right, at, words, ORIEL_INT64,
                                       ORIEL_SUM, w->win),
                      w),
            ORIEL_ERR_RANGE, "attach");
    const oriel_status_t status =
        oriel_rget(data, words, ORIEL_INT64, right, at, words, ORIEL_INT64, w->win, &request);
    REFUSED(status == ORIEL_OK ? oriel_request_wait(&request) : status, ORIEL_ERR_RANGE, "attach");
    (void)oriel_win_flush(right, w->win); /* It may report the same error again. */
    OK(oriel_win_flush(right, w->win));
    CHECK_BYTES(data, ((int64_t[]){-1, -1, -1, -1}), sizeof data);
}

CASE(dynamic, memory_that_is_not_attached_is_an_error_at_the_origin)
{
    int64_t memory[8] = {0};
    window_t w = open_empty(memory);
    check_out_of_reach(&w, 2, 1);
    barrier();
    OK(oriel_win_attach(w.win, &memory[2], 16));
    barrier();
    for (int64_t round = 1; round <= 2; round++) { /* The second time, the region's key is known. */
        check_out_of_reach(&w, 1, 2);
        check_out_of_reach(&w, 3, 2);
        check_out_of_reach(&w, 4, 1);
        write_word(&w, round, right, 3);
    }
    window_settle(&w);
    OK(oriel_win_detach(w.win, &memory[2]));
    barrier();
    check_out_of_reach(&w, 3, 1);
    window_close_locked(&w);
    CHECK_BYTES(memory, ((int64_t[8]){[3] = 2}), sizeof memory);
}

/* The reply to the get brings the put's refusal with it, so the flush has nothing to wait for. */
CASE(dynamic, a_flush_reports_a_bad_access_that_is_over)
{
    int64_t memory[2] = {0}, word = 1;
    oriel_request_t request = NULL;
    window_t w = open_empty(memory);
    OK(oriel_win_attach(w.win, memory, sizeof *memory));
    barrier();
    const oriel_status_t early =
        oriel_put(&word, 1, ORIEL_INT64, right, word_at(&w, right, 1), 1, ORIEL_INT64, w.win);
    OK(oriel_rget(&word, 1, ORIEL_INT64, right, word_at(&w, right, 0), 1, ORIEL_INT64, w.win,
                  &request));
    OK(oriel_request_wait(&request));
    REFUSED(completed(early, &w), ORIEL_ERR_RANGE, "attach");
    window_close_locked(&w);
    CHECK_EQ(memory[1], 0);
}

/* The first get leaves at once. The second waits in a batch, which the bad put then joins. */
CASE(dynamic, a_bad_put_is_not_blamed_on_a_request_in_its_batch)
{
    int64_t memory[2] = {5}, words[2];
    oriel_request_t requests[2];
    window_t w = open_empty(memory);
    OK(oriel_win_attach(w.win, memory, sizeof *memory));
    barrier();
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 2; i++)
            OK(oriel_rget(&words[i], 1, ORIEL_INT64, right, word_at(&w, right, 0), 1, ORIEL_INT64,
                          w.win, &requests[i]));
        const oriel_status_t early =
            oriel_put(memory, 1, ORIEL_INT64, right, word_at(&w, right, 1), 1, ORIEL_INT64, w.win);
        oriel_progress();
        pause_ms(2);
        for (int i = 0; i < 2; i++) {
            OK(oriel_request_wait(&requests[i]));
            CHECK_EQ(words[i], 5);
        }
        REFUSED(completed(early, &w), ORIEL_ERR_RANGE, "attach");
    }
    window_close_locked(&w);
}

static oriel_status_t put_one(const window_t *w, size_t word)
{
    static const int64_t one = 1;
    return oriel_put(&one, 1, ORIEL_INT64, right, word_at(w, right, word), 1, ORIEL_INT64, w->win);
}

static void let_answers_come(void)
{
    for (int i = 0; i < 3; i++) {
        oriel_progress();
        pause_ms(2);
    }
}

/*
 * A local flush leaves a batch of puts open, which a bad put then joins. In odd rounds, that flush
 * has an earlier bad put to report.
 */
CASE(dynamic, a_bad_put_is_not_reported_by_an_earlier_local_flush)
{
    int64_t memory[2] = {0};
    oriel_request_t request;
    window_t w = open_empty(memory);
    OK(oriel_win_attach(w.win, memory, sizeof *memory));
    barrier();
    for (int round = 0; round < 20; round++) {
        const oriel_status_t first = round % 2 ? put_one(&w, 1) : ORIEL_OK;
        CHECK(first == ORIEL_OK || first == ORIEL_ERR_RANGE);
        let_answers_come();
        for (int i = 0; i < 2; i++)
            OK(put_one(&w, 0));
        OK(oriel_win_rflush_local(right, w.win, &request));
        const oriel_status_t early = put_one(&w, 1);
        let_answers_come();
        const oriel_status_t local = oriel_request_wait(&request);
        CHECK(local == ORIEL_OK || (round % 2 && local == ORIEL_ERR_RANGE));
        REFUSED(completed(early, &w), ORIEL_ERR_RANGE, "attach");
    }
    window_close_locked(&w);
    CHECK_EQ(memory[0], 1);
}

CASE(dynamic, the_end_of_every_epoch_reports_a_bad_access)
{
    int64_t memory = 0;
    const int64_t one = 1;
    window_t w = open_empty(&memory);
    for (int epoch = 0; epoch < 4; epoch++) {
        check_note("epoch %d", epoch);
        OK(epoch == 1   ? oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, right, 0, w.win)
           : epoch == 2 ? oriel_win_fence(0, w.win)
           : epoch == 3 ? oriel_win_post(&left, 1, 0, w.win)
                        : ORIEL_OK);
        OK(epoch == 3 ? oriel_win_start(&right, 1, 0, w.win) : ORIEL_OK);
        const oriel_status_t early =
            oriel_put(&one, 1, ORIEL_INT64, right, word_at(&w, right, 0), 1, ORIEL_INT64, w.win);
        const oriel_status_t late = epoch == 0   ? oriel_win_unlock_all(w.win)
                                    : epoch == 1 ? oriel_win_unlock(right, w.win)
                                    : epoch == 2 ? oriel_win_fence(ORIEL_MODE_NOSUCCEED, w.win)
                                                 : oriel_win_complete(w.win);
        REFUSED(early == ORIEL_OK ? late : early, ORIEL_ERR_RANGE, "attach");
        OK(epoch == 3 ? oriel_win_wait(w.win) : ORIEL_OK);
        barrier();
    }
    window_close(&w);
    CHECK_EQ(memory, 0);
}

CASE(dynamic, attach_and_detach_refuse_what_is_wrong)
{
    int64_t memory[8] = {0};
    window_t w = open_empty(memory);
    OK(oriel_win_attach(w.win, &memory[2], 32));
    REFUSED(oriel_win_attach(w.win, &memory[2], 32), ORIEL_ERR_ATTACH, "overlap");
    REFUSED(oriel_win_attach(w.win, &memory[0], 17), ORIEL_ERR_ATTACH, "overlap");
    REFUSED(oriel_win_attach(w.win, &memory[5], 16), ORIEL_ERR_ATTACH, "overlap");
    REFUSED(oriel_win_attach(w.win, &memory[0], 64), ORIEL_ERR_ATTACH, "overlap");
    REFUSED(oriel_win_detach(w.win, &memory[3]), ORIEL_ERR_ATTACH, "region");
    CHECK(oriel_win_attach(w.win, &memory[6], SIZE_MAX) != ORIEL_OK);
    OK(oriel_win_attach(w.win, &memory[7], 0));
    OK(oriel_win_detach(w.win, &memory[7]));
    barrier();
    write_word(&w, 9, right, 5);
    window_settle(&w);
    OK(oriel_win_detach(w.win, &memory[2]));
    REFUSED(oriel_win_detach(w.win, &memory[2]), ORIEL_ERR_ATTACH, "region");
    window_close_locked(&w);
    CHECK_EQ(memory[5], 9);
}

/* Rank 0 attaches `most` regions of one word each, and the others a thousand. */
static void use_many_regions(size_t most)
{
    enum { VISITS = 50 };
    const size_t regions = rank == 0 ? most : 1000;
    const size_t step = (right == 0 ? most : 1000) / VISITS;
    int64_t *memory = allocate(regions * 16);
    window_t w = open_empty(memory);
    for (size_t i = 0; i < regions; i++) /* 7919 is prime: every region once, out of order */
        OK(oriel_win_attach(w.win, &memory[i * 7919 % regions * 2], 8));
    barrier();
    for (size_t i = 0; i < VISITS; i++)
        write_word(&w, 1, right, i * step * 2);
    window_settle(&w);
    for (size_t i = 1; i < regions; i += 2)
        OK(oriel_win_detach(w.win, &memory[i * 2]));
    barrier();
    for (size_t i = 0; i < VISITS; i++)
        CHECK_EQ(fetch_word(&w, 1, right, i * step * 2, ORIEL_SUM), 1);
    check_out_of_reach(&w, 2, 1);
    window_settle(&w);
    for (size_t i = 0; i < regions; i += 2) {
        CHECK_EQ(memory[i * 2], i % (regions / VISITS) ? 0 : 2);
        OK(oriel_win_detach(w.win, &memory[i * 2]));
    }
    window_close_locked(&w);
    free(memory);
}

CASE(dynamic, regions_share_pages)
{
    use_many_regions(1000);
}

CASE(growth, regions_have_no_limit)
{
    use_many_regions(100000);
}

CASE(dynamic, new_memory_at_an_old_address_is_the_one_reached)
{
    enum { SIZE = 1 << 16, WORDS = SIZE / 8, FLAGS = MAP_PRIVATE | MAP_ANONYMOUS };
    static int64_t data[WORDS];
    int64_t *memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, FLAGS, -1, 0);
    CHECK(memory != MAP_FAILED);
    window_t w = open_empty(memory);
    const ptrdiff_t at = word_at(&w, right, 0);
    for (int64_t round = 1; round <= 10; round++) {
        memory[1] = -round;
        OK(oriel_win_attach(w.win, memory, SIZE));
        window_settle(&w);
        CHECK_EQ(read_word(&w, right, 1), -round);
        data[WORDS - 1] = round;
        OK(oriel_put(data, SIZE, ORIEL_BYTE, right, at, SIZE, ORIEL_BYTE, w.win));
        OK(oriel_win_flush(right, w.win));
        window_settle(&w);
        CHECK_EQ(memory[WORDS - 1], round);
        OK(oriel_win_detach(w.win, memory));
        CHECK(mmap(memory, SIZE, PROT_READ | PROT_WRITE, FLAGS | MAP_FIXED, -1, 0) == memory);
    }
    window_close_locked(&w);
    CHECK(munmap(memory, SIZE) == 0);
}

/* Such an origin is wrong, but the memory is the target's again once detach has returned. */
CASE(dynamic, detach_stops_an_origin_that_goes_on_writing, .min_ranks = 2)
{
    enum { WORDS = 512 };
    static const int64_t data[WORDS] = {1};
    int64_t memory[WORDS] = {0};
    window_t w = open_empty(memory);
    OK(oriel_win_attach(w.win, memory, sizeof memory));
    board_reset();
    oriel_status_t status = ORIEL_OK;
    for (int puts = 0; rank == 0 && status == ORIEL_OK; board_announce(++puts))
        status = completed(oriel_put(data, WORDS, ORIEL_INT64, right, word_at(&w, right, 0), WORDS,
                                     ORIEL_INT64, w.win),
                           &w);
    CHECK_EQ(status, rank == 0 ? ORIEL_ERR_RANGE : ORIEL_OK);
    while (rank == 1 && board_step(0) < 5)
        oriel_progress();
    OK(oriel_win_detach(w.win, memory));
    memory[0] = 0;
    window_close_locked(&w);
    CHECK_EQ(memory[0], 0);
}

CASE(dynamic, one_layout_reaches_several_regions)
{
    int64_t memory[9] = {0};
    const int64_t sent[4] = {1, 2, 3, 4};
    oriel_type_t pairs;
    window_t w = open_empty(memory);
    OK(oriel_type_vector(2, 2, 40, ORIEL_INT64, &pairs));
    OK(oriel_win_attach(w.win, &memory[1], 16));
    OK(oriel_win_attach(w.win, &memory[6], 16));
    for (int target = rank, turn = 0; turn < 2; turn++, target = right) {
        const ptrdiff_t at = word_at(&w, target, 1);
        int64_t fetched[4] = {0};
        memset(memory, 0, sizeof memory);
        window_settle(&w);
        OK(oriel_put(sent, 4, ORIEL_INT64, target, at, 1, pairs, w.win));
        OK(oriel_win_flush(target, w.win));
        OK(oriel_get(fetched, 4, ORIEL_INT64, target, at, 1, pairs, w.win));
        OK(oriel_win_flush(target, w.win));
        window_settle(&w);
        CHECK_BYTES(fetched, sent, sizeof sent);
        CHECK_BYTES(memory, ((int64_t[9]){0, 1, 2, 0, 0, 0, 3, 4}), sizeof memory);
    }
    window_close_locked(&w);
    OK(oriel_type_free(&pairs));
}

/* Its blocks land as one, so a gap must not shift the others, or the next get. */
CASE(dynamic, an_irregular_get_with_a_block_in_a_gap_misplaces_nothing, .min_ranks = 2)
{
    static const size_t lengths[] = {1, 2, 1, 2, 1};
    static const ptrdiff_t starts[] = {0, 16, 40, 56, 80};
    int64_t memory[11] = {1, 0, 2, 3, 0, 4, 0, 5, 6, 0, 7}, fetched[8] = {0};
    oriel_type_t type;
    window_t w = open_empty(memory);
    OK(oriel_type_indexed(COUNT(lengths), lengths, starts, ORIEL_INT64, &type));
    OK(oriel_win_attach(w.win, memory, 32));
    OK(oriel_win_attach(w.win, &memory[7], 32));
    barrier();
    oriel_status_t status =
        oriel_get(fetched, 7, ORIEL_INT64, right, word_at(&w, right, 0), 1, type, w.win);
    get_word(&w, &fetched[7], right, 10);
    REFUSED(completed(status, &w), ORIEL_ERR_RANGE, "attach");
    CHECK_BYTES(fetched, ((int64_t[]){1, 2, 3, 0, 5, 6, 7, 7}), sizeof fetched);
    int64_t spread[11] = {[5] = -1};
    status = oriel_get(spread, 1, type, right, word_at(&w, right, 0), 1, type, w.win);
    REFUSED(completed(status, &w), ORIEL_ERR_RANGE, "attach");
    CHECK_BYTES(spread, ((int64_t[]){1, 0, 2, 3, 0, -1, 0, 5, 6, 0, 7}), sizeof spread);
    if (!window_has_ucp_atomics(&w)) {
        static const int64_t tens[] = {10, 20, 30, 40, 50, 60, 70};
        int64_t old[11] = {[5] = -1};
        status = oriel_get_accumulate(tens, 7, ORIEL_INT64, old, 1, type, right,
                                      word_at(&w, right, 0), 1, type, ORIEL_SUM, w.win);
        REFUSED(completed(status, &w), ORIEL_ERR_RANGE, "attach");
        window_settle(&w);
        CHECK_BYTES(old, spread, sizeof old);
        CHECK_BYTES(memory, ((int64_t[]){11, 0, 22, 33, 0, 4, 0, 55, 66, 0, 77}), sizeof memory);
    }
    barrier();
    window_close_locked(&w);
    OK(oriel_type_free(&type));
}

/* One record is refused whole, or block by block, but lands in other blocks than its own. */
CASE(dynamic, a_get_between_unlike_layouts_misplaces_nothing_after_a_gap, .min_ranks = 2)
{
    enum { BLOCKS = 60, WORDS = 3 * BLOCKS, GAP = 20 };
    static int64_t memory[6 * BLOCKS];
    window_t w = open_empty(memory);
    for (size_t i = 0; i < COUNT(memory); i++)
        memory[i] = (int64_t)i;
    OK(oriel_win_attach(w.win, memory, sizeof(int64_t[5 * GAP])));
    OK(oriel_win_attach(w.win, &memory[5 * GAP + 5], sizeof memory - sizeof(int64_t[5 * GAP + 5])));
    barrier();
    for (int lists = 0; lists < 4; lists++) {
        size_t lengths[WORDS];
        ptrdiff_t starts[2][WORDS];
        oriel_type_t types[2];
        for (size_t side = 0; side < 2; side++) { /* 3 words in every 5 there, and 2 here */
            const size_t length = 3 - side;
            for (size_t i = 0; i < WORDS / length; i++) {
                lengths[i] = length;
                starts[side][i] = (ptrdiff_t)(8 * (5 * i + (lists >> side & i % 3 & 1)));
            }
            OK(oriel_type_indexed(WORDS / length, lengths, starts[side], ORIEL_INT64,
                                  &types[side]));
        }
        int64_t fetched[3 * WORDS], last = 0;
        memset(fetched, -1, sizeof fetched);
        const oriel_status_t status =
            oriel_get(fetched, 1, types[1], right, word_at(&w, right, 0), 1, types[0], w.win);
        get_word(&w, &last, right, 7);
        REFUSED(completed(status, &w), ORIEL_ERR_RANGE, "attach");
        CHECK_EQ(last, 7);
        for (size_t i = 0; i < WORDS; i++) {
            const int64_t landed = fetched[(size_t)starts[1][i / 2] / 8 + i % 2];
            const bool is_refused = i / 3 == GAP, must_come = lists & 1 && !is_refused;
            const int64_t word = starts[0][i / 3] / 8 + (int64_t)i % 3;
            check_note("lists %d, word %zu", lists, i);
            CHECK(landed == word ? !is_refused : landed == -1 && !must_come);
        }
        OK(oriel_type_free(&types[0]));
        OK(oriel_type_free(&types[1]));
    }
    barrier();
    window_close_locked(&w);
}

CASE(dynamic, a_large_block_spans_two_regions_but_not_a_gap)
{
    enum { HALF = 200000, SIZE = 2 * HALF };
    unsigned char *memory = allocate(SIZE), *fetched = allocate(SIZE);
    unsigned char *sent = allocate(SIZE), *expected = allocate(SIZE);
    window_t w = open_empty(memory);
    const ptrdiff_t at = byte_at(&w, right, 0);
    OK(oriel_win_attach(w.win, memory, HALF));
    OK(oriel_win_attach(w.win, memory + HALF, HALF));
    for (int round = 1; round <= 3; round++) { /* Later ones may go by reference. */
        fill_pattern(sent, SIZE, round + rank);
        fill_pattern(expected, SIZE, round + left);
        window_settle(&w);
        OK(completed(oriel_put(sent, SIZE, ORIEL_BYTE, right, at, SIZE, ORIEL_BYTE, w.win), &w));
        OK(completed(oriel_get(fetched, SIZE, ORIEL_BYTE, right, at, SIZE, ORIEL_BYTE, w.win), &w));
        window_settle(&w);
        CHECK_BYTES(fetched, sent, SIZE);
        CHECK_BYTES(memory, expected, SIZE);
    }
    OK(oriel_win_detach(w.win, memory + HALF));
    barrier();
    REFUSED(
        completed(oriel_put(sent, HALF, ORIEL_BYTE, right, at + HALF, HALF, ORIEL_BYTE, w.win), &w),
        ORIEL_ERR_RANGE, "attach");
    window_close_locked(&w);
    CHECK_BYTES(memory, expected, SIZE);
    free(memory), free(fetched), free(sent), free(expected);
}

CASE(dynamic, the_memory_of_another_window_can_be_attached)
{
    window_t under = window_open(64, NULL);
    window_t w = open_empty(under.bytes);
    OK(oriel_win_attach(w.win, under.bytes, under.size));
    barrier();
    write_word(&w, 1, right, 7);
    CHECK_EQ(fetch_word(&w, 2, right, 7, ORIEL_SUM), 1);
    window_close_locked(&w);
    CHECK_EQ(under.words[7], 3);
    window_close(&under);
}
