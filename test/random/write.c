/* SPDX-License-Identifier: BSD-3-Clause */
/* Writes a round: the epochs, the use of each plot, and bursts of steps. */
#include "program.h"

#include <string.h>

step_t *step_add(window_t *window, actor_t actor, action_t action, int target)
{
    program.steps++;
    if (actor.rank != window->me)
        return NULL;
    script_t *script = &program.scripts[actor.thread];
    step_t *step = *script->end = allocate(sizeof *step);
    script->end = &step->next;
    step->action = action;
    step->window = window;
    step->target = target;
    step->thread = actor.thread;
    step->number = program.steps;
    return step;
}

/* A process has one lock on a target, so in a round of locks one thread has that target. */
static actor_t actor_draw(const window_t *window, int target)
{
    actor_t actor = {(int)below(DICE, (size_t)ranks), 0};
    actor.thread = window->epoch == LOCK ? (actor.rank + target) % program.threads
                                         : (int)below(DICE, (size_t)program.threads);
    return actor;
}

static void plot_deal(window_t *window, plot_t *plot)
{
    static const use_t uses[] = {OWNED,  OWNED,  OWNED,   OWNED,  LOCAL,
                                 PARCEL, POOLED, TICKETS, SWAPPED};
    const use_t use = uses[below(DICE, COUNT(uses))];
    do
        plot->pooled_op = below(DICE, ORIEL_REPLACE);
    while (!element_takes(plot->element, plot->pooled_op));
    const bool possible[SIGNALS] = {
        [LOCAL] = program.threads == 1, /* Another thread's lock would reconcile the copies. */
        [PARCEL] = NATIVE,
        [POOLED] = true,
        [TICKETS] = element_takes(plot->element, ORIEL_SUM),
        [SWAPPED] = !window->fence_continues, /* Somebody must see what is left. */
    };
    plot->use = possible[use] ? use : OWNED;
    plot->owner = use == LOCAL ? (actor_t){plot->target, 0} : actor_draw(window, plot->target);
    if (use == LOCAL && window->epoch == LOCK)
        plot->owner.thread = 2 * plot->target % program.threads;
    plot->parcel_sent = false;
    plot->era++;
    memset(plot->last_ticket, 0, sizeof plot->last_ticket);
}

static void window_deal(window_t *window, bool last)
{
    window->epoch = window->fence_open ? FENCE : below(DICE, EPOCH_KINDS);
    window->fence_continues = window->epoch == FENCE && !last && one_in(DICE, 3);
    for (part_t *part = window->parts; part < window->parts + ranks; part++) {
        part->stored = part->updated = false;
        memset(part->reached_by, 0, sizeof part->reached_by);
        for (int i = PLOT_FIRST_FREE; part->size && i < PLOTS; i++)
            plot_deal(window, &part->plots[i]);
    }
}

/* Other threads of a round of locks begin and end epochs, which these calls would race with. */
static bool may_reach_all(const window_t *window, action_t action)
{
    return window->epoch == LOCK_ALL || program.threads == 1 ||
           (action != FLUSH_EVERY && action != FLUSH_LOCAL_EVERY && action != RFLUSH_EVERY);
}

/* Puts what the actor has done to the plot before what it does next, if the epoch has a way. */
bool separate(window_t *window, actor_t actor, plot_t *plot)
{
    static const action_t ways[] = {FLUSH, FLUSH_EVERY, RFLUSH, RFLUSH_EVERY,
                                    MARK,  ORDER,       ORDER,  ORDER};
    action_t way = ways[below(DICE, NATIVE ? COUNT(ways) : 2)];
    if (!epoch_is_passive(window) && !NATIVE)
        return false;
    if (!epoch_is_passive(window) && way != MARK)
        way = ORDER;
    if (!may_reach_all(window, way))
        way = FLUSH;
    step_add(window, actor, way, plot->target);
    if (way == RFLUSH || way == RFLUSH_EVERY || way == MARK)
        step_add(window, actor, AWAIT, plot->target);
    plot->era++;
    return true;
}

static void operations_write(window_t *window, actor_t actor, plot_t *plot)
{
    for (size_t left = any_magnitude(DICE, program.bulky ? 6 : 100); left; left--) {
        operation_write(window, actor, plot);
        const action_t completion = AWAIT + below(DICE, (NATIVE ? ORDER : RFLUSH) - AWAIT);
        if (one_in(DICE, program.bulky ? 3 : 30) && epoch_is_passive(window) &&
            may_reach_all(window, completion))
            step_add(window, actor, completion, plot->target);
    }
}

/* Locks the plot's target, and perhaps others or all. They go in rank order, as programs must. */
static void visit_write(window_t *window, actor_t actor, plot_t *plot)
{
    const bool every = program.threads == 1 && one_in(DICE, 8), several = one_in(DICE, 4);
    bool locked[RANKS_MOST], exclusive[RANKS_MOST];
    if (every)
        step_add(window, actor, LOCK_EVERY, 0);
    for (int target = 0; target < ranks; target++) {
        const bool same_thread = (actor.rank + target) % program.threads == actor.thread;
        locked[target] = target == plot->target || (several && same_thread && one_in(DICE, 2));
        exclusive[target] = !every && one_in(DICE, 2);
        if (locked[target] && !every)
            step_add(window, actor, exclusive[target] ? LOCK_EXCLUSIVE : LOCK_SHARED, target);
    }
    for (int target = 0; target < ranks; target++)
        if (locked[target] && window->parts[target].size && !one_in(DICE, 4))
            guard_write(window, actor, target, exclusive[target]);
    if (!one_in(DICE, 4))
        operations_write(window, actor, plot);
    if (every)
        step_add(window, actor, UNLOCK_EVERY, 0);
    for (int i = 0, first = (int)below(DICE, (size_t)ranks); i < ranks && !every; i++)
        if (locked[(first + i) % ranks])
            step_add(window, actor, UNLOCK, (first + i) % ranks);
    plot->era++;
}

static void burst_write(void)
{
    window_t *window = &program.window[below(DICE, (size_t)program.windows)];
    part_t *part = &window->parts[below(DICE, (size_t)ranks)];
    plot_t *plot = &part->plots[PLOT_FIRST_FREE + below(DICE, PLOTS - PLOT_FIRST_FREE)];
    if (!part->size)
        return;
    const actor_t actor = plot->use >= POOLED ? actor_draw(window, plot->target) : plot->owner;
    part->reached_by[actor.rank] = true;
    if (window->epoch == LOCK)
        visit_write(window, actor, plot);
    else
        operations_write(window, actor, plot);
}

void round_write(bool last)
{
    program.threads = one_in(DICE, 3) ? 1 + (int)below(DICE, (size_t)program.threads_most) : 1;
    for (int i = 0; i < THREADS_MOST; i++)
        program.scripts[i].end = &program.scripts[i].first;
    for (int i = 0; i < program.windows; i++)
        window_deal(&program.window[i], last);
    const size_t most = program.bulky ? 20 : 1000;
    for (size_t left = 1 + below(DICE, one_in(DICE, 3) ? most / 20 : most); left; left--)
        burst_write();
}
