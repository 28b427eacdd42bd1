/* SPDX-License-Identifier: BSD-3-Clause */
/* The accumulate calls: their results, their atomicity and their order. */
#include "support/reference.h"
#include "support/window.h"

#include <stdlib.h>
#include <string.h>

enum call { ACCUMULATE, RACCUMULATE, GET_ACCUMULATE, RGET_ACCUMULATE, FETCH_AND_OP, CALLS };
enum { ELEMENTS = 7, SLOT = ELEMENTS * LARGEST_EXTENT };
/* Each call on one element, which has short cuts, and then on several if it takes a count. */
enum { FORMS = CALLS + FETCH_AND_OP };

/* One call of one operation on one type. It has a slot of the window to itself. */
typedef struct {
    const reference_t *type;
    oriel_op_t op;
    enum call call;
    size_t count;
    oriel_request_t request;
    _Alignas(16) unsigned char before[SLOT], after[SLOT], origin[SLOT], result[SLOT], old[SLOT];
} trial_t;

static bool domain_takes(const window_t *w, const reference_t *type)
{
    return !window_has_ucp_atomics(w) || type->extent == 4 || type->extent == 8;
}

static void trial_prepare(trial_t *t, size_t number)
{
    t->call = number % FORMS % CALLS;
    t->count = number % FORMS < CALLS ? 1 : ELEMENTS;
    t->op = number / FORMS % REFERENCE_OPS;
    t->type = &references[number / FORMS / REFERENCE_OPS];
    reference_invent(t->type, t->before, ELEMENTS, 3 * number);
    reference_invent(t->type, t->origin, ELEMENTS, 3 * number + 1);
    reference_invent(t->type, t->result, ELEMENTS, 3 * number + 2);
    memcpy(t->after, t->before, SLOT);
    memcpy(t->old, t->result, SLOT);
}

static oriel_status_t trial_call(trial_t *t, ptrdiff_t at, oriel_win_t win)
{
    oriel_type_t type = t->type->type;
    const size_t n = t->count;
    const void *origin = t->op == ORIEL_NO_OP && t->call >= GET_ACCUMULATE ? NULL : t->origin;
    switch (t->call) {
    case ACCUMULATE:
        return oriel_accumulate(origin, n, type, right, at, n, type, t->op, win);
    case RACCUMULATE:
        return oriel_raccumulate(origin, n, type, right, at, n, type, t->op, win, &t->request);
    case GET_ACCUMULATE:
        return oriel_get_accumulate(origin, n, type, t->result, n, type, right, at, n, type, t->op,
                                    win);
    case RGET_ACCUMULATE:
        return oriel_rget_accumulate(origin, n, type, t->result, n, type, right, at, n, type, t->op,
                                     win, &t->request);
    default:
        return oriel_fetch_and_op(origin, t->result, type, right, at, t->op, win);
    }
}

static void trial_note(const trial_t *t)
{
    check_note("%zu of %s, operation %d, call %d", t->count, t->type->name, t->op, t->call);
}

static void trial_start(trial_t *t, ptrdiff_t at, const window_t *w)
{
    const bool fetches = t->call >= GET_ACCUMULATE;
    trial_note(t);
    const oriel_status_t status = trial_call(t, at, w->win);
    const bool fits = reference_allows(t->type, t->op) && (fetches || t->op != ORIEL_NO_OP);
    if (!domain_takes(w, t->type)) {
        CHECK(status == ORIEL_ERR_TYPE || (!fits && status == ORIEL_ERR_OP));
    } else if (!fits) {
        REFUSED(status, ORIEL_ERR_OP, "ORIEL_");
    } else {
        OK(status);
        reference_combine(t->type, t->after, t->origin, t->count, t->op);
        reference_combine(t->type, t->old, t->before, fetches ? t->count : 0, ORIEL_REPLACE);
    }
}

