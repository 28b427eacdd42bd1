/* SPDX-License-Identifier: BSD-3-Clause */
/* Writes one legal operation, and applies it to the model. */
#include "program.h"

#include <stdlib.h>
#include <string.h>

enum { GOT = 1, PUT_TO = 2, FETCHED = 4, ACCUMULATED = 8 };
enum { UCP_ELEMENTS_MOST = 24 }; /* Each is a round trip or two. */

typedef struct {
    window_t *window;
    actor_t actor;
    plot_t *plot;
    action_t action;
    oriel_op_t op;
    size_t elements;
    ptrdiff_t first;
    layout_t there;
} draft_t;

static bool fetches(action_t action)
{
    return action != PUT && action != ACCUMULATE;
}

static bool is_single(action_t action)
{
    return action == FETCH_AND_OP || action == COMPARE_AND_SWAP || action == SWAP_UNTIL_ADDED;
}

static bool is_atomic(action_t action)
{
    return action >= ACCUMULATE && action <= SWAP_UNTIL_ADDED;
}

static bool can_accumulate(const window_t *window, const element_t *element)
{
    const size_t data = element->fields[0].bytes + element->fields[1].bytes;
    return !window->ucp_atomics || (data == element->extent && (data == 4 || data == 8));
}

/* False if the plot's use allows nothing now. */
static bool choose_action(draft_t *draft)
{
    const plot_t *plot = draft->plot;
    const bool atomics = can_accumulate(draft->window, plot->element);
    const bool swaps = element_is_integer(plot->element) && (NATIVE || plot->element->extent <= 8);
    do
        draft->op = below(DICE, ORIEL_NO_OP + 1);
    while (!element_takes(plot->element, draft->op));
    switch (plot->use) {
    case LOCAL:
        draft->action = LOAD_AND_STORE;
        break;
    case PARCEL:
        draft->action = below(DICE, atomics ? GET_ACCUMULATE : ACCUMULATE);
        break;
    case POOLED:
        draft->action = ACCUMULATE;
        draft->op = plot->pooled_op;
        break;
    case TICKETS:
    case SWAPPED:
        draft->action = one_in(DICE, 2) ? GET_ACCUMULATE : FETCH_AND_OP;
        draft->op = plot->use == TICKETS ? ORIEL_SUM : ORIEL_REPLACE;
        if (plot->use == TICKETS && swaps && epoch_is_passive(draft->window) && one_in(DICE, 30))
            draft->action = SWAP_UNTIL_ADDED;
        break;
    default:
        draft->action = below(DICE, !atomics ? ACCUMULATE : COMPARE_AND_SWAP + swaps);
    }
    if (draft->action == GET)
        draft->op = ORIEL_NO_OP;
    else if (!is_atomic(draft->action) || draft->action == COMPARE_AND_SWAP ||
             (draft->action == ACCUMULATE && draft->op == ORIEL_NO_OP))
        draft->op = ORIEL_REPLACE;
    return !plot->parcel_sent && (atomics || !is_atomic(draft->action));
}

/* Thresholds are powers of two, or a few headers short of one. */
static size_t choose_size(const draft_t *draft)
{
    size_t most = draft->plot->count;
    if (draft->window->ucp_atomics && is_atomic(draft->action))
        most = one_in(DICE, 10) ? MIN(most, UCP_ELEMENTS_MOST) : MIN(most, 2);
    if (is_single(draft->action))
        return 1;
    if (one_in(DICE, 100))
        return 0;
    if (!program.bulky)
        return any_magnitude(DICE, one_in(DICE, 8) ? most : MIN(most, 8));
    if (one_in(DICE, 3))
        return one_in(DICE, 4) ? most : 1 + below(DICE, most);
    const size_t power = (size_t)256 << below(DICE, 13);
    const size_t near = (power + 32 - below(DICE, 256)) / draft->plot->element->extent;
    return near && near <= most ? near : any_magnitude(DICE, most);
}

static int choose_depth(uint64_t *dice, const draft_t *draft)
{
    if (is_single(draft->action) || draft->action == LOAD_AND_STORE || !one_in(dice, 4))
        return 0;
    return 1 + (int)below(dice, draft->elements > 1000 ? 2 : 3);
}

