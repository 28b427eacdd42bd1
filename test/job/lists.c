/* SPDX-License-Identifier: BSD-3-Clause */
/* The loops that copy and update lists of small blocks. */
#include "support/reference.h"
#include "support/window.h"

#include <stdlib.h>
#include <string.h>

/* Blocks of `least` to `most` elements, each after a gap. Gives how many elements they span. */
static size_t make_list(oriel_type_t element, size_t size, size_t least, size_t most, bool *taken,
                        oriel_type_t *type)
{
    enum { BLOCKS = 300 };
    size_t lengths[BLOCKS], at = 0;
    ptrdiff_t starts[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++) {
        at += 1 + i * i % 3;
        starts[i] = (ptrdiff_t)(at * size);
        lengths[i] = least + i * 5 % (most - least + 1);
        memset(taken + at, true, lengths[i]);
        at += lengths[i];
    }
    OK(oriel_type_indexed(BLOCKS, lengths, starts, element, type));
    return at;
}

/* Each size of block has its own loop. The data goes out packed, and comes back by the list. */
CASE(layouts, lists_of_any_block_size_leave_their_gaps_alone, .each_flavor = true)
{
    enum { ROOM = 1 << 20 };
    const struct {
        oriel_type_t element;
        size_t size, least, most;
    } lists[] = {{ORIEL_BYTE, 1, 1, 1},    {ORIEL_BYTE, 1, 3, 3},    {ORIEL_BYTE, 1, 1, 7},
                 {ORIEL_INT16, 2, 2, 2},   {ORIEL_INT32, 4, 1, 3},   {ORIEL_DOUBLE, 8, 2, 2},
                 {ORIEL_DOUBLE, 8, 1, 34}, {ORIEL_INT128, 16, 1, 2}, {ORIEL_DOUBLE, 8, 20, 521}};
    window_t w = window_open_locked(ROOM, NULL);
    unsigned char *sent = new_pattern(ROOM, 1);
    for (size_t i = 0; i < COUNT(lists); i++) {
        static unsigned char expected[ROOM], fetched[ROOM];
        static bool taken[ROOM];
        memset(taken, false, sizeof taken);
        oriel_type_t type;
        const size_t size = lists[i].size;
        const size_t span =
            make_list(lists[i].element, size, lists[i].least, lists[i].most, taken, &type) * size;
        size_t bytes = 0;
        CHECK(span <= ROOM);
        for (size_t at = 0; at < ROOM; at++)
            expected[at] = taken[at / size] ? sent[bytes++] : 0xEE;
        memset(w.bytes, 0xEE, ROOM);
        memset(fetched, 0xEE, ROOM);
        window_settle(&w);
        check_note("list %zu", i);
        const ptrdiff_t at = byte_at(&w, right, 0);
        OK(oriel_put(sent, bytes / size, lists[i].element, right, at, 1, type, w.win));
        OK(oriel_win_flush(right, w.win));
        OK(oriel_get(fetched, 1, type, right, at, 1, type, w.win));
        OK(oriel_type_free(&type));
        OK(oriel_win_flush(right, w.win));
        window_settle(&w);
        CHECK_BYTES(w.bytes, expected, ROOM);
        CHECK_BYTES(fetched, expected, ROOM);
    }
    free(sent);
    window_close_locked(&w);
}

enum { LIST_ROOM = 1 << 14 };