CASE(accumulate, every_operation_on_every_type_by_every_call, .each_flavor = true)
{
    const size_t count = (size_t)REFERENCE_TYPES * REFERENCE_OPS * FORMS;
    trial_t *trials = allocate(count * sizeof *trials);
    window_t w = window_open_locked(count * SLOT, NULL);
    for (size_t i = 0; i < count; i++) {
        trial_prepare(&trials[i], i);
        memcpy(w.bytes + i * SLOT, trials[i].before, SLOT);
    }
    window_settle(&w);
    for (size_t i = 0; i < count; i++)
        trial_start(&trials[i], byte_at(&w, right, i * SLOT), &w);
    for (trial_t *t = trials; t < trials + count; t++) {
        trial_note(t);
        OK(oriel_request_wait(&t->request));
        CHECK(t->call != RGET_ACCUMULATE || reference_equal(t->type, t->result, t->old, ELEMENTS));
    }
    OK(oriel_win_flush(right, w.win));
    window_settle(&w);
    for (trial_t *t = trials; t < trials + count; t++) {
        trial_note(t);
        CHECK(reference_equal(t->type, w.bytes + (t - trials) * SLOT, t->after, ELEMENTS));
        CHECK(reference_equal(t->type, t->result, t->old, ELEMENTS));
    }
    window_close_locked(&w);
    free(trials);
}

CASE(accumulate, compare_and_swap_on_every_type, .each_flavor = true)
{
    window_t w = window_open_locked(LARGEST_EXTENT, NULL);
    for (const reference_t *t = references; t < references + REFERENCE_TYPES; t++) {
        _Alignas(16) unsigned char zero[LARGEST_EXTENT] = {0};
        _Alignas(16) unsigned char top[LARGEST_EXTENT] = {0};
        _Alignas(16) unsigned char old[LARGEST_EXTENT] = {0};
        const ptrdiff_t at = byte_at(&w, right, 0);
        check_note("%s", t->name);
        if (!(reference_allows(t, ORIEL_BAND) || t->type == ORIEL_BOOL) || !domain_takes(&w, t)) {
            REFUSED(oriel_compare_and_swap(top, zero, old, t->type, right, at, w.win),
                    ORIEL_ERR_TYPE, t->name);
            continue;
        }
        top[t->extent - 1] = 1;
        /* Origin, compare and the old value: a hit, a miss by the last byte, and a hit. */
        const unsigned char *steps[3][3] = {{top, zero, zero}, {zero, zero, top}, {zero, top, top}};
        for (size_t i = 0; i < COUNT(steps); i++) {
            memset(old, 0xee, t->extent);
            OK(oriel_compare_and_swap(steps[i][0], steps[i][1], old, t->type, right, at, w.win));
            OK(oriel_win_flush(right, w.win));
            CHECK_BYTES(old, steps[i][2], sizeof old);
        }
    }
    window_settle(&w);
    CHECK_BYTES(w.bytes, (char[LARGEST_EXTENT]){0}, w.size);
    window_close_locked(&w);
}

CASE(accumulate, a_short_word_wraps_alone_and_may_end_the_window, .each_flavor = true)
{
    static const uint32_t most = UINT32_MAX, two = 2, expected[] = {1, 0, 1};
    window_t w = window_open_locked(sizeof expected, NULL);
    for (size_t offset = 0; offset < sizeof expected; offset += 2 * sizeof most) {
        const ptrdiff_t at = byte_at(&w, right, offset);
        uint32_t old[] = {7, 7};
        OK(oriel_accumulate(&most, 1, ORIEL_UINT32, right, at, 1, ORIEL_UINT32, ORIEL_SUM, w.win));
        OK(oriel_fetch_and_op(&two, old, ORIEL_UINT32, right, at, ORIEL_SUM, w.win));
        OK(oriel_win_flush(right, w.win));
        CHECK_BYTES(old, ((uint32_t[]){most, 7}), sizeof old);
    }
    const oriel_status_t status =
        oriel_accumulate(&two, 1, ORIEL_UINT32, right, byte_at(&w, right, w.size), 1, ORIEL_UINT32,
                         ORIEL_SUM, w.win);
    REFUSED(completed(status, &w), ORIEL_ERR_RANGE, NULL);
    window_settle(&w);
    CHECK_BYTES(w.bytes, expected, sizeof expected);
    window_close_locked(&w);
}

