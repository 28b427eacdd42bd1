/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The frame of a rank program: named cases, and a main() that runs them between oriel_init() and
 * oriel_finalize(). It needs no Criterion, so it runs under any launcher, debugger or sanitizer:
 *
 *     oriel-run -n 4 PROGRAM [--one-thread] [--contiguous-only] [--flavor NAME] PATTERN...
 *
 * A pattern such as 'locks/fair*' picks cases by "group/name"; --list prints them all.
 */
#ifndef TEST_SUPPORT_RANKS_H
#define TEST_SUPPORT_RANKS_H

#include "check.h"

#include <stdint.h>
#include <sys/types.h>

typedef struct rank_case {
    const char *name;
    void (*run)(void);
    int min_ranks;    /* In a smaller job the case is passed over. */
    bool each_flavor; /* Runs once for each value of `flavor` that the job can have. */
    struct rank_case *next;
} rank_case_t;

/* Defines a case; the arguments after its name are designated members of rank_case_t. */
#define CASE(group, title, ...)                                                                    \
    static void group##_##title(void);                                                             \
    __attribute__((constructor)) static void add_##group##_##title(void)                           \
    {                                                                                              \
        static rank_case_t entry = {#group "/" #title, .run = group##_##title, __VA_ARGS__};       \
        rank_case_add(&entry);                                                                     \
    }                                                                                              \
    static void group##_##title(void)

void rank_case_add(rank_case_t *entry);

#define COUNT(array) (sizeof(array) / sizeof(array)[0])

extern oriel_team_t world;
extern int rank, ranks;
extern int left, right; /* The neighbours in a ring of all ranks. */
extern bool one_host;
extern oriel_flavor_t flavor;

void barrier(void);
int64_t sum_over_ranks(int64_t mine);

/* Collective. */
pid_t pid_of(int other);
/* Returns when a signal has stopped that process of this host. */
void await_stop(pid_t process);

/* Zeroed memory; a failure ends the rank. */
void *allocate(size_t size);

/* Bytes that differ by seed and position, with no short period. */
void fill_pattern(void *memory, size_t size, uint64_t seed);
void *new_pattern(size_t size, uint64_t seed);
uint64_t next_random(uint64_t *state);

/* Stays out of the library for that long. */
void pause_ms(int milliseconds);

#endif
