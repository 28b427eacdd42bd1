/* SPDX-License-Identifier: BSD-3-Clause */
/* The choices that follow from a reader's distance. A made-up clock says how long things take. */
#include "job/clock.h"
#include "path/direct.h"
#include "path/message.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { BLOCK = 8192, FAST_NS = 800, SLOW_NS = 3500 };

static char source[BLOCK], window[BLOCK];

static void put(struct target *target, long took_ns)
{
    const struct piece piece = piece_of_block(0, BLOCK, source, NULL);
    memset(source, source[0] + 1, BLOCK);
    clock_step(took_ns);
    direct_apply_any(target, (struct action)PUT_ACTION(0), &piece);
    clock_resume();
    cr_assert_arr_eq(window, source, BLOCK);
}

static bool bypasses(const struct target *target)
{
    return target_slowness(target) >= BYPASS_SLOWNESS;
}

/* Gives how many puts it takes to change the kind of store, or 0 if 1,000 do not. */
static int puts_until_a_change(struct target *target, long took_ns)
{
    const bool before = bypasses(target);
    for (int count = 1; count <= 1000; count++) {
        put(target, took_ns);
        if (bypasses(target) != before)
            return count;
    }
    return 0;
}

Test(bypass, begins_after_three_slow_puts_and_ends_when_they_are_fast_again)
{
    struct target target = {.hub = &(struct hub){0}, .rank = 1, .memory = (uintptr_t)window};
    cr_assert_eq(puts_until_a_change(&target, SLOW_NS), CPU_IS("amd") ? 3 : 0);
    cr_assert_eq(puts_until_a_change(&target, SLOW_NS), 0);
    cr_assert_eq(puts_until_a_change(&target, FAST_NS) > 1, CPU_IS("amd") != 0);
    cr_assert_eq(puts_until_a_change(&target, FAST_NS), 0);
}

Test(bypass, ignores_two_slow_puts_and_a_ranks_own_memory)
{
    struct target other = {.hub = &(struct hub){0}, .rank = 1, .memory = (uintptr_t)window};
    struct target self = {.hub = other.hub, .memory = other.memory};
    put(&other, SLOW_NS), put(&other, SLOW_NS);
    cr_assert_eq(puts_until_a_change(&other, FAST_NS), 0);
    cr_assert_eq(puts_until_a_change(&self, SLOW_NS), 0);
}

Test(bypass, samples_every_target_of_a_round)
{
    for (int count = 2; count <= 8; count++) {
        struct hub hub = {0};
        struct target targets[8];
        for (int i = 0; i < count; i++)
            targets[i] = (struct target){.hub = &hub, .rank = 1, .memory = (uintptr_t)window};
        for (int i = 0; i < 20000; i++)
            put(&targets[i % count], i % count ? FAST_NS : SLOW_NS);
        for (int i = 0; i < count; i++)
            cr_assert_eq(bypasses(&targets[i]), !i && CPU_IS("amd"), "%d of %d", i, count);
    }
}

Test(churn, follows_one_of_several_buffers_that_take_turns)
{
    struct churn churn = {0};
    for (int round = 0; round < 8; round++) {
        const bool rewrites = round / 2 % 2;
        source[BLOCK - 1] = (char)(source[BLOCK - 1] + rewrites);
        for (uintptr_t buffer = 0; buffer < 10; buffer++)
            churn_note(&churn, buffer, source, BLOCK);
        cr_assert_eq(churn.is_rewritten, rewrites, "round %d", round);
    }
}

Test(churn, forgets_a_buffer_that_does_not_come_again)
{
    struct churn churn = {0};
    for (uintptr_t i = 0; i < 100; i++) {
        source[0]++;
        churn_note(&churn, i < 2 ? 0 : i, source, BLOCK);
        cr_assert(i != 1 || churn.is_rewritten);
    }
    cr_assert_not(churn.is_rewritten);
}

/* Of 1,000 puts that the kernel copies at 20 bytes a nanosecond, and messages at 10. */
static int puts_by_message(size_t bytes, uint64_t fill_ns_per_kib, bool rewrites)
{
    static struct card card = {.has_thread = true};
    static struct control control;
    struct peer peer = {.card = &card, .had_head_start = {true, true}};
    struct target target = {.hub = &(struct hub){.control = &control}, .peer = &peer};
    char *data = calloc(bytes, 1);
    const struct piece piece = piece_of_block(0, bytes, data, NULL);
    int count = 0;
    peer.slow_copies = fill_ns_per_kib ? 3 : 0, peer.fill_ns_per_kib = fill_ns_per_kib;
    for (int i = 0; i < 1000; i++) {
        data[0] = (char)(data[0] + rewrites);
        clock_step(0);
        const bool by_message =
            race_picks_message(&target, (struct action)PUT_ACTION(0), bytes, false);
        race_sample(&target, &piece, true);
        race_count(&target, bytes);
        clock_step((long)bytes / (by_message ? 10 : 20));
        race_end_lap(&target);
        count += by_message;
    }
    clock_resume();
    free(data);
    return count;
}

Test(race, counts_what_the_kernels_copy_costs_a_program_that_rewrites_its_data)
{
    enum { NEIGHBOUR = 0, SLOW_NEIGHBOUR = 110, DISTANT = 400 };
    cr_assert_gt(puts_by_message(1 << 19, DISTANT, true), 900);
    cr_assert_gt(puts_by_message(1 << 17, SLOW_NEIGHBOUR, true), 900);
    cr_assert_lt(puts_by_message(1 << 19, DISTANT, false), 100);
    cr_assert_lt(puts_by_message(1 << 19, SLOW_NEIGHBOUR, true), 100);
    cr_assert_lt(puts_by_message(1 << 17, NEIGHBOUR, true), 100);
}