/* The list ends in the first stripe, or lies in two if it is `far`. */
static void try_list(const window_t *w, const reference_t *element, const size_t lengths[2],
                     oriel_op_t op, bool far)
{
    static char before[LIST_ROOM * 8], expected[sizeof before], sent[sizeof before],
        fetched[sizeof before], old[sizeof before];
    bool taken[LIST_ROOM] = {0};
    oriel_type_t type;
    const size_t size = element->extent, start = far ? 65536 - 400 * size : 0;
    const size_t span = make_list(element->type, size, lengths[0], lengths[1], taken, &type);
    CHECK(start + span * size <= sizeof before);
    reference_invent(element, before, sizeof before / size, 1);
    reference_invent(element, sent, span, 2);
    memcpy(expected, before, sizeof before);
    size_t count = 0;
    for (size_t i = 0; i < span; count += taken[i++])
        if (taken[i]) {
            reference_combine(element, expected + start + i * size, sent + count * size, 1, op);
            memcpy(old + count * size, expected + start + i * size, size);
            reference_combine(element, expected + start + i * size, sent + count * size, 1, op);
        }
    memcpy(w->bytes, before, sizeof before);
    window_settle(w);
    const ptrdiff_t at = byte_at(w, right, start);
    if (op != ORIEL_NO_OP)
        OK(oriel_accumulate(sent, count, element->type, right, at, 1, type, op, w->win));
    OK(completed(oriel_get_accumulate(sent, count, element->type, fetched, count, element->type,
                                      right, at, 1, type, op, w->win),
                 w));
    window_settle(w);
    check_note("%s, op %d, blocks of %zu to %zu from %zu", element->name, op, lengths[0],
               lengths[1], start);
    CHECK_BYTES(w->bytes, expected, sizeof expected);
    CHECK_BYTES(fetched, old, count * size);
    OK(oriel_type_free(&type));
}

/* Fetches have loops of their own for a few words in a block. */
CASE(layouts, lists_of_words_are_summed_replaced_and_fetched, .each_flavor = true)
{
    static const size_t lengths[][2] = {{1, 1}, {2, 2}, {4, 4}, {5, 5}, {1, 8}};
    static const oriel_op_t ops[] = {ORIEL_SUM, ORIEL_REPLACE, ORIEL_NO_OP, ORIEL_BXOR};
    window_t w = window_open_locked(sizeof(int64_t[LIST_ROOM]), NULL);
    for (const reference_t *element = references; element < references + REFERENCE_TYPES; element++)
        for (size_t i = 0; i < COUNT(ops); i++) {
            if ((element->extent != 4 && element->extent != 8) || element->index_bytes ||
                !reference_allows(element, ops[i]))
                continue;
            for (size_t k = 0; k < COUNT(lengths); k++)
                try_list(&w, element, lengths[k], ops[i], (k + flavor) % 2);
        }
    window_close_locked(&w);
}

/*
 * Even ranks update pairs of words that lie across the ends of 20 stripes, each rank in an order of
 * its own. Odd ranks update the second words one by one.
 */
CASE(layouts, lists_over_all_stripes_lose_nothing, .min_ranks = 2)
{
    enum { STRIPE_WORDS = 8192, PAIRS = 10, ROUNDS = 20000 };
    int64_t ones[2 * PAIRS];
    size_t lengths[PAIRS];
    ptrdiff_t starts[PAIRS];
    oriel_type_t type;
    window_t w = window_open_locked(sizeof(int64_t[2 * PAIRS][STRIPE_WORDS]), NULL);
    const int rounds = window_has_ucp_atomics(&w) ? 2 : ROUNDS;
    for (size_t i = 0; i < PAIRS; i++) {
        const size_t pair = (i * 3 + (size_t)rank) % PAIRS;
        ones[i] = ones[PAIRS + i] = 1, lengths[i] = 2;
        starts[i] = (ptrdiff_t)sizeof(int64_t) * (ptrdiff_t)((2 * pair + 1) * STRIPE_WORDS - 1);
    }
    OK(oriel_type_indexed(PAIRS, lengths, starts, ORIEL_INT64, &type));
    barrier();
    for (int round = 0; round < rounds; round++) {
        if (rank % 2 == 0)
            OK(oriel_accumulate(ones, COUNT(ones), ORIEL_INT64, 0, word_at(&w, 0, 0), 1, type,
                                ORIEL_SUM, w.win));
        for (size_t i = 0; rank % 2 && i < PAIRS; i++)
            OK(oriel_accumulate(ones, 1, ORIEL_INT64, 0, word_at(&w, 0, (2 * i + 1) * STRIPE_WORDS),
                                1, ORIEL_INT64, ORIEL_SUM, w.win));
    }
    OK(oriel_win_flush(0, w.win));
    window_settle(&w);
    for (size_t i = 0; rank == 0 && i < PAIRS; i++) {
        CHECK_EQ(w.words[(2 * i + 1) * STRIPE_WORDS - 1], rounds * ((ranks + 1) / 2));
        CHECK_EQ(w.words[(2 * i + 1) * STRIPE_WORDS], rounds * ranks);
    }
    window_close_locked(&w);
    OK(oriel_type_free(&type));
}

