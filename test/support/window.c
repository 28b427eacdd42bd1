/* SPDX-License-Identifier: BSD-3-Clause */
#include "window.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

static void make(window_t *w, const oriel_info_t *info)
{
    switch (flavor) {
    case ORIEL_FLAVOR_CREATE:
        w->bytes = allocate(w->size);
        OK(oriel_win_create(w->bytes, w->size, 1, info, world, &w->win));
        return;
    case ORIEL_FLAVOR_DYNAMIC:
        w->bytes = allocate(w->size);
        OK(oriel_win_create_dynamic(info, world, &w->win));
        OK(oriel_win_attach(w->win, w->bytes, w->size));
        return;
    case ORIEL_FLAVOR_ALLOCATE:
        OK(oriel_win_allocate(w->size, 1, info, world, &w->bytes, &w->win));
        break;
    case ORIEL_FLAVOR_SHARED:
        OK(oriel_win_allocate_shared(w->size, 1, info, world, &w->bytes, &w->win));
        break;
    }
    if (w->size)
        memset(w->bytes, 0, w->size);
}

window_t window_open(size_t size, const oriel_info_t *info)
{
    window_t w = {.size = size, .starts = allocate((size_t)ranks * sizeof *w.starts)};
    make(&w, info);
    OK(oriel_win_out(w.win));
    ptrdiff_t start = flavor == ORIEL_FLAVOR_DYNAMIC ? (ptrdiff_t)w.bytes : 0;
    OK(oriel_team_allgather(&start, w.starts, sizeof start, world));
    return w;
}

void window_close(window_t *w)
{
    OK(oriel_win_free(&w->win));
    CHECK(w->win == NULL);
    if (flavor == ORIEL_FLAVOR_CREATE || flavor == ORIEL_FLAVOR_DYNAMIC)
        free(w->bytes);
    free(w->starts);
}

window_t window_open_locked(size_t size, const oriel_info_t *info)
{
    window_t w = window_open(size, info);
    OK(oriel_win_lock_all(0, w.win));
    return w;
}

void window_close_locked(window_t *w)
{
    OK(oriel_win_unlock_all(w->win));
    window_close(w);
}

void window_settle(const window_t *w)
{
    OK(oriel_win_out(w->win));
    barrier();
    OK(oriel_win_in(w->win));
}

oriel_win_attr_t window_attr(oriel_win_t win)
{
    oriel_win_attr_t attr = {.struct_size = sizeof attr};
    OK(oriel_win_query(win, &attr));
    return attr;
}

const char *window_info(oriel_win_t win, const char *key)
{
    const oriel_info_t *info;
    OK(oriel_win_get_info(win, &info));
    for (; info->key; info++)
        if (strcmp(info->key, key) == 0)
            return info->value;
    FAIL("the window reports no key %s", key);
}

bool window_has_ucp_atomics(const window_t *w)
{
    return strcmp(window_info(w->win, "oriel_atomics"), "ucp") == 0;
}

ptrdiff_t byte_at(const window_t *w, int target, size_t offset)
{
    return w->starts[target] + (ptrdiff_t)offset;
}

ptrdiff_t word_at(const window_t *w, int target, size_t index)
{
    return byte_at(w, target, index * sizeof(int64_t));
}

void put_word(const window_t *w, const int64_t *value, int target, size_t index)
{
    OK(oriel_put(value, 1, ORIEL_INT64, target, word_at(w, target, index), 1, ORIEL_INT64, w->win));
}

void get_word(const window_t *w, int64_t *value, int target, size_t index)
{
    OK(oriel_get(value, 1, ORIEL_INT64, target, word_at(w, target, index), 1, ORIEL_INT64, w->win));
}

void accumulate_word(const window_t *w, const int64_t *value, int target, size_t index,
                     oriel_op_t op)
{
    OK(oriel_accumulate(value, 1, ORIEL_INT64, target, word_at(w, target, index), 1, ORIEL_INT64,
                        op, w->win));
}

void write_word(const window_t *w, int64_t value, int target, size_t index)
{
    put_word(w, &value, target, index);
    OK(oriel_win_flush(target, w->win));
}

int64_t read_word(const window_t *w, int target, size_t index)
{
    int64_t value = INT64_MIN;
    get_word(w, &value, target, index);
    OK(oriel_win_flush(target, w->win));
    return value;
}

int64_t fetch_word(const window_t *w, int64_t operand, int target, size_t index, oriel_op_t op)
{
    int64_t old = INT64_MIN;
    OK(oriel_fetch_and_op(&operand, &old, ORIEL_INT64, target, word_at(w, target, index), op,
                          w->win));
    OK(oriel_win_flush(target, w->win));
    return old;
}

oriel_status_t completed(oriel_status_t status, const window_t *w)
{
    return status == ORIEL_OK ? oriel_win_flush(right, w->win) : status;
}

int64_t await_word(const window_t *w, size_t index, int64_t least)
{
    for (;;) {
        OK(oriel_win_sync(w->win));
        int64_t value = __atomic_load_n(&w->words[index], __ATOMIC_ACQUIRE);
        if (value >= least) {
            OK(oriel_win_in(w->win)); /* The sync may have passed what the word announces. */
            return value;
        }
        sched_yield();
    }
}
