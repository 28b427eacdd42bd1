/* SPDX-License-Identifier: BSD-3-Clause */
/* Misuse gives its status and says what was valid; memory is unchanged, and the window works. */
#include "support/window.h"

#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WORDS = 8, SIZE = WORDS * 8 };
static const int64_t sent[2 * WORDS] = {1, 2, 3, 4, 5, 6, 7, 8, 9};

/* Needs lock_all, and ends it. */
static void check_unharmed_and_close(window_t *w)
{
    OK(oriel_win_flush_all(w->win));
    window_settle(w);
    CHECK_BYTES(w->words, (int64_t[WORDS]){0}, SIZE);
    barrier();
    write_word(w, 5, right, WORDS - 1);
    window_settle(w);
    CHECK_EQ(w->words[WORDS - 1], 5);
    window_close_locked(w);
}

/* Every call that moves a run of elements refuses these arguments, and touches no buffer. */
static void all_refuse(oriel_win_t win, int target, ptrdiff_t disp, size_t count, oriel_type_t type,
                       oriel_status_t status, const char *pattern)
{
    int64_t got[2 * WORDS] = {0};
    oriel_request_t request = NULL;
    const oriel_op_t op = ORIEL_SUM;
    check_note("target %d, displacement %td, count %zu", target, disp, count);
#define THERE target, disp, count, type
    REFUSED(oriel_put(sent, count, type, THERE, win), status, pattern);
    REFUSED(oriel_get(got, count, type, THERE, win), status, pattern);
    REFUSED(oriel_accumulate(sent, count, type, THERE, op, win), status, pattern);
    REFUSED(oriel_get_accumulate(sent, count, type, got, count, type, THERE, op, win), status,
            pattern);
    REFUSED(oriel_rput(sent, count, type, THERE, win, &request), status, pattern);
    REFUSED(oriel_rget(got, count, type, THERE, win, &request), status, pattern);
    REFUSED(oriel_raccumulate(sent, count, type, THERE, op, win, &request), status, pattern);
    REFUSED(oriel_rget_accumulate(sent, count, type, got, count, type, THERE, op, win, &request),
            status, pattern);
    REFUSED(oriel_put_notify(sent, count, type, THERE, 0, win), status, pattern);
    REFUSED(oriel_get_notify(got, count, type, THERE, 0, win), status, pattern);
    REFUSED(oriel_accumulate_notify(sent, count, type, THERE, op, 0, win), status, pattern);
    if (count == 1 && type == ORIEL_INT64) {
        REFUSED(oriel_fetch_and_op(sent, got, type, target, disp, op, win), status, pattern);
        REFUSED(oriel_compare_and_swap(sent, got, got, type, target, disp, win), status, pattern);
    }
    CHECK(request == NULL);
    CHECK_BYTES(got, (int64_t[2 * WORDS]){0}, sizeof got);
}

/* One good operation first, so that the checks of the fast path are the ones that are tried. */
static window_t open_used(void)
{
    window_t w = window_open_locked(SIZE, INFO({"oriel_counters", "1"}));
    write_word(&w, 0, right, 0);
    return w;
}

CASE(misuse, an_empty_operation_is_checked_like_any, .each_flavor = true)
{
    window_t w = open_used();
    OK(oriel_put(NULL, 0, ORIEL_INT64, right, -1, 0, ORIEL_INT64, w.win));
    OK(oriel_get(NULL, 0, ORIEL_INT64, right, -1, 0, ORIEL_INT64, w.win));
    OK(oriel_accumulate(NULL, 0, ORIEL_INT64, right, -1, 0, ORIEL_INT64, ORIEL_SUM, w.win));
    all_refuse(w.win, ranks, 0, 0, ORIEL_INT64, ORIEL_ERR_RANK, NULL);
    all_refuse(w.win, right, 0, 0, NULL, ORIEL_ERR_TYPE, "type");
    all_refuse(w.win, right, 0, 0, (oriel_type_t)99, ORIEL_ERR_TYPE, "type");
    REFUSED(oriel_put(NULL, 0, NULL, right, 0, 0, ORIEL_INT64, w.win), ORIEL_ERR_TYPE, "type");
    REFUSED(oriel_accumulate(NULL, 0, ORIEL_DOUBLE, right, 0, 0, ORIEL_DOUBLE, ORIEL_BXOR, w.win),
            ORIEL_ERR_OP, NULL);
    OK(oriel_win_unlock_all(w.win));
    all_refuse(w.win, right, 0, 0, ORIEL_INT64, ORIEL_ERR_EPOCH, NULL);
    OK(oriel_win_lock_all(0, w.win));
    check_unharmed_and_close(&w);
}

