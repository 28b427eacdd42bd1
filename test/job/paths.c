/* SPDX-License-Identifier: BSD-3-Clause */
/* Which path an operation takes, and how much traffic it makes. Needs ORIEL_STATS=1. */
#include "fabric.h"
#include "support/window.h"

#include <stdlib.h>
#include <string.h>

enum { SMALL = 8, LARGE = 1 << 18 };
enum kind { CONTIGUOUS, SMALL_BLOCKS, ACCUMULATE };

static bool allowed(const char *path)
{
    const char *paths = getenv("ORIEL_PATHS");
    return !paths || strstr(paths, path);
}

/* The table of the design. 0 where it is a matter of tuning. */
static oriel_path_t expected_path(const window_t *w, int target, enum kind kind, size_t bytes)
{
    oriel_peer_attr_t peer = {.struct_size = sizeof peer};
    OK(oriel_team_query_peer(world, target, &peer));
    const bool allocated = flavor == ORIEL_FLAVOR_ALLOCATE || flavor == ORIEL_FLAVOR_SHARED;
    const char *threshold = getenv("ORIEL_RDMA_FROM");
    if (kind == ACCUMULATE && window_has_ucp_atomics(w))
        return ORIEL_PATH_RDMA;
    if (allowed("direct") && (target == rank || (peer.same_host && allocated)))
        return ORIEL_PATH_DIRECT;
    if (kind != CONTIGUOUS || !allowed("rdma"))
        return ORIEL_PATH_MESSAGE;
    if (threshold)
        return bytes >= strtoul(threshold, NULL, 10) ? ORIEL_PATH_RDMA : ORIEL_PATH_MESSAGE;
    if (!allowed("message") || peer.rdma)
        return ORIEL_PATH_RDMA;
    return bytes == SMALL ? ORIEL_PATH_MESSAGE : 0;
}

/* Two operations, which the statistics must count on one path, and UCP must see on it too. */
static void check_path(const window_t *w, int target, enum kind kind, size_t bytes)
{
    static int64_t data[LARGE / 8];
    const size_t words = bytes / 8;
    const ptrdiff_t at = word_at(w, target, 0);
    oriel_path_t path = expected_path(w, target, kind, bytes);
    oriel_type_t type = ORIEL_INT64;
    check_note("target %d, kind %d, %zu bytes", target, kind, bytes);
    if (kind == CONTIGUOUS) {
        oriel_path_t said;
        OK(oriel_win_query_path(w->win, target, bytes, &said));
        CHECK_EQ(said, path ? path : said);
        path = said;
    } else if (kind == SMALL_BLOCKS) {
        OK(oriel_type_resized(ORIEL_INT64, 0, 16, &type));
    }
    const oriel_win_attr_t before = window_attr(w->win);
    const fabric_counts_t calls = fabric_counts();
    OK(kind == ACCUMULATE
           ? oriel_accumulate(data, words, type, target, at, words, type, ORIEL_SUM, w->win)
           : oriel_put(data, words, ORIEL_INT64, target, at, words, type, w->win));
    OK(oriel_win_flush(target, w->win));
    OK(kind == ACCUMULATE ? oriel_fetch_and_op(data, data + 1, type, target, at, ORIEL_SUM, w->win)
                          : oriel_get(data, words, ORIEL_INT64, target, at, words, type, w->win));
    OK(oriel_win_flush(target, w->win));
    const oriel_win_attr_t after = window_attr(w->win);
    CHECK_EQ(after.direct - before.direct, path == ORIEL_PATH_DIRECT ? 2 : 0);
    CHECK_EQ(after.rdma - before.rdma, path == ORIEL_PATH_RDMA ? 2 : 0);
    CHECK_EQ(after.message - before.message, path == ORIEL_PATH_MESSAGE ? 2 : 0);
    const fabric_counts_t now = fabric_counts();
    CHECK_EQ(now.puts + now.atomics > calls.puts + calls.atomics, path == ORIEL_PATH_RDMA);
    CHECK(path != ORIEL_PATH_MESSAGE || !fabric_sees_all() || now.messages > calls.messages);
    OK(oriel_type_free(&type));
}

CASE(paths, each_operation_takes_the_path_of_the_table, .each_flavor = true)
{
    window_t w = window_open_locked(LARGE, NULL);
    int64_t *scratch = allocate(LARGE);
    for (int target = 0; rank == 0 && target < ranks; target++) {
        /* The first access to a dynamic region fetches its key. */
        OK(oriel_get(scratch, LARGE, ORIEL_BYTE, target, byte_at(&w, target, 0), LARGE, ORIEL_BYTE,
                     w.win));
        OK(oriel_win_flush(target, w.win));
        check_path(&w, target, CONTIGUOUS, SMALL);
        check_path(&w, target, CONTIGUOUS, LARGE);
        check_path(&w, target, SMALL_BLOCKS, 64 * (size_t)SMALL);
        check_path(&w, target, ACCUMULATE, 4 * (size_t)SMALL);
    }
    window_close_locked(&w);
    free(scratch);
}

