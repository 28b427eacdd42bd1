/* SPDX-License-Identifier: BSD-3-Clause */
#include "win/crew.h"

#include "support/check.h"
#include "support/ranks.h"

#include <criterion/criterion.h>

enum { RANKS_MOST = 200 };

static struct crew crews[RANKS_MOST];
static uint64_t hosts[RANKS_MOST];

/* Follows a note for a rank from one leader to the next. */
static int deliver(int leader, int target)
{
    for (int round = 0; round < crews[leader].round_count; round++)
        if (crew_passes_on(&crews[leader], target, round))
            leader = crews[leader].rounds[round].to;
    return leader;
}

static void check_member(int own, int count)
{
    const struct crew *crew = &crews[own];
    int size = 0;
    for (int other = 0; other < count; other++) {
        size += crews[other].leader == crew->leader;
        cr_assert_eq(deliver(crew->leader, other), crews[other].leader);
    }
    cr_assert(size == crew->size && size <= CREW_MOST && hosts[crew->leader] == hosts[own]);
}

/* Counts the ranks whose arrival a leader knows of after so many rounds. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as there are rounds */
static int count_heard(int leader, int rounds, bool *heard)
{
    if (!rounds) {
        const bool is_new = !heard[leader];
        heard[leader] = true;
        return is_new ? crews[leader].size : 0;
    }
    const int from = crews[leader].rounds[rounds - 1].from;
    cr_assert(crews[from].leader == from && crews[from].rounds[rounds - 1].to == leader);
    return count_heard(leader, rounds - 1, heard) + count_heard(from, rounds - 1, heard);
}

/* Gives the number of crews. */
static int check_crews(int count)
{
    int leaders = 0;
    for (int own = 0; own < count; own++) {
        check_member(own, count);
        leaders += crews[own].leader == own;
        if (crews[own].leader != own)
            cr_assert_eq(crews[own].round_count, 0);
        else
            cr_assert_eq(count_heard(own, crews[own].round_count, (bool[RANKS_MOST]){0}), count);
    }
    cr_assert_lt(1 << crews[0].round_count, 2 * leaders);
    return leaders;
}

Test(crews, are_as_few_as_can_be_and_their_leaders_hear_of_every_rank)
{
    uint64_t seed = 1;
    for (int count = 1; count <= RANKS_MOST; count += 1 + count / 16) {
        const uint64_t host_count = 1 + next_random(&seed) % (count % 2 ? 3 : count);
        int on_host[RANKS_MOST] = {0}, fewest = 0;
        for (int own = 0; own < count; own++) {
            hosts[own] = next_random(&seed) % host_count;
            fewest += on_host[hosts[own]]++ % CREW_MOST == 0;
        }
        for (int own = 0; own < count; own++)
            cr_assert_eq(crew_form(&crews[own], own, count, hosts, sizeof *hosts), ORIEL_OK);
        cr_assert_eq(check_crews(count), fewest);
        for (int own = 0; own < count; own++)
            crew_of_one(&crews[own], own, count);
        cr_assert_eq(check_crews(count), count);
    }
}