CASE(misuse, a_rank_outside_the_team, .each_flavor = true)
{
    window_t w = open_used();
    const int bad[] = {ranks, -2, INT_MAX, INT_MIN};
    const oriel_signal_t signal = {sizeof signal, ORIEL_SIGNAL_REMOTE, 1, NULL, 0};
    oriel_request_t request;
    oriel_path_t path;
    char valid[32];
    (void)snprintf(valid, sizeof valid, "0 to %d", ranks - 1);
    for (size_t i = 0; i < COUNT(bad); i++) {
        all_refuse(w.win, bad[i], 0, 1, ORIEL_INT64, ORIEL_ERR_RANK, valid);
        REFUSED(oriel_win_flush(bad[i], w.win), ORIEL_ERR_RANK, valid);
        REFUSED(oriel_win_flush_local(bad[i], w.win), ORIEL_ERR_RANK, valid);
        REFUSED(oriel_win_rflush(bad[i], w.win, &request), ORIEL_ERR_RANK, valid);
        REFUSED(oriel_win_order(bad[i], w.win), ORIEL_ERR_RANK, valid);
        REFUSED(oriel_win_mark(ORIEL_MARK_PEER, bad[i], w.win, &request), ORIEL_ERR_RANK, valid);
        REFUSED(oriel_win_signal(ORIEL_MARK_SELF, bad[i], &signal, w.win), ORIEL_ERR_RANK, valid);
        REFUSED(oriel_win_query_path(w.win, bad[i], 8, &path), ORIEL_ERR_RANK, valid);
    }
    OK(oriel_win_unlock_all(w.win));
    REFUSED(oriel_win_flush(-1, w.win), ORIEL_ERR_RANK, valid);
    REFUSED(oriel_win_lock(ORIEL_LOCK_SHARED, ranks, 0, w.win), ORIEL_ERR_RANK, valid);
    REFUSED(oriel_win_unlock(ranks, w.win), ORIEL_ERR_RANK, valid);
    REFUSED(oriel_win_post(&ranks, 1, 0, w.win), ORIEL_ERR_RANK, valid);
    REFUSED(oriel_win_start((int[]){-1}, 1, 0, w.win), ORIEL_ERR_RANK, valid);
    CHECK(oriel_win_post((int[]){0, 0}, 2, 0, w.win) != ORIEL_OK);
    CHECK(oriel_win_start((int[]){0, 0}, 2, 0, w.win) != ORIEL_OK);
    OK(oriel_win_lock_all(0, w.win));
    check_unharmed_and_close(&w);
}

CASE(misuse, an_access_outside_the_window, .each_flavor = true)
{
    static const ptrdiff_t bad[] = {SIZE, SIZE + 8, -8, PTRDIFF_MAX - 7, PTRDIFF_MIN};
    oriel_type_t backwards;
    oriel_type_t wide;
    if (flavor == ORIEL_FLAVOR_DYNAMIC)
        return; /* Only its target knows; see dynamic.c. */
    window_t w = open_used();
    for (size_t i = 0; i < COUNT(bad); i++)
        all_refuse(w.win, right, bad[i], 1, ORIEL_INT64, ORIEL_ERR_RANGE, "64 bytes");
    all_refuse(w.win, right, 0, WORDS + 1, ORIEL_INT64, ORIEL_ERR_RANGE, "64 bytes");
    OK(oriel_type_vector(2, 1, -8, ORIEL_INT64, &backwards));
    OK(oriel_type_vector(2, 1, SIZE, ORIEL_INT64, &wide));
    all_refuse(w.win, right, 0, 1, backwards, ORIEL_ERR_RANGE, "64 bytes");
    all_refuse(w.win, right, 0, 1, wide, ORIEL_ERR_RANGE, "64 bytes");
    REFUSED(oriel_put(sent, 1, ORIEL_INT64, right, SIZE - 7, 1, ORIEL_INT64, w.win),
            ORIEL_ERR_RANGE, "64 bytes");
    const oriel_signal_t signal = {sizeof signal, ORIEL_SIGNAL_REMOTE, 1, NULL, SIZE};
    REFUSED(oriel_win_signal(ORIEL_MARK_SELF, right, &signal, w.win), ORIEL_ERR_RANGE, "64 bytes");
    OK(oriel_type_free(&backwards));
    OK(oriel_type_free(&wide));
    check_unharmed_and_close(&w);
}