/* False if the layout does not fit the plot, or no displacement leads to it. */
static bool choose_place(draft_t *draft)
{
    const plot_t *plot = draft->plot;
    draft->there = layout_draw(DICE, plot->element, draft->elements, choose_depth(DICE, draft),
                               draft->actor.rank == draft->window->me);
    const size_t span = (size_t)(draft->there.high - draft->there.low);
    if (span > plot->count)
        return false;
    /* Operations meet most often at the plot's ends. */
    const size_t room = plot->count - MAX(span, 1), end = below(DICE, 4);
    draft->first = (ptrdiff_t)(end == 0 ? 0 : end == 1 ? room : below(DICE, room + 1));
    draft->first -= draft->there.low;
    const ptrdiff_t byte =
        (ptrdiff_t)plot->offset + draft->first * (ptrdiff_t)plot->element->extent;
    return byte >= 0 && (size_t)byte % draft->window->parts[plot->target].unit == 0;
}

static unsigned kinds_of(const draft_t *draft)
{
    if (!is_atomic(draft->action))
        return draft->action == GET ? GOT : PUT_TO;
    return (fetches(draft->action) ? FETCHED : 0) | (draft->op != ORIEL_NO_OP ? ACCUMULATED : 0);
}

/* The earlier accesses whose order against these the window does not promise. */
static unsigned conflicts_of(unsigned kinds, unsigned ordering)
{
    unsigned conflicts = PUT_TO;
    if (kinds & (PUT_TO | ACCUMULATED))
        conflicts |= GOT;
    if (kinds & PUT_TO || (kinds & ACCUMULATED && !(ordering & WAR)))
        conflicts |= FETCHED;
    if (kinds & (PUT_TO | GOT) || (kinds & ACCUMULATED && !(ordering & WAW)) ||
        (kinds & FETCHED && !(ordering & RAW)))
        conflicts |= ACCUMULATED;
    return conflicts;
}

static bool make_legal(const draft_t *draft)
{
    plot_t *plot = draft->plot;
    const unsigned kinds = kinds_of(draft);
    unsigned earlier = 0;
    for (size_t i = 0; i < draft->elements; i++) {
        const struct access access = plot->accesses[draft->first + draft->there.places[i]];
        earlier |= access.era == plot->era ? access.kinds : 0;
    }
    if (earlier & conflicts_of(kinds, draft->window->ordering) &&
        (one_in(DICE, 2) || !separate(draft->window, draft->actor, plot)))
        return false;
    for (size_t i = 0; i < draft->elements; i++) {
        struct access *access = &plot->accesses[draft->first + draft->there.places[i]];
        *access =
            (struct access){plot->era, kinds | (access->era == plot->era ? access->kinds : 0)};
    }
    return true;
}

static buffer_t buffer_draw(uint64_t *dice, const draft_t *draft, const char *contents)
{
    const element_t *element = draft->plot->element;
    const ptrdiff_t extent = (ptrdiff_t)element->extent;
    buffer_t buffer = {
        .layout = layout_draw(dice, element, draft->elements, choose_depth(dice, draft), true)};
    buffer.bytes = (size_t)((buffer.layout.high - buffer.layout.low) * extent);
    buffer.memory = memset(allocate(buffer.bytes), FILLER, buffer.bytes);
    buffer.base = (char *)((uintptr_t)buffer.memory - (uintptr_t)(buffer.layout.low * extent));
    for (size_t i = 0; contents && i < draft->elements; i++)
        memcpy(buffer.memory + (buffer.layout.places[i] - buffer.layout.low) * extent,
               contents + i * element->extent, element->extent);
    return buffer;
}

static char *operands_draw(const draft_t *draft)
{
    const plot_t *plot = draft->plot;
    char *operands = allocate(draft->elements * plot->element->extent);
    if (plot->use == TICKETS || plot->use == GUARDED)
        for (size_t i = 0; i < draft->elements; i++)
            value_store(plot->element, operands + i * plot->element->extent, (value_t){1, 0});
    else if (draft->op != ORIEL_NO_OP)
        values_draw(DICE, plot->element, draft->op, operands, draft->elements);
    return operands;
}

