/* SPDX-License-Identifier: BSD-3-Clause */
/* The windows of a program, their plots, and the comparison of memory with the model. */
#include "program.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t plot_bytes(const plot_t *plot)
{
    return plot->count * plot->element->extent;
}

static plot_t plot_draw(int index)
{
    if (index == PLOT_SIGNALS)
        return (plot_t){.element = WORD, .count = RANKS_MOST, .use = SIGNALS};
    if (index == PLOT_GUARDED)
        return (plot_t){.element = WORD,
                        .count = 1 + any_magnitude(DICE, program.bulky ? 20000 : 16),
                        .use = GUARDED};
    /* The first few types are those that programs use most. */
    const size_t kinds = NATIVE ? ELEMENT_KINDS : ELEMENT_KINDS_IN_MPI;
    plot_t plot = {.element = &element_kinds[below(DICE, one_in(DICE, 3) ? 5 : kinds)]};
    plot.count = any_magnitude(DICE, 256);
    if (program.bulky && index < PLOT_FIRST_FREE + 3) {
        const size_t most = one_in(DICE, 4 * (size_t)ranks) ? 5 << 20 : 200 << 10;
        plot.count += below(DICE, most / MAX(plot.element->extent, 2));
    }
    return plot;
}

/* Plots touch one another, at any alignment, unless something needs it. */
static void part_draw(const window_t *window, part_t *part, int target)
{
    const bool aligned = window->ucp_atomics || one_in(DICE, 2);
    part->unit =
        window->flavor == ORIEL_FLAVOR_DYNAMIC || one_in(DICE, 2) ? 1 : 2 << below(DICE, 3);
    if (target > 0 && one_in(DICE, 10))
        return;
    for (int i = 0; i < PLOTS; i++) {
        plot_t *plot = &part->plots[i];
        *plot = plot_draw(i);
        plot->target = target;
        plot->offset = roundup(part->size, MAX(part->unit, aligned ? plot->element->extent : 1));
        plot->accesses = allocate(plot->count * sizeof *plot->accesses);
        part->size = plot->offset + plot_bytes(plot);
    }
    if (window->flavor == ORIEL_FLAVOR_SHARED) /* The next part's words must be aligned. */
        part->size = roundup(part->size, sizeof(int64_t));
    part->model = allocate(part->size);
    for (plot_t *plot = part->plots; plot < part->plots + PLOTS; plot++) {
        plot->model = part->model + plot->offset;
        if (plot - part->plots >= PLOT_FIRST_FREE)
            values_draw(DICE, plot->element, ORIEL_REPLACE, plot->model, plot->count);
    }
}

static void window_create(window_t *window, const oriel_info_t *info, oriel_team_t team)
{
    const part_t *mine = &window->parts[window->me];
    switch (window->flavor) {
    case ORIEL_FLAVOR_ALLOCATE:
        OK(oriel_win_allocate(mine->size, mine->unit, info, team, &window->memory, &window->win));
        break;
    case ORIEL_FLAVOR_SHARED:
        OK(oriel_win_allocate_shared(mine->size, mine->unit, info, team, &window->memory,
                                     &window->win));
        break;
    case ORIEL_FLAVOR_CREATE:
        window->memory = allocate(mine->size);
        OK(oriel_win_create(window->memory, mine->size, mine->unit, info, team, &window->win));
        break;
    case ORIEL_FLAVOR_DYNAMIC:
        window->memory = allocate(mine->size);
        OK(oriel_win_create_dynamic(info, team, &window->win));
        for (const plot_t *plot = mine->plots; mine->size && plot < mine->plots + PLOTS; plot++)
            OK(oriel_win_attach(window->win, plot_memory(window, plot, 0), plot_bytes(plot)));
        break;
    }
    if (mine->size)
        memcpy(window->memory, mine->model, mine->size);
}