CASE(misuse, elements_and_operations_that_do_not_fit_a_layout, .each_flavor = true)
{
    window_t w = open_used();
    const ptrdiff_t at = word_at(&w, right, 0);
    for (ptrdiff_t stride = 8; stride <= 16; stride += 8) {
        oriel_type_t reals;
        OK(oriel_type_vector(2, 1, stride, ORIEL_DOUBLE, &reals));
        REFUSED(oriel_accumulate(sent, 2, ORIEL_INT64, right, at, 1, reals, ORIEL_SUM, w.win),
                ORIEL_ERR_TYPE, "DOUBLE.*INT64");
        REFUSED(oriel_accumulate(sent, 1, reals, right, at, 1, reals, ORIEL_BXOR, w.win),
                ORIEL_ERR_OP, "BXOR");
        REFUSED(oriel_accumulate(sent, 1, reals, right, at, 1, reals, ORIEL_NO_OP, w.win),
                ORIEL_ERR_OP, "NO_OP");
        all_refuse(w.win, right, at, ((size_t)1 << 60) + 1, reals, ORIEL_ERR_COUNT, "count");
        OK(oriel_type_free(&reals));
    }
    check_unharmed_and_close(&w);
}

CASE(misuse, a_displacement_that_wraps_with_its_unit)
{
    int64_t *memory;
    oriel_win_t win;
    OK(oriel_win_allocate(SIZE, 16, INFO({"oriel_counters", "1"}), world, &memory, &win));
    OK(oriel_win_lock_all(0, win));
    OK(oriel_put(sent, 1, ORIEL_INT64, right, 0, 1, ORIEL_INT64, win));
    all_refuse(win, right, (ptrdiff_t)1 << 60, 1, ORIEL_INT64, ORIEL_ERR_RANGE, "64 bytes");
    OK(oriel_win_unlock_all(win));
    OK(oriel_win_free(&win));
}

CASE(misuse, counts_types_and_operations_that_do_not_fit, .each_flavor = true)
{
    window_t w = open_used();
    const ptrdiff_t at = word_at(&w, right, 0);
    int64_t got[2] = {0};
    oriel_type_t pair;
    all_refuse(w.win, right, at, ((size_t)1 << 61) + 1, ORIEL_INT64, ORIEL_ERR_COUNT, "count");
    all_refuse(w.win, right, at, SIZE_MAX, ORIEL_INT64, ORIEL_ERR_COUNT, "count");
    all_refuse(w.win, right, at, 1, NULL, ORIEL_ERR_TYPE, "type");
    all_refuse(w.win, right, at, 1, (oriel_type_t)99, ORIEL_ERR_TYPE, "type");
    REFUSED(oriel_put(sent, 2, ORIEL_INT64, right, at, 1, ORIEL_INT64, w.win), ORIEL_ERR_COUNT,
            "16.*8");
    REFUSED(oriel_get(got, 1, ORIEL_INT64, right, at, 2, ORIEL_INT64, w.win), ORIEL_ERR_COUNT,
            "16.*8");
    REFUSED(oriel_get_accumulate(sent, 2, ORIEL_INT64, got, 1, ORIEL_INT64, right, at, 2,
                                 ORIEL_INT64, ORIEL_SUM, w.win),
            ORIEL_ERR_COUNT, "16.*8");
    REFUSED(oriel_accumulate(sent, 1, ORIEL_INT64, right, at, 1, ORIEL_DOUBLE, ORIEL_SUM, w.win),
            ORIEL_ERR_TYPE, "INT64.*DOUBLE|DOUBLE.*INT64");
    REFUSED(oriel_fetch_and_op(sent, got, ORIEL_DOUBLE, right, at, ORIEL_BXOR, w.win), ORIEL_ERR_OP,
            "DOUBLE");
    REFUSED(oriel_fetch_and_op(sent, got, ORIEL_INT64, right, at, (oriel_op_t)99, w.win),
            ORIEL_ERR_OP, "unknown.*takes SUM");
    OK(oriel_type_contiguous(2, ORIEL_INT64, &pair));
    REFUSED(oriel_fetch_and_op(sent, got, pair, right, at, ORIEL_SUM, w.win), ORIEL_ERR_TYPE,
            "predefined");
    REFUSED(oriel_compare_and_swap(sent, got, got, pair, right, at, w.win), ORIEL_ERR_TYPE, NULL);
    OK(oriel_type_free(&pair));
    check_unharmed_and_close(&w);
}

