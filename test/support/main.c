/* SPDX-License-Identifier: BSD-3-Clause */
/* The main() of a rank program; see ranks.h. */
#include "ranks.h"

#include <fnmatch.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *const flavor_names[] = {[ORIEL_FLAVOR_CREATE] = "create",
                                           [ORIEL_FLAVOR_ALLOCATE] = "allocate",
                                           [ORIEL_FLAVOR_DYNAMIC] = "dynamic",
                                           [ORIEL_FLAVOR_SHARED] = "shared"};
static const char *flavor_pattern = "*";
static rank_case_t *cases;
static rank_case_t **cases_end = &cases;

void rank_case_add(rank_case_t *entry)
{
    *cases_end = entry;
    cases_end = &entry->next;
}

/* Rank 0 names each case as it starts, so the last line shows where a job hung. */
static void run_once(const rank_case_t *entry)
{
    (void)snprintf(check_case, sizeof check_case, "%s%s%s", entry->name,
                   entry->each_flavor ? " " : "", entry->each_flavor ? flavor_names[flavor] : "");
    check_note("%s", "");
    if (rank == 0)
        (void)fprintf(stderr, "case %s\n", check_case);
    entry->run();
    barrier();
}

static void run_case(const rank_case_t *entry)
{
    if (!entry->each_flavor) {
        flavor = ORIEL_FLAVOR_ALLOCATE;
        run_once(entry);
        return;
    }
    oriel_flavor_t last = one_host ? ORIEL_FLAVOR_SHARED : ORIEL_FLAVOR_DYNAMIC;
    for (oriel_flavor_t next = ORIEL_FLAVOR_CREATE; next <= last; next++) {
        flavor = next;
        if (fnmatch(flavor_pattern, flavor_names[flavor], 0) == 0)
            run_once(entry);
    }
}

static void run_matching(const char *pattern)
{
    bool found = false;
    for (const rank_case_t *entry = cases; entry; entry = entry->next) {
        if (fnmatch(pattern, entry->name, 0) != 0)
            continue;
        found = true;
        if (ranks >= entry->min_ranks)
            run_case(entry);
    }
    if (!found)
        FAIL("no case matches %s; --list prints them", pattern);
}

/* Asking the library would make endpoints, and some cases are about their first use. */
static bool all_on_one_host(void)
{
    char mine[64] = "";
    char all[ranks][sizeof mine];
    CHECK(gethostname(mine, sizeof mine - 1) == 0);
    OK(oriel_team_allgather(mine, all, sizeof mine, world));
    for (int i = 0; i < ranks; i++)
        if (strcmp(all[i], mine) != 0)
            return false;
    return true;
}

static void join(unsigned flags)
{
    OK(oriel_init(
        &(oriel_init_params_t){.struct_size = sizeof(oriel_init_params_t), .flags = flags}));
    world = oriel_team_world();
    rank = oriel_team_rank(world);
    ranks = oriel_team_size(world);
    left = (rank + ranks - 1) % ranks;
    right = (rank + 1) % ranks;
    one_host = all_on_one_host();
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"one-thread", no_argument, NULL, 't'},
                                            {"contiguous-only", no_argument, NULL, 'c'},
                                            {"flavor", required_argument, NULL, 'f'},
                                            {"list", no_argument, NULL, 'l'},
                                            {0}};
    unsigned flags = 0;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        switch (option) {
        case 't':
            flags |= ORIEL_INIT_ONE_THREAD;
            break;
        case 'c':
            flags |= ORIEL_INIT_CONTIGUOUS_ONLY;
            break;
        case 'f':
            flavor_pattern = optarg;
            break;
        case 'l':
            for (const rank_case_t *entry = cases; entry; entry = entry->next)
                puts(entry->name);
            return 0;
        default:
            return 2;
        }
    }
    if (optind == argc)
        FAIL("name the cases to run; --list prints them");
    join(flags);
    for (int i = optind; i < argc; i++)
        run_matching(argv[i]);
    OK(oriel_finalize());
    return 0;
}