/* Each element of a long array costs UCP atomics an operation, so they get a shorter one. */
static size_t long_array(const window_t *w)
{
    return window_has_ucp_atomics(w) ? 100 : w->size / 8;
}

static void increment_by_swap(const window_t *w, int target, size_t index)
{
    for (int64_t guess = -1, old = 0; guess != old;) {
        guess = old;
        const int64_t next = guess + 1;
        OK(oriel_compare_and_swap(&next, &guess, &old, ORIEL_INT64, target,
                                  word_at(w, target, index), w->win));
        OK(oriel_win_flush(target, w->win));
    }
}

CASE(accumulate, all_calls_are_atomic_against_one_another, .each_flavor = true)
{
    enum { WORDS = 20000, ROUNDS = 20 };
    window_t w = window_open_locked(WORDS * sizeof(int64_t), NULL);
    const size_t words = long_array(&w);
    const size_t hot = words / 2;
    int64_t *ones = allocate(w.size);
    for (size_t i = 0; i < words; i++)
        ones[i] = 1;
    for (int round = 0; round < ROUNDS; round++) {
        OK(oriel_accumulate(ones, words, ORIEL_INT64, 0, word_at(&w, 0, 0), words, ORIEL_INT64,
                            ORIEL_SUM, w.win));
        fetch_word(&w, 1, 0, hot, ORIEL_SUM);
        fetch_word(&w, 1, 0, hot, ORIEL_PROD);
        increment_by_swap(&w, 0, hot);
    }
    window_settle(&w);
    for (size_t i = 0; rank == 0 && i < words; i++)
        CHECK_EQ(w.words[i], (i == hot ? 3 : 1) * ROUNDS * ranks);
    window_close_locked(&w);
    free(ones);
}

/* Two words that lie under one lock, and two that lie under two. */
CASE(accumulate, short_arrays_are_atomic_against_single_words, .each_flavor = true)
{
    enum { EDGE = 8192 };
    window_t w = window_open_locked((EDGE + 2) * sizeof(int64_t), NULL);
    const int64_t ones[] = {1, 1}, rounds = window_has_ucp_atomics(&w) ? 20 : 20000;
    for (int round = 0; round < rounds; round++)
        for (size_t i = 0; i < 3; i++) {
            const size_t count = i < 2 ? 2 : 1, first = i ? EDGE : EDGE - 1;
            OK(oriel_accumulate(ones, count, ORIEL_INT64, 0, word_at(&w, 0, first), count,
                                ORIEL_INT64, ORIEL_SUM, w.win));
        }
    OK(oriel_win_flush(0, w.win));
    window_settle(&w);
    for (size_t i = EDGE - 1; rank == 0 && i <= EDGE + 1; i++)
        CHECK_EQ(w.words[i], (i == EDGE ? 3 : 1) * rounds * ranks);
    window_close_locked(&w);
}

/* The halves of each word stay equal. A fetch takes no lock, so it meets the kernels at work. */
CASE(accumulate, a_polled_word_is_whole_and_never_goes_back, .each_flavor = true, .min_ranks = 2)
{
    enum { WORDS = 37, ROUNDS = 3000 };
    const int64_t step = 0x100000001;
    window_t w = window_open_locked(sizeof(int64_t[WORDS]), NULL);
    const int rounds = window_has_ucp_atomics(&w) ? 10 : ROUNDS;
    for (int round = 1; rank == 0 && round <= rounds; round++) {
        int64_t operands[WORDS];
        for (size_t i = 0; i < WORDS; i++)
            operands[i] = round % 2 ? step : round * step;
        OK(oriel_accumulate(operands, WORDS, ORIEL_INT64, 1, word_at(&w, 1, 0), WORDS, ORIEL_INT64,
                            round % 2 ? ORIEL_SUM : ORIEL_REPLACE, w.win));
        OK(oriel_win_flush(1, w.win));
    }
    for (int64_t seen[WORDS] = {0}, i = 0; rank == 1 && seen[0] < rounds * step;
         i = (i + 1) % WORDS) {
        const int64_t now = fetch_word(&w, 0, 1, (size_t)i, ORIEL_NO_OP);
        CHECK(now % step == 0 && now >= seen[i]);
        seen[i] = now;
    }
    window_close_locked(&w);
}