CASE(misuse, null_and_meaningless_arguments, .each_flavor = true)
{
    window_t w = open_used();
    const ptrdiff_t at = word_at(&w, right, 0);
    int64_t got = 0;
    oriel_request_t request;
    all_refuse(NULL, right, at, 1, ORIEL_INT64, ORIEL_ERR_ARG, "NULL");
    REFUSED(oriel_put(NULL, 1, ORIEL_INT64, right, at, 1, ORIEL_INT64, w.win), ORIEL_ERR_ARG,
            "NULL");
    REFUSED(oriel_get(NULL, 1, ORIEL_INT64, right, at, 1, ORIEL_INT64, w.win), ORIEL_ERR_ARG,
            "NULL");
    REFUSED(oriel_fetch_and_op(sent, NULL, ORIEL_INT64, right, at, ORIEL_SUM, w.win), ORIEL_ERR_ARG,
            "NULL");
    REFUSED(oriel_fetch_and_op(NULL, &got, ORIEL_INT64, right, at, ORIEL_SUM, w.win), ORIEL_ERR_ARG,
            "NULL");
    REFUSED(oriel_compare_and_swap(sent, NULL, &got, ORIEL_INT64, right, at, w.win), ORIEL_ERR_ARG,
            "NULL");
    REFUSED(oriel_rput(sent, 1, ORIEL_INT64, right, at, 1, ORIEL_INT64, w.win, NULL), ORIEL_ERR_ARG,
            "NULL");
    REFUSED(oriel_win_rflush(right, w.win, NULL), ORIEL_ERR_ARG, "NULL");
    REFUSED(oriel_win_flush(right, NULL), ORIEL_ERR_ARG, "NULL");
    REFUSED(oriel_win_fence(0, NULL), ORIEL_ERR_ARG, "NULL");
    REFUSED(oriel_win_sync(NULL), ORIEL_ERR_ARG, "NULL");
    REFUSED(oriel_win_query(w.win, &(oriel_win_attr_t){0}), ORIEL_ERR_ARG, "struct_size");
    REFUSED(oriel_win_mark((oriel_mark_t)0, right, w.win, &request), ORIEL_ERR_ARG, "ORIEL_MARK");
    const oriel_signal_t signals[] = {
        {sizeof *signals, 0, 1, (uint64_t *)&got, at},
        {sizeof *signals, 4, 1, (uint64_t *)&got, at},
        {sizeof *signals, ORIEL_SIGNAL_LOCAL, 1, NULL, at},
        {sizeof *signals, ORIEL_SIGNAL_LOCAL, 1, (uint64_t *)((char *)&got + 1), at},
        {sizeof *signals, ORIEL_SIGNAL_REMOTE, 1, NULL, at + 1}};
    for (size_t i = 0; i < COUNT(signals); i++)
        REFUSED(oriel_win_signal(ORIEL_MARK_SELF, right, &signals[i], w.win), ORIEL_ERR_ARG, NULL);
    if (flavor == ORIEL_FLAVOR_DYNAMIC) {
        size_t size;
        REFUSED(oriel_win_shared_query(w.win, 0, &size, &size, &got), ORIEL_ERR_FLAVOR, "dynamic");
    } else {
        REFUSED(oriel_win_attach(w.win, &got, 8), ORIEL_ERR_FLAVOR, "dynamic");
        REFUSED(oriel_win_detach(w.win, &got), ORIEL_ERR_FLAVOR, "dynamic");
    }
    check_unharmed_and_close(&w);
}

#define WRONG_EPOCH(call) REFUSED(call, ORIEL_ERR_EPOCH, "epoch|lock|group|fence")

