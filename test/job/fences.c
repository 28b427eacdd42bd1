/* SPDX-License-Identifier: BSD-3-Clause */
/* The messages that fences need among many ranks. All of them must go through UCX. */
#include "fabric.h"
#include "support/window.h"

#include <sys/resource.h>

enum { FENCES = 200 };

/* Closes the window. Rounded, since a few come early, or only ask who is alive. */
static long messages_per_epoch(window_t w, bool puts)
{
    OK(oriel_win_fence(0, w.win));
    const long before = fabric_counts().messages;
    for (int64_t round = 1; round <= FENCES; round++) {
        if (puts)
            put_word(&w, &round, right, round % 2);
        OK(oriel_win_fence(0, w.win));
        CHECK_EQ(w.words[round % 2], puts * round);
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
CASE(fences, one_rank_that_cannot_open_the_tally_makes_all_do_without, .min_ranks = 16)
{
    struct rlimit usual;
    barrier(); /* makes the links */
    CHECK_EQ(getrlimit(RLIMIT_NOFILE, &usual), 0);
    if (rank == 2)
        CHECK_EQ(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, usual.rlim_max}), 0);
    const window_t w = open_user_memory();
    CHECK_EQ(setrlimit(RLIMIT_NOFILE, &usual), 0);
    CHECK_EQ(messages_per_epoch(w, true), rounds());
}

/* Ranks alternate between two hosts, so 0 and 1 are the leaders. */
CASE(fences, without_operations_only_leaders_send, .min_ranks = 16)
{
    CHECK_EQ(messages_per_epoch(open_user_memory(), false),
             fabric_sees_all() ? rounds() : !one_host && rank < 2);
}

/* Between hosts each rank also answers its left; but rank 0's put rides, so rank 1 need not. */
CASE(fences, operations_on_members_and_partners_need_no_answer, .min_ranks = 16)
{
    CHECK_EQ(messages_per_epoch(open_user_memory(), true), fabric_sees_all() ? rounds()
                                                           : one_host        ? 1
                                                                             : 2);
}
