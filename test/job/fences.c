/* SPDX-License-Identifier: BSD-3-Clause */
/* The messages that fences need among many ranks. All of them must go through UCX. */
#include "fabric.h"
#include "support/window.h"

#include <sys/resource.h>

enum { FENCES = 200, NOBODY = -1 };

/* Closes the window. Rounded, since a few come early, or only ask who is alive. */
static long messages_per_epoch(window_t w, int target)
{
    OK(oriel_win_fence(0, w.win));
    const long before = fabric_counts().messages;
    for (int64_t round = 1; round <= FENCES; round++) {
        if (target != NOBODY)
            put_word(&w, &round, target, round % 2);
        OK(oriel_win_fence(0, w.win));
        CHECK_EQ(w.words[round % 2], target == NOBODY ? 0 : round);
    }
    const long messages = fabric_counts().messages - before;
    window_close(&w);
    return (messages + FENCES / 2) / FENCES;
}

static long rounds(void)
{
    return 32 - __builtin_clz(ranks - 1);
}

static window_t open_user_memory(void)
{
    flavor = ORIEL_FLAVOR_CREATE;
    return window_open(2 * sizeof(int64_t), NULL);
}

/* It comes first, since a leader's shared memory stays mapped once it has been opened. */
CASE(fences, one_rank_that_cannot_map_its_leader_makes_all_do_without_crews, .min_ranks = 16)
{
    struct rlimit usual;
    barrier(); /* makes the links */
    CHECK_EQ(getrlimit(RLIMIT_NOFILE, &usual), 0);
    if (rank == 2)
        CHECK_EQ(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, usual.rlim_max}), 0);
    const window_t w = open_user_memory();
    CHECK_EQ(setrlimit(RLIMIT_NOFILE, &usual), 0);
    CHECK_EQ(messages_per_epoch(w, right), rounds());
}

/* Ranks alternate between two hosts, so 0 and 1 are the leaders. */
CASE(fences, without_operations_only_leaders_send, .min_ranks = 16)
{
    CHECK_EQ(messages_per_epoch(open_user_memory(), NOBODY),
             fabric_sees_all() ? rounds() : !one_host && rank < 2);
}

/* With crews of one, the right neighbour is a partner. On two hosts, rank 1 is rank 0's. */
CASE(fences, puts_need_no_answer_and_ride_on_a_round_to_a_partner, .min_ranks = 16)
{
    const bool has_crews = !fabric_sees_all();
    CHECK_EQ(messages_per_epoch(open_user_memory(), right),
             has_crews ? 1 + (!one_host && rank == 1) : rounds());
    CHECK_EQ(messages_per_epoch(open_user_memory(), left),
             has_crews ? 1 + (!one_host && rank == 0) : 1 + rounds());
}

/* Each rank answers one put with a refusal and an acknowledgement. Nobody asks for more. */
CASE(fences, only_a_target_without_a_key_is_asked_for_its_verdict, .min_ranks = 16)
{
    flavor = ORIEL_FLAVOR_DYNAMIC;
    window_t w = window_open(2 * sizeof(int64_t), NULL);
    OK(oriel_win_fence(0, w.win));
    const long before = fabric_counts().messages;
    for (int64_t round = 1; round <= FENCES; round++) {
        put_word(&w, &round, left, round % 2);
        put_word(&w, &round, right, 2);
        REFUSED(oriel_win_fence(0, w.win), ORIEL_ERR_RANGE, "outside the memory attached");
        CHECK_EQ(w.words[round % 2], round);
    }
    const long messages = (fabric_counts().messages - before + FENCES / 2) / FENCES;
    CHECK(messages <= (fabric_sees_all() ? rounds() + 3 : 5));
    window_close(&w);
}

/* The other ranks have mapped rank 0's first control words, which have no room for counters. */
CASE(fences, a_leader_whose_counters_are_overruled_makes_all_do_without_crews, .min_ranks = 16)
{
    flavor = ORIEL_FLAVOR_CREATE;
    const window_t w =
        window_open(2 * sizeof(int64_t), INFO({"oriel_info_mismatch", "safest"},
                                              {"oriel_counters", rank ? "1000" : "1"}));
    CHECK_EQ(messages_per_epoch(w, right), rounds());
}