static void many_small_gets(const window_t *w)
{
    static int64_t fetched[256];
    OK(oriel_win_lock(ORIEL_LOCK_SHARED, 1, ORIEL_MODE_NOCHECK, w->win));
    for (size_t i = 0; i < COUNT(fetched); i++)
        get_word(w, &fetched[i], 1, i);
    OK(oriel_win_flush(1, w->win));
    OK(oriel_win_unlock(1, w->win));
}

static void lock_put_unlock(const window_t *w)
{
    const int64_t one = 1;
    OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, 1, 0, w->win));
    put_word(w, &one, 1, 0);
    OK(oriel_win_unlock(1, w->win));
}

static void put_with_notice(const window_t *w)
{
    const int64_t one = 1;
    OK(oriel_win_lock(ORIEL_LOCK_SHARED, 1, ORIEL_MODE_NOCHECK, w->win));
    OK(oriel_put_notify(&one, 1, ORIEL_INT64, 1, word_at(w, 1, 0), 1, ORIEL_INT64, 0, w->win));
    OK(oriel_win_unlock(1, w->win));
}

static void idle_flushes(const window_t *w)
{
    OK(oriel_win_lock_all(ORIEL_MODE_NOCHECK, w->win));
    OK(oriel_win_flush(1, w->win));
    OK(oriel_win_flush_all(w->win));
    OK(oriel_win_unlock_all(w->win));
}

/* A progress thread may send a batch early, so this runs without one. */
CASE(traffic, batches_save_messages, .each_flavor = true, .min_ranks = 2)
{
    static const struct {
        void (*run)(const window_t *);
        int messages;
    } rows[] = {
        {many_small_gets, 1}, {lock_put_unlock, 1}, {put_with_notice, 2}, {idle_flushes, 0}};
    if (flavor == ORIEL_FLAVOR_SHARED)
        return; /* Its locks are held on return, and so cannot ride. */
    window_t w = window_open(256 * sizeof(int64_t), INFO({"oriel_counters", "1"}));
    for (size_t i = 0; rank == 0 && i < COUNT(rows); i++) {
        const long before = fabric_counts().messages;
        rows[i].run(&w);
        const long sent = fabric_counts().messages - before;
        if (sent > rows[i].messages)
            FAIL("row %zu sent %ld messages, not %d", i, sent, rows[i].messages);
    }
    window_close(&w);
}

static long messages_for_column(const window_t *w, const int64_t *words, size_t count)
{
    oriel_type_t column;
    OK(oriel_type_vector(count, 1, sizeof(int64_t[3]), ORIEL_INT64, &column));
    const long before = fabric_counts().messages;
    OK(oriel_put(words, count, ORIEL_INT64, 1, word_at(w, 1, 0), 1, column, w->win));
    OK(oriel_win_flush(1, w->win));
    OK(oriel_type_free(&column));
    return fabric_counts().messages - before;
}

CASE(traffic, only_a_long_column_goes_in_halves, .min_ranks = 2)
{
    enum { SHORT = 900, LONG = 1025 };
    static int64_t words[LONG];
    for (size_t i = 0; i < LONG; i++)
        words[i] = (int64_t)i + 1;
    window_t w = window_open_locked(sizeof(int64_t[3 * LONG]), NULL);
    barrier(); /* or a reply to another rank's lock might count */
    if (rank == 0) {
        CHECK_EQ(messages_for_column(&w, words, SHORT), 1);
        CHECK_EQ(messages_for_column(&w, words, LONG), 2);
    }
    window_settle(&w);
    for (size_t i = 0; rank == 1 && i < w.size / sizeof(int64_t); i++)
        CHECK_EQ(w.words[i], i % 3 ? 0 : words[i / 3]);
    window_close_locked(&w);
}

/* Collectives reach the ranks at distances 1, 2 and 4, either way. */
CASE(first_use, makes_endpoints_and_unpacks_keys, .min_ranks = 8)
{
    window_t w = window_open(8, NULL);
    OK(oriel_win_lock_all(ORIEL_MODE_NOCHECK, w.win));
    const fabric_counts_t before = fabric_counts();
    CHECK_EQ(before.keys, 0);
    barrier();
    for (int i = 0; rank == 0 && i < 2; i++) {
        write_word(&w, 1, 3, 0);
        CHECK_EQ(fabric_counts().endpoints, before.endpoints + 1);
        CHECK_EQ(fabric_counts().keys, 1);
    }
    window_close_locked(&w);
}
