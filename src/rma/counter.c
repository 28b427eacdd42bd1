/* SPDX-License-Identifier: BSD-3-Clause */
/* Reading this rank's counters. Acquire: the data that a count announces is then visible. */
#include "rma/operate.h"

static oriel_status_t find_counter(struct oriel_win *win, size_t index, _Atomic uint64_t **counter)
{
    REQUIRE(win);
    TRY(counter_check(&win->hub, index));
    *counter = control_counter(win->hub.control, win->hub.ranks, index);
    return ORIEL_OK;
}

static oriel_status_t fetch(struct oriel_win *win, size_t index, uint64_t *value, bool reset)
{
    _Atomic uint64_t *counter = NULL;
    TRY(find_counter(win, index, &counter));
    REQUIRE(value);
    if (!win->hub.all_direct)
        oriel_progress();
    *value = reset ? atomic_exchange_explicit(counter, 0, memory_order_acquire)
                   : atomic_load_explicit(counter, memory_order_acquire);
    return worker_nudge(NUDGE_HEAVY / 4);
}

oriel_status_t oriel_counter_read(size_t counter, uint64_t *value, oriel_win_t win)
{
    return fetch(win, counter, value, false);
}

oriel_status_t oriel_counter_reset(size_t counter, uint64_t *value, oriel_win_t win)
{
    return fetch(win, counter, value, true);
}

oriel_status_t oriel_counter_wait(size_t counter, uint64_t threshold, oriel_win_t win)
{
    _Atomic uint64_t *count = NULL;
    TRY(find_counter(win, counter, &count));
    for (unsigned spins = 0; atomic_load_explicit(count, memory_order_acquire) < threshold;)
        TRY(epoch_await(win, -1, &spins));
    return ORIEL_OK;
}