static void check_no_access(const window_t *w, int target)
{
    all_refuse(w->win, target, word_at(w, target, 0), 1, ORIEL_INT64, ORIEL_ERR_EPOCH,
               "epoch|lock|group");
    WRONG_EPOCH(oriel_win_order(target, w->win));
}

static void check_not_passive(const window_t *w)
{
    oriel_request_t request;
    WRONG_EPOCH(oriel_win_unlock(right, w->win));
    WRONG_EPOCH(oriel_win_unlock_all(w->win));
    WRONG_EPOCH(oriel_win_flush(right, w->win));
    WRONG_EPOCH(oriel_win_flush_all(w->win));
    WRONG_EPOCH(oriel_win_flush_local(right, w->win));
    WRONG_EPOCH(oriel_win_flush_local_all(w->win));
    WRONG_EPOCH(oriel_win_rflush(right, w->win, &request));
    WRONG_EPOCH(oriel_win_rflush_local(ORIEL_ALL_TARGETS, w->win, &request));
    WRONG_EPOCH(oriel_rput(sent, 1, ORIEL_INT64, right, word_at(w, right, 0), 1, ORIEL_INT64,
                           w->win, &request));
}

static void check_no_other_epoch(window_t *w)
{
    WRONG_EPOCH(oriel_win_lock(ORIEL_LOCK_SHARED, right, 0, w->win));
    WRONG_EPOCH(oriel_win_lock_all(0, w->win));
    WRONG_EPOCH(oriel_win_start(&right, 1, 0, w->win));
    WRONG_EPOCH(oriel_win_free(&w->win));
    CHECK(w->win != NULL);
}

CASE(misuse, no_epoch_or_the_wrong_one, .each_flavor = true)
{
    const int64_t zero = 0;
    int done;
    window_t w = open_used();
    check_no_other_epoch(&w);
    WRONG_EPOCH(oriel_win_unlock(right, w.win));
    WRONG_EPOCH(oriel_win_fence(0, w.win));
    OK(oriel_win_unlock_all(w.win));

    check_no_access(&w, right);
    check_not_passive(&w);
    WRONG_EPOCH(oriel_win_complete(w.win));
    WRONG_EPOCH(oriel_win_wait(w.win));
    WRONG_EPOCH(oriel_win_test(w.win, &done));

    OK(oriel_win_lock(ORIEL_LOCK_SHARED, right, 0, w.win));
    check_no_other_epoch(&w);
    WRONG_EPOCH(oriel_win_unlock_all(w.win));
    if (ranks > 1)
        check_no_access(&w, rank);
    OK(oriel_win_unlock(right, w.win));
    check_no_access(&w, right);

    OK(oriel_win_fence(0, w.win));
    put_word(&w, &zero, right, 0);
    check_not_passive(&w);
    check_no_other_epoch(&w);
    OK(oriel_win_fence(ORIEL_MODE_NOSUCCEED, w.win));
    check_no_access(&w, right);

    OK(oriel_win_post(&left, 1, 0, w.win));
    WRONG_EPOCH(oriel_win_post(&left, 1, 0, w.win));
    WRONG_EPOCH(oriel_win_free(&w.win));
    check_no_access(&w, right);
    OK(oriel_win_start(&right, 1, 0, w.win));
    check_not_passive(&w);
    check_no_other_epoch(&w);
    WRONG_EPOCH(oriel_win_fence(0, w.win));
    if (ranks > 1)
        check_no_access(&w, rank);
    OK(oriel_win_complete(w.win));
    check_no_access(&w, right);
    OK(oriel_win_wait(w.win));
    barrier();
    OK(oriel_win_lock_all(0, w.win));
    check_unharmed_and_close(&w);
}

/* Otherwise this rank alone would need one more fence, and the others would wait for it in free. */
CASE(misuse, a_refused_operation_does_not_open_the_epoch_of_a_fence, .each_flavor = true)
{
    window_t w = window_open(SIZE, NULL);
    OK(oriel_win_fence(0, w.win));
    REFUSED(oriel_put(sent, 2, ORIEL_INT64, right, word_at(&w, right, 0), 1, ORIEL_INT64, w.win),
            ORIEL_ERR_COUNT, NULL);
    OK(oriel_win_lock_all(0, w.win));
    check_unharmed_and_close(&w);
}

