/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs this rank's steps, and settles each operation at the first moment that it is complete. */
#include "program.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* What a thread has started. Both lists run from the newest step back. */
typedef struct {
    step_t *unsettled[WINDOWS_MOST][RANKS_MOST];
    step_t *requests;
} runner_t;

static runner_t runners[THREADS_MOST];

static void note(const step_t *step)
{
#define AS_TEXT(name) #name,
    static const char *const names[] = {EACH_ACTION(AS_TEXT)};
    check_note("round %zu, %s, epoch kind %d, step %zu: %s, op %d, %zu elements", program.round,
               step->window->title, step->window->epoch, step->number, names[step->action],
               step->op, step->elements);
}

static char *result_at(const step_t *step, size_t i)
{
    const layout_t *layout = &step->result.layout;
    return step->result.memory +
           (layout->places[i] - layout->low) * (ptrdiff_t)step->plot->element->extent;
}

static void result_check(const step_t *step)
{
    const plot_t *plot = step->plot;
    for (size_t i = 0; i < step->elements; i++) {
        const ptrdiff_t index = step->first + step->there.places[i];
        char *expected = step->expected + i * plot->element->extent;
        if (plot->use == GUARDED) {
            element_check(plot, index, result_at(step, i), result_at(step, 0),
                          "result under a lock");
        } else if (plot->use == TICKETS || plot->use == SWAPPED) {
            element_balance(plot, index, result_at(step, i), expected, step->thread);
            memcpy(expected, result_at(step, i), plot->element->extent); /* For tickets_check. */
        } else if (!values_equal(plot->element, result_at(step, i), expected)) {
            note(step);
            element_check(plot, index, result_at(step, i), expected, "result");
        }
    }
    for (size_t i = 0; i < step->elements; i++)
        memset(result_at(step, i), FILLER, plot->element->extent);
    for (size_t i = 0; i < step->result.bytes; i++)
        if ((unsigned char)step->result.memory[i] != FILLER) {
            note(step);
            FAIL("wrong result: byte %zu lies in a gap of the layout, and was written", i);
        }
}

/* The buffers are the program's again; spoiling them shows if the library still reads them. */
static void settle(step_t *step)
{
    if (step->result.memory)
        result_check(step);
    for (buffer_t *buffer = &step->origin; buffer <= &step->result; buffer++) {
        if (buffer->memory)
            explicit_bzero(buffer->memory, buffer->bytes);
        free(buffer->memory);
        layout_free(&buffer->layout);
        buffer->memory = NULL;
    }
}

static void settle_all(step_t **newest)
{
    for (; *newest; *newest = (*newest)->earlier)
        settle(*newest);
}

static void await(runner_t *runner)
{
    step_t *step = runner->requests;
    if (!step)
        return;
    runner->requests = step->earlier_request;
    for (int done = 0, tests = (int)(step->number % 3); !done && tests--;)
        OK(oriel_request_test(&step->request, &done));
    OK(oriel_request_wait(&step->request));
    settle(step);
    settle_all(&step->covered);
}

#define ORIGIN step->origin.base, step->origin.layout.count, step->origin.layout.type
#define RESULT step->result.base, step->result.layout.count, step->result.layout.type
#define THERE step->target, disp, step->there.count, step->there.type

static void swap_until_added(const step_t *step, ptrdiff_t disp, oriel_win_t win)
{
    const element_t *element = step->plot->element;
    _Alignas(16) char guess[WIDEST_ELEMENT], next[WIDEST_ELEMENT];
    do {
        memcpy(guess, step->result.base, element->extent);
        memcpy(next, guess, element->extent);
        value_combine(element, ORIEL_SUM, next, step->origin.base);
        OK(oriel_compare_and_swap(next, guess, step->result.base, element->type, step->target, disp,
                                  win));
        OK(oriel_win_flush_local(step->target, win));
    } while (!values_equal(element, guess, step->result.base));
}

static void read_and_rewrite(const step_t *step, ptrdiff_t disp, oriel_win_t win)
{
    OK(oriel_get(RESULT, THERE, win));
    OK(oriel_win_flush(step->target, win));
    int64_t next;
    memcpy(&next, result_at(step, 0), sizeof next);
    next++;
    for (size_t i = 0; i < step->elements; i++)
        memcpy(step->origin.base + step->origin.layout.places[i] * (ptrdiff_t)sizeof next, &next,
               sizeof next);
    if (step->number % 4 == 0)
        sched_yield(); /* Lets in whoever the lock does not keep out. */
    OK(oriel_put(ORIGIN, THERE, win));
}

