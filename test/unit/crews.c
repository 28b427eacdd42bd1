/* SPDX-License-Identifier: BSD-3-Clause */
#include "win/crew.h"

#include "support/check.h"
#include "support/ranks.h"

#include <criterion/criterion.h>

enum { RANKS_MOST = 200 };

static struct crew crews[RANKS_MOST];
static uint64_t hosts[RANKS_MOST];

static void check_members(int own)
{
    const struct crew *crew = &crews[own];
    cr_assert(crew->size <= CREW_MOST && crew->members[crew->seat] == own);
    for (int seat = 0; seat < crew->size; seat++) {
        const int member = crew->members[seat];
        cr_assert(hosts[member] == hosts[own] && crews[member].seat == seat);
        cr_assert(crews[member].size == crew->size);
        cr_assert(crews[member].members[0] == crew->members[0]);
    }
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
    cr_assert(crews[from].seat == 0 && crews[from].rounds[rounds - 1].to == leader);
    return count_heard(leader, rounds - 1, heard) + count_heard(from, rounds - 1, heard);
}

/* Gives the number of crews. */
static int check_crews(int count)
{
    int leaders = 0;
    for (int own = 0; own < count; own++) {
        check_members(own);
        leaders += crews[own].seat == 0;
        if (crews[own].seat)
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
    for (int count = 1; count <= RANKS_MOST; count++) {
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