/* Fills in the step of the rank that runs it, from the model as it is before the operation. */
static void step_fill(step_t *step, const draft_t *draft, const char *operands, uint64_t dice)
{
    const size_t extent = draft->plot->element->extent;
    step->plot = draft->plot;
    step->op = draft->op;
    step->elements = draft->elements;
    step->first = draft->first;
    step->there = draft->there;
    step->with_request = epoch_is_passive(draft->window) && draft->action <= GET_ACCUMULATE &&
                         !step->notifies && one_in(&dice, 4);
    if (draft->op != ORIEL_NO_OP)
        step->origin = buffer_draw(&dice, draft, operands);
    program.operations += draft->action != LOAD_AND_STORE;
    if (!fetches(draft->action))
        return;
    step->result = buffer_draw(&dice, draft, NULL);
    step->expected = allocate(draft->elements * extent);
    for (size_t i = 0; i < draft->elements; i++)
        memcpy(step->expected + i * extent,
               plot_model(draft->plot, draft->first + draft->there.places[i]), extent);
}

static void commit(draft_t *draft)
{
    plot_t *plot = draft->plot;
    const element_t *element = plot->element;
    part_t *part = &draft->window->parts[plot->target];
    step_t *step = step_add(draft->window, draft->actor, draft->action, plot->target);
    char *operands = operands_draw(draft), compare[WIDEST_ELEMENT] = {0};
    oriel_op_t op = draft->op;
    if (draft->action == COMPARE_AND_SWAP) {
        values_draw(DICE, element, ORIEL_REPLACE, compare, 1);
        if (one_in(DICE, 2))
            memcpy(compare, plot_model(plot, draft->first), element->extent);
        if (!values_equal(element, compare, plot_model(plot, draft->first)))
            op = ORIEL_NO_OP;
    }
    plot->parcel_sent = plot->use == PARCEL;
    const size_t counter = plot->parcel_sent ? COUNTER_PARCELS : COUNTER_ANY;
    const bool notifies =
        plot->parcel_sent || (NATIVE && draft->action <= ACCUMULATE && one_in(DICE, 40));
    const uint64_t private_dice = next_random(DICE);
    part->counters[counter] += notifies;
    part->stored |= plot->use == LOCAL || plot->use == PARCEL;
    part->updated |= draft->action != GET;
    if (step) {
        step->notifies = notifies;
        step->counter = counter;
        memcpy(step->compare, compare, sizeof compare);
        step_fill(step, draft, operands, private_dice);
    }
    for (size_t i = 0; i < draft->elements; i++)
        value_combine(element, op, plot_model(plot, draft->first + draft->there.places[i]),
                      operands + i * element->extent);
    if (!step)
        layout_free(&draft->there);
    free(operands);
}

void operation_write(window_t *window, actor_t actor, plot_t *plot)
{
    draft_t draft = {.window = window, .actor = actor, .plot = plot};
    if (!choose_action(&draft))
        return;
    draft.elements = choose_size(&draft);
    if (choose_place(&draft) && (plot->use != OWNED || make_legal(&draft)))
        commit(&draft);
    else
        layout_free(&draft.there);
}

static void guard_commit(draft_t draft, size_t first, size_t end)
{
    draft.first = (ptrdiff_t)first;
    draft.elements = end - first;
    draft.there = layout_draw(DICE, WORD, draft.elements, 0, draft.actor.rank == draft.window->me);
    commit(&draft);
}

/* A reader gets all the guarded words. A writer adds 1 to each, in a way that is not atomic. */
void guard_write(window_t *window, actor_t actor, int target, bool exclusive)
{
    plot_t *plot = &window->parts[target].plots[PLOT_GUARDED];
    draft_t draft = {.window = window, .actor = actor, .plot = plot, .op = ORIEL_SUM};
    if (!exclusive) {
        draft.action = GET;
        draft.op = ORIEL_NO_OP;
        guard_commit(draft, 0, plot->count);
    } else if (window->ucp_atomics || one_in(DICE, 2)) {
        draft.action = READ_AND_REWRITE;
        guard_commit(draft, 0, plot->count);
    } else {
        draft.action = ACCUMULATE;
        guard_commit(draft, 0, plot->count / 2);
        guard_commit(draft, plot->count / 2, plot->count);
    }
}
