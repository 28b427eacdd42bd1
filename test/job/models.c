/* SPDX-License-Identifier: BSD-3-Clause */
/* Window-out and window-in, in both memory models. */
#include "support/window.h"

#include <string.h>

static void in_both_models(void (*test)(const window_t *, bool separate))
{
    for (int asked = 0; asked < 2; asked++) {
        const char *model = asked ? "separate" : "unified";
        const bool separate = asked && flavor != ORIEL_FLAVOR_SHARED;
        check_note("%s", model);
        window_t w = window_open(4099, INFO({"oriel_memory_model", model}, {"oriel_counters", "1"},
                                            {"alloc_shared_noncontig", "true"}));
        CHECK_EQ(window_attr(w.win).model, separate ? ORIEL_MODEL_SEPARATE : ORIEL_MODEL_UNIFIED);
        CHECK(strcmp(window_info(w.win, "oriel_memory_model"), separate ? "separate" : "unified") ==
              0);
        test(&w, separate);
        window_close(&w);
    }
}

static void lock_all(const window_t *w)
{
    OK(oriel_win_lock_all(0, w->win));
    barrier();
}

static void store_out_get(const window_t *w, bool separate)
{
    lock_all(w);
    w->words[0] = 1;
    barrier();
    if (separate)
        CHECK_EQ(read_word(w, right, 0), 0);
    barrier();
    OK(oriel_win_out(w->win));
    barrier();
    CHECK_EQ(read_word(w, right, 0), 1);
    OK(oriel_win_unlock_all(w->win));
}

CASE(models, a_get_sees_a_store_after_window_out, .each_flavor = true)
{
    in_both_models(store_out_get);
}

static void put_in_load(const window_t *w, bool separate)
{
    const int64_t sent[] = {1, 2, 3};
    lock_all(w);
    write_word(w, sent[0], right, 0);
    barrier();
    if (separate)
        CHECK_EQ(w->words[0], 0);
    OK(oriel_win_in(w->win));
    CHECK_EQ(w->words[0], sent[0]);
    barrier();

    OK(oriel_put_notify(&sent[1], 1, ORIEL_INT64, right, word_at(w, right, 1), 1, ORIEL_INT64, 0,
                        w->win));
    OK(oriel_counter_wait(0, 1, w->win));
    if (separate)
        CHECK_EQ(w->words[1], 0);
    OK(oriel_win_in(w->win));
    CHECK_EQ(w->words[1], sent[1]);
    OK(oriel_win_unlock_all(w->win));

    OK(oriel_win_fence(0, w->win));
    put_word(w, &sent[2], right, 2);
    OK(oriel_win_fence(0, w->win));
    CHECK_EQ(w->words[2], sent[2]);
}

CASE(models, a_load_sees_a_put_after_window_in, .each_flavor = true)
{
    in_both_models(put_in_load);
}

static void store_out_put(const window_t *w, bool separate)
{
    lock_all(w);
    w->words[0] = 1;
    OK(oriel_win_out(w->win));
    w->words[1] = 1;
    barrier();
    write_word(w, 2, right, 0);
    write_word(w, 2, right, 1);
    barrier();
    window_settle(w);
    CHECK_EQ(w->words[0], 2);
    CHECK_EQ(w->words[1], separate ? 1 : 2); /* The late window-out overwrote the put. */
    OK(oriel_win_unlock_all(w->win));
}

CASE(models, a_store_is_safe_from_overwriting_a_put_after_window_out, .each_flavor = true)
{
    in_both_models(store_out_put);
}

/* Even bytes are stored, odd ones are put, and the two directions run while the puts land. */
static void neighbouring_bytes(const window_t *w, bool separate)
{
    unsigned char sent[w->size / 2];
    oriel_type_t odd;
    (void)separate;
    OK(oriel_type_vector(sizeof sent, 1, 2, ORIEL_BYTE, &odd));
    lock_all(w);
    for (int round = 1; round <= 10; round++) {
        memset(sent, 100 + round, sizeof sent);
        OK(oriel_put(sent, sizeof sent, ORIEL_BYTE, right, byte_at(w, right, 1), 1, odd, w->win));
        for (size_t i = 0; i < w->size; i += 2) {
            w->bytes[i] = round;
            if (i % 256 == 0)
                OK(round % 2 ? oriel_win_in(w->win) : oriel_win_sync(w->win));
        }
        OK(oriel_win_flush(right, w->win));
        window_settle(w);
        for (size_t i = 0; i < w->size; i++)
            CHECK_EQ(w->bytes[i], i % 2 * 100 + round);
        CHECK_EQ(read_word(w, right, 100), w->words[100]);
        barrier();
    }
    OK(oriel_win_unlock_all(w->win));
    OK(oriel_type_free(&odd));
}

CASE(models, neither_direction_loses_a_neighbouring_byte, .each_flavor = true)
{
    in_both_models(neighbouring_bytes);
}

/* MPI's rules: an unlock by the owner publishes its stores, and its lock fetches updates. */
static void own_lock(const window_t *w, bool separate)
{
    (void)separate;
    for (int64_t round = 1; round <= 2; round++) {
        OK(round == 1 ? oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, rank, 0, w->win)
                      : oriel_win_lock_all(0, w->win));
        CHECK_EQ(w->words[1], 1 - round);
        w->words[0] = round;
        OK(round == 1 ? oriel_win_unlock(rank, w->win) : oriel_win_unlock_all(w->win));
        barrier();
        OK(oriel_win_lock(ORIEL_LOCK_SHARED, right, 0, w->win));
        CHECK_EQ(read_word(w, right, 0), round);
        write_word(w, -round, right, 1);
        OK(oriel_win_unlock(right, w->win));
        barrier();
    }
}

CASE(models, locks_of_the_owner_reconcile, .each_flavor = true)
{
    in_both_models(own_lock);
}

enum ending { BY_FENCE, BY_UNLOCK, BY_UNLOCK_ALL, ENDINGS };

static void fetch_into_window(const window_t *w, enum ending ending, size_t index)
{
    OK(ending == BY_FENCE    ? oriel_win_fence(0, w->win)
       : ending == BY_UNLOCK ? oriel_win_lock(ORIEL_LOCK_SHARED, right, 0, w->win)
                             : oriel_win_lock_all(0, w->win));
    get_word(w, &w->words[index], right, 0);
    OK(ending == BY_FENCE    ? oriel_win_fence(ORIEL_MODE_NOSUCCEED, w->win)
       : ending == BY_UNLOCK ? oriel_win_unlock(right, w->win)
                             : oriel_win_unlock_all(w->win));
}

static void get_and_pass_on(const window_t *w, bool separate)
{
    (void)separate;
    w->words[0] = 42;
    for (enum ending ending = 0; ending < ENDINGS; ending++) {
        fetch_into_window(w, ending, 1 + ending);
        barrier();
        OK(oriel_win_lock(ORIEL_LOCK_SHARED, right, 0, w->win));
        CHECK_EQ(read_word(w, right, 1 + ending), 42);
        barrier(); /* the unlock would publish this rank's word */
        OK(oriel_win_unlock(right, w->win));
    }
}

CASE(models, the_end_of_an_epoch_publishes_what_its_gets_have_stored, .each_flavor = true)
{
    in_both_models(get_and_pass_on);
}