void window_make(window_t *window)
{
    const int turn = one_in(DICE, 2) ? (int)below(DICE, (size_t)ranks) : 0;
    window->me = (rank + turn) % ranks;
    window->flavor = ORIEL_FLAVOR_CREATE + below(DICE, one_host ? 4 : 3);
    window->ucp_atomics = one_in(DICE, 5);
    window->ordering = one_in(DICE, 4) ? (unsigned)below(DICE, ALL_ORDERS) : ALL_ORDERS;
    for (int target = 0; target < ranks; target++)
        part_draw(window, &window->parts[target], target);

    const unsigned order = window->ordering;
    char ordering[32];
    (void)snprintf(ordering, sizeof ordering, "%s%s%s%s", order & RAR ? ",rar" : "",
                   order & RAW ? ",raw" : "", order & WAR ? ",war" : "", order & WAW ? ",waw" : "");
    const bool separate = one_in(DICE, 4), noncontiguous = one_in(DICE, 2);
    const oriel_info_t info[] = {{"oriel_atomics", window->ucp_atomics ? "ucp" : "cpu"},
                                 {"oriel_memory_model", separate ? "separate" : "unified"},
                                 {"accumulate_ordering", order ? ordering + 1 : "none"},
                                 {"alloc_shared_noncontig", noncontiguous ? "true" : "false"},
                                 {"oriel_counters", NATIVE ? "3" : "0"},
                                 {NULL, NULL}};
    (void)snprintf(window->title, sizeof window->title,
                   "window %d (flavor %d, %s, %s, rank %d here)", window->index, window->flavor,
                   info[0].value, info[1].value, window->me);
    oriel_team_t team = NULL;
    OK(oriel_team_split(world, 0, window->me, &team));
    window_create(window, info, team);
    ptrdiff_t starts[RANKS_MOST];
    const ptrdiff_t start = window->flavor == ORIEL_FLAVOR_DYNAMIC ? (ptrdiff_t)window->memory : 0;
    OK(oriel_team_allgather(&start, starts, sizeof start, team));
    OK(oriel_team_free(&team));
    for (int target = 0; target < ranks; target++)
        window->parts[target].start = starts[target];
}

void window_unmake(window_t *window)
{
    OK(oriel_win_free(&window->win));
    if (window->flavor == ORIEL_FLAVOR_CREATE || window->flavor == ORIEL_FLAVOR_DYNAMIC)
        free(window->memory);
    for (part_t *part = window->parts; part < window->parts + ranks; part++) {
        for (int i = 0; i < PLOTS; i++)
            free(part->plots[i].accesses);
        free(part->model);
    }
}

void element_check(const plot_t *plot, ptrdiff_t index, const void *actual, const void *expected,
                   const char *what)
{
    static const char *const uses[] = {"owned",   "local",   "parcel",  "pooled",
                                       "tickets", "swapped", "guarded", "signals"};
    if (values_equal(plot->element, actual, expected))
        return;
    const value_t is = value_load(plot->element, actual), due = value_load(plot->element, expected);
    FAIL("wrong %s: %s %td of %zu in the %s plot at byte %zu of target %d is (%" PRId64 ", %" PRId64
         "), not (%" PRId64 ", %" PRId64 ")",
         what, plot->element->name, index, plot->count, uses[plot->use], plot->offset, plot->target,
         (int64_t)is.first, (int64_t)is.second, (int64_t)due.first, (int64_t)due.second);
}

void element_balance(const plot_t *plot, ptrdiff_t index, const void *actual, const void *expected,
                     int thread)
{
    const uint64_t salt =
        (plot->offset + (uint64_t)index) << 32 | program.round << 8 | plot->target;
    program.scripts[thread].balance +=
        value_digest(plot->element, actual, salt) - value_digest(plot->element, expected, salt);
}

void plot_check(const window_t *window, const plot_t *plot)
{
    if (memcmp(plot_memory(window, plot, 0), plot->model, plot_bytes(plot)) == 0)
        return;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)plot->count; i++)
        if (plot->use == SWAPPED)
            element_balance(plot, i, plot_memory(window, plot, i), plot_model(plot, i), 0);
        else
            element_check(plot, i, plot_memory(window, plot, i), plot_model(plot, i), "memory");
    if (plot->use == SWAPPED) /* Any value may be left; go on from the model's. */
        memcpy(plot_memory(window, plot, 0), plot->model, plot_bytes(plot));
}

/* Call it when all operations on this rank are complete, and before the next epoch opens. */
void window_check(window_t *window)
{
    const part_t *mine = &window->parts[window->me];
    const plot_t *reattached = &mine->plots[below(DICE, PLOTS)];
    size_t end = 0;
    if (!mine->size)
        return;
    for (const plot_t *plot = mine->plots; plot < mine->plots + PLOTS; plot++) {
        CHECK_BYTES(window->memory + end, mine->model + end, plot->offset - end);
        plot_check(window, plot);
        end = plot->offset + plot_bytes(plot);
    }
    if (window->flavor == ORIEL_FLAVOR_DYNAMIC && reattached->use != SWAPPED) {
        OK(oriel_win_detach(window->win, plot_memory(window, reattached, 0)));
        OK(oriel_win_attach(window->win, plot_memory(window, reattached, 0),
                            plot_bytes(reattached)));
    }
}