CASE(accumulate, a_counter_gives_each_ticket_once, .each_flavor = true)
{
    enum { TICKETS = 500 };
    const int64_t one = 1;
    int64_t mine[TICKETS];
    int64_t all[ranks * TICKETS];
    bool *given = allocate(COUNT(all));
    window_t w = window_open_locked(8, NULL);
    for (int i = 0; i < TICKETS; i++)
        OK(oriel_fetch_and_op(&one, &mine[i], ORIEL_INT64, 0, word_at(&w, 0, 0), ORIEL_SUM, w.win));
    window_close_locked(&w);
    OK(oriel_team_allgather(mine, all, sizeof mine, world));
    for (size_t i = 0; i < COUNT(all); i++) {
        CHECK((size_t)all[i] < COUNT(all) && !given[all[i]]);
        CHECK(i % TICKETS == 0 || all[i] > all[i - 1]);
        given[all[i]] = true;
    }
    free(given);
}

/* At an odd offset, some elements lie across pages, lock stripes and the pieces of a message. */
CASE(accumulate, wide_unaligned_elements_are_never_mixed, .each_flavor = true)
{
    enum { PAIRS = 9000, OFFSET = 5, ROUNDS = 10 };
    window_t w = window_open_locked(OFFSET + PAIRS * 16, INFO({"oriel_atomics", "cpu"}));
    int64_t(*mine)[2] = allocate(PAIRS * sizeof *mine);
    int64_t(*old)[2] = allocate(PAIRS * sizeof *old);
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < PAIRS; i++)
            mine[i][0] = mine[i][1] = 0x0101010101010101 * (1 + rank * ROUNDS + round);
        OK(oriel_get_accumulate(mine, PAIRS, ORIEL_INT128, old, PAIRS, ORIEL_INT128, 0,
                                byte_at(&w, 0, OFFSET), PAIRS, ORIEL_INT128, ORIEL_REPLACE, w.win));
        OK(oriel_win_flush(0, w.win));
        for (size_t i = 0; i < PAIRS; i++)
            CHECK_EQ(old[i][0], old[i][1]);
    }
    window_close_locked(&w);
    free(mine);
    free(old);
}

CASE(accumulate, small_and_large_keep_their_order_without_a_flush, .each_flavor = true)
{
    enum { WORDS = 50000 };
    const int64_t two = 2;
    const int64_t three = 3;
    window_t w = window_open_locked(WORDS * sizeof(int64_t), NULL);
    const size_t words = long_array(&w);
    const size_t last = words - 1;
    const ptrdiff_t start = word_at(&w, right, 0);
    int64_t *written = allocate(w.size);
    int64_t *read = allocate(w.size);
    for (int64_t round = 1; round <= 5; round++) {
        int64_t seen = 0;
        written[last] = round;
        OK(oriel_accumulate(written, words, ORIEL_INT64, right, start, words, ORIEL_INT64,
                            ORIEL_REPLACE, w.win));
        accumulate_word(&w, &three, right, last, ORIEL_PROD);
        accumulate_word(&w, &two, right, last, ORIEL_SUM);
        OK(oriel_get_accumulate(NULL, 0, ORIEL_INT64, read, words, ORIEL_INT64, right, start, words,
                                ORIEL_INT64, ORIEL_NO_OP, w.win));
        accumulate_word(&w, &two, right, last, ORIEL_REPLACE);
        seen = fetch_word(&w, 0, right, last, ORIEL_NO_OP);
        CHECK_EQ(read[last], 3 * round + 2);
        CHECK_EQ(seen, 2);
    }
    window_close_locked(&w);
    free(written);
    free(read);
}