CASE(misuse, an_assertion_or_lock_type_that_the_call_does_not_take)
{
    window_t w = window_open(SIZE, NULL);
    REFUSED(oriel_win_fence(ORIEL_MODE_NOCHECK, w.win), ORIEL_ERR_ASSERT, "NOPRECEDE");
    REFUSED(oriel_win_post(&left, 1, ORIEL_MODE_NOSUCCEED, w.win), ORIEL_ERR_ASSERT, "NOPUT");
    REFUSED(oriel_win_start(&right, 1, ORIEL_MODE_NOPUT, w.win), ORIEL_ERR_ASSERT, "NOCHECK");
    REFUSED(oriel_win_lock(ORIEL_LOCK_SHARED, right, 64, w.win), ORIEL_ERR_ASSERT, "NOCHECK");
    REFUSED(oriel_win_lock_all(ORIEL_MODE_NOSTORE, w.win), ORIEL_ERR_ASSERT, "NOCHECK");
    REFUSED(oriel_win_lock((oriel_lock_t)0, right, 0, w.win), ORIEL_ERR_LOCK_TYPE, "EXCLUSIVE");
    OK(oriel_win_lock_all(0, w.win));
    check_unharmed_and_close(&w);
}

/* A device's memory is like the middle page here: it has addresses that the CPU cannot read. */
CASE(misuse, memory_that_the_cpu_cannot_read)
{
    static char fixed[SIZE];
    const size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
    oriel_win_t win, dynamic;
    OK(oriel_win_create_dynamic(NULL, world, &dynamic));
    OK(oriel_win_attach(dynamic, fixed, SIZE));
    OK(oriel_win_attach(dynamic, pages, page));
    REFUSED(oriel_win_attach(dynamic, fixed, (size_t)1 << 36), ORIEL_ERR_UNSUPPORTED,
            "cannot read");
    REFUSED(oriel_win_attach(dynamic, (void *)8, SIZE), ORIEL_ERR_UNSUPPORTED, "cannot read");
    for (char *start = pages + page - 1; start < pages + 2 * page; start += page / 2) {
        REFUSED(oriel_win_attach(dynamic, start, page), ORIEL_ERR_UNSUPPORTED, "device memory");
        REFUSED(oriel_win_create(rank == ranks - 1 ? start : pages, page, 1, NULL, world, &win),
                ORIEL_ERR_UNSUPPORTED, "device memory");
    }
    OK(oriel_win_free(&dynamic));
    CHECK_EQ(munmap(pages, 3 * page), 0);
}

CASE(misuse, ranks_that_ask_for_different_flavors)
{
    void *memory;
    oriel_win_t win;
    for (int odd = 0; odd < ranks && ranks > 1; odd++) {
        REFUSED(rank == odd ? oriel_win_allocate(SIZE, 1, NULL, world, &memory, &win)
                            : oriel_win_create_dynamic(NULL, world, &win),
                ORIEL_ERR_FLAVOR, "different flavors");
        CHECK(win == NULL);
    }
    window_t w = open_used();
    check_unharmed_and_close(&w);
}

/* Runs only in a job that has made the assertion. */
CASE(contiguous_only, a_layout_is_refused_and_moves_nothing, .each_flavor = true)
{
    oriel_type_t pair;
    int64_t got[2];
    window_t w = open_used();
    const ptrdiff_t at = word_at(&w, right, 0);
    OK(oriel_type_contiguous(2, ORIEL_INT64, &pair));
    all_refuse(w.win, right, at, 1, pair, ORIEL_ERR_TYPE, "only contiguous");
    REFUSED(oriel_put(sent, 1, pair, right, at, 2, ORIEL_INT64, w.win), ORIEL_ERR_TYPE, NULL);
    REFUSED(oriel_put(sent, 2, ORIEL_INT64, right, at, 1, pair, w.win), ORIEL_ERR_TYPE, NULL);
    REFUSED(oriel_get_accumulate(sent, 2, ORIEL_INT64, got, 1, pair, right, at, 2, ORIEL_INT64,
                                 ORIEL_SUM, w.win),
            ORIEL_ERR_TYPE, NULL);
    OK(oriel_type_free(&pair));
    check_unharmed_and_close(&w);
}