static void operate(step_t *step, oriel_win_t win)
{
    const element_t *element = step->plot->element;
    const ptrdiff_t disp = plot_disp(step->window, step->plot, step->first);
    switch (step->action) {
    case PUT:
        if (step->notifies)
            NATIVE_OK(oriel_put_notify(ORIGIN, THERE, step->counter, win));
        else if (step->with_request)
            OK(oriel_rput(ORIGIN, THERE, win, &step->request));
        else
            OK(oriel_put(ORIGIN, THERE, win));
        break;
    case GET:
        if (step->notifies)
            NATIVE_OK(oriel_get_notify(RESULT, THERE, step->counter, win));
        else if (step->with_request)
            OK(oriel_rget(RESULT, THERE, win, &step->request));
        else
            OK(oriel_get(RESULT, THERE, win));
        break;
    case ACCUMULATE:
        if (step->notifies)
            NATIVE_OK(oriel_accumulate_notify(ORIGIN, THERE, step->op, step->counter, win));
        else if (step->with_request)
            OK(oriel_raccumulate(ORIGIN, THERE, step->op, win, &step->request));
        else
            OK(oriel_accumulate(ORIGIN, THERE, step->op, win));
        break;
    case GET_ACCUMULATE:
        if (step->with_request)
            OK(oriel_rget_accumulate(ORIGIN, RESULT, THERE, step->op, win, &step->request));
        else
            OK(oriel_get_accumulate(ORIGIN, RESULT, THERE, step->op, win));
        break;
    case FETCH_AND_OP:
        OK(oriel_fetch_and_op(step->origin.base, step->result.base, element->type, step->target,
                              disp, step->op, win));
        break;
    case COMPARE_AND_SWAP:
        OK(oriel_compare_and_swap(step->origin.base, step->compare, step->result.base,
                                  element->type, step->target, disp, win));
        break;
    case SWAP_UNTIL_ADDED:
        swap_until_added(step, disp, win);
        break;
    case READ_AND_REWRITE:
        read_and_rewrite(step, disp, win);
        break;
    default: {
        char *memory = plot_memory(step->window, step->plot, step->first);
        memcpy(step->result.base, memory, step->result.bytes);
        memcpy(memory, step->origin.base, step->origin.bytes);
    }
    }
    layout_drop_type(&step->there);
    layout_drop_type(&step->origin.layout);
    layout_drop_type(&step->result.layout);
}

static void synchronise(step_t *step, oriel_win_t win)
{
    const int target = step->target;
    switch (step->action) {
    case LOCK_SHARED:
        return OK(oriel_win_lock(ORIEL_LOCK_SHARED, target, 0, win));
    case LOCK_EXCLUSIVE:
        return OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, target, 0, win));
    case LOCK_EVERY:
        return OK(oriel_win_lock_all(0, win));
    case UNLOCK:
        return OK(oriel_win_unlock(target, win));
    case UNLOCK_EVERY:
        return OK(oriel_win_unlock_all(win));
    case FLUSH:
        return OK(oriel_win_flush(target, win));
    case FLUSH_EVERY:
        return OK(oriel_win_flush_all(win));
    case FLUSH_LOCAL:
        return OK(oriel_win_flush_local(target, win));
    case FLUSH_LOCAL_EVERY:
        return OK(oriel_win_flush_local_all(win));
    case RFLUSH:
        return NATIVE_OK(oriel_win_rflush(target, win, &step->request));
    case RFLUSH_EVERY:
        return NATIVE_OK(oriel_win_rflush(ORIEL_ALL_TARGETS, win, &step->request));
    case RFLUSH_LOCAL:
        return NATIVE_OK(oriel_win_rflush_local(target, win, &step->request));
    case MARK:
        return NATIVE_OK(oriel_win_mark(ORIEL_MARK_SELF, target, win, &step->request));
    default:
        return NATIVE_OK(oriel_win_order(target, win));
    }
}

static void step_run(runner_t *runner, step_t *step)
{
    const action_t action = step->action;
    step_t **unsettled = runner->unsettled[step->window->index];
    if (action == AWAIT)
        return await(runner);
    (step->plot ? operate : synchronise)(step, step->window->win);
    if (step->plot) {
        step->earlier = unsettled[step->target];
        unsettled[step->target] = step;
    } else if (action == UNLOCK || action == FLUSH || action == FLUSH_LOCAL) {
        settle_all(&unsettled[step->target]);
    } else if (action == UNLOCK_EVERY || action == FLUSH_EVERY || action == FLUSH_LOCAL_EVERY) {
        for (int target = 0; target < ranks; target++)
            settle_all(&unsettled[target]);
    }
    const bool covers = action >= RFLUSH && action <= MARK;
    if (covers) {
        step->covered = unsettled[step->target];
        unsettled[step->target] = NULL;
    }
    if (covers || step->with_request) {
        step->earlier_request = runner->requests;
        runner->requests = step;
    }
}

static void *script_run(void *runner)
{
    for (step_t *step = program.scripts[(runner_t *)runner - runners].first; step;
         step = step->next)
        step_run(runner, step);
    return NULL;
}

void scripts_run(void)
{
    pthread_t threads[THREADS_MOST];
    const int count = program.threads;
    memset(runners, 0, sizeof runners);
    for (int i = 1; i < count; i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, script_run, &runners[i]), 0);
    script_run(&runners[0]);
    for (int i = 1; i < count; i++)
        CHECK_EQ(pthread_join(threads[i], NULL), 0);
}

/* A thread's tickets for one element rise in the order in which it asked for them. */
static void tickets_check(const step_t *step)
{
    plot_t *plot = step->plot;
    if (!plot || plot->use != TICKETS || plot->element->extent < sizeof(uint32_t) ||
        step->window->ordering != ALL_ORDERS)
        return;
    for (size_t i = 0; i < step->elements; i++) {
        if (step->first + step->there.places[i] != 0)
            continue;
        const uint32_t ticket =
            (uint32_t)value_load(plot->element, step->expected + i * plot->element->extent).first;
        if (plot->last_ticket[step->thread].any &&
            (int32_t)(ticket - plot->last_ticket[step->thread].value) <= 0) {
            note(step);
            FAIL("wrong order: ticket %u came after %u", ticket,
                 plot->last_ticket[step->thread].value);
        }
        plot->last_ticket[step->thread].any = true;
        plot->last_ticket[step->thread].value = ticket;
    }
}

/* Call it when the epochs have closed. */
void scripts_finish(void)
{
    for (int thread = 0; thread < THREADS_MOST; thread++) {
        while (runners[thread].requests)
            await(&runners[thread]);
        for (step_t *step; (step = program.scripts[thread].first); free(step)) {
            program.scripts[thread].first = step->next;
            settle(step);
            tickets_check(step);
            layout_free(&step->there);
            free(step->expected);
        }
    }
}
