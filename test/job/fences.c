/* SPDX-License-Identifier: BSD-3-Clause */
/* The messages that fences need among many ranks. All of them must go through UCX. */
#include "fabric.h"
#include "support/window.h"

#include <sys/resource.h>
#include <unistd.h>

enum { FENCES = 200 };

/* Closes the window. Rounded down, since a long wait sends a few to see who is alive. */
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
    return messages / FENCES;
}

static long rounds(void)
{
    return 32 - __builtin_clz(ranks - 1);
}

static bool have_a_tally(void)
{
    return !fabric_sees_all() && ranks > sysconf(_SC_NPROCESSORS_ONLN);
}

static window_t open_user_memory(void)
{
    flavor = ORIEL_FLAVOR_CREATE;
    return window_open(2 * sizeof(int64_t), NULL);
}

/* It comes first, since rank 0's shared memory stays mapped once it has been opened. */
CASE(fences, one_rank_that_cannot_open_the_tally_makes_all_do_without, .min_ranks = 16)
{
    struct rlimit usual;
    barrier(); /* makes the links */
    CHECK_EQ(getrlimit(RLIMIT_NOFILE, &usual), 0);
    if (rank == 1)
        CHECK_EQ(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, usual.rlim_max}), 0);
    const window_t w = open_user_memory();
    CHECK_EQ(setrlimit(RLIMIT_NOFILE, &usual), 0);
    CHECK_EQ(messages_per_epoch(w, true), rounds());
}

CASE(fences, need_a_message_for_each_round_or_with_a_tally_for_each_target, .min_ranks = 16)
{
    for (int puts = 0; puts < 2; puts++) {
        const long messages = messages_per_epoch(open_user_memory(), puts);
        if (have_a_tally())
            CHECK_EQ(messages, puts);
        else
            CHECK(messages <= rounds());
    }
}