/* Rank 0 replaces elements whose two parts are equal, while the others read them. */
CASE(layouts, a_list_is_fetched_with_each_element_whole, .min_ranks = 2)
{
    enum { MOST = 1000, ROUNDS = 3000 };
    static long double parts[MOST][2];
    oriel_type_t element = ORIEL_LONG_DOUBLE_COMPLEX, type;
    bool taken[MOST] = {0};
    size_t count = 0;
    window_t w = window_open_locked(sizeof parts, NULL);
    if (window_has_ucp_atomics(&w)) { /* they take no such element */
        window_close_locked(&w);
        return;
    }
    CHECK(make_list(element, sizeof *parts, 1, 1, taken, &type) <= MOST);
    for (size_t i = 0; i < MOST; i++)
        count += taken[i];
    const ptrdiff_t at = byte_at(&w, 0, 0);
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < count; i++)
            parts[i][0] = parts[i][1] = round;
        OK(rank ? oriel_get_accumulate(NULL, 0, element, parts, count, element, 0, at, 1, type,
                                       ORIEL_NO_OP, w.win)
                : oriel_accumulate(parts, count, element, 0, at, 1, type, ORIEL_REPLACE, w.win));
        OK(oriel_win_flush(0, w.win));
        for (size_t i = 0; i < count; i++)
            CHECK(parts[i][0] == parts[i][1]);
    }
    window_close_locked(&w);
    OK(oriel_type_free(&type));
}

/* Lists on the direct path outgrow a message, and the buffer in which an origin's is gathered. */
CASE(layouts, lists_of_long_blocks_are_summed_and_fetched, .each_flavor = true)
{
    enum { WORDS = 1 << 17 };
    static bool taken[WORDS];
    static int64_t numbers[WORDS], gathered[WORDS], fetched[WORDS];
    oriel_type_t type;
    window_t w = window_open_locked(sizeof numbers, NULL);
    const ptrdiff_t at = word_at(&w, right, 0);
    memset(taken, false, sizeof taken);
    const size_t span =
        make_list(ORIEL_INT64, 8, 1, window_has_ucp_atomics(&w) ? 3 : 521, taken, &type);
    size_t count = 0;
    for (size_t i = 0; i < WORDS; i++)
        numbers[i] = (int64_t)i, count += taken[i];
    CHECK(span <= WORDS);
    OK(oriel_accumulate(numbers, 1, type, right, at, count, ORIEL_INT64, ORIEL_SUM, w.win));
    OK(oriel_get_accumulate(numbers, count, ORIEL_INT64, fetched, count, ORIEL_INT64, right, at, 1,
                            type, ORIEL_SUM, w.win));
    OK(oriel_win_flush(right, w.win));
    window_settle(&w);
    memset(gathered, 0, sizeof gathered);
    for (size_t i = 0, packed = 0; i < span; i++)
        if (taken[i])
            gathered[packed++] = (int64_t)i;
    for (size_t i = 0, packed = 0; i < WORDS; packed += taken[i++]) {
        CHECK_EQ(w.words[i], gathered[i] + (taken[i] ? numbers[packed] : 0));
        CHECK(!taken[i] || fetched[packed] == gathered[i]);
    }
    OK(oriel_type_free(&type));
    window_close_locked(&w);
}
