/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Runs random programs, one for each seed:
 *
 *     SEED=1 PROGRAMS=20 oriel-run -n 4 test/random/programs random/threads
 *
 * SECONDS_MOST ends the run early. A program that takes STUCK_SECONDS counts as hung. One program
 * in BULKY_ONE_IN has a few large operations, and not many small ones.
 */
#include "program.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

program_t program;

static uint64_t setting(const char *name, uint64_t fallback)
{
    const char *text = getenv(name);
    char *end = NULL;
    const uint64_t value = text ? strtoull(text, &end, 10) : fallback;
    if (text && (end == text || *end))
        FAIL("%s is \"%s\", not a number", name, text);
    return value;
}

/* Names the seed when a rank hangs or crashes. The signal then takes its course. */
static void on_signal(int number)
{
    char line[sizeof check_case + 32] = "hung or crashed in ";
    const char *end = stpcpy(stpcpy(strchr(line, '\0'), check_case), "\n");
    if (write(STDERR_FILENO, line, (size_t)(end - line)) >= 0)
        (void)raise(number);
}

static void round_run(bool last)
{
    check_note("round %zu", program.round);
    round_write(last);
    for (int i = 0; i < program.windows; i++)
        epoch_open(&program.window[i]);
    scripts_run();
    for (int i = 0; i < program.windows; i++)
        epoch_close(&program.window[i]);
    scripts_finish();
}

static uint64_t program_run(uint64_t seed, int threads_most)
{
    (void)snprintf(check_case, sizeof check_case, "the program with SEED=%" PRIu64 " on %d ranks",
                   seed, ranks);
    program = (program_t){.dice = next_random(&seed), .threads_most = threads_most};
    program.bulky = one_in(DICE, setting("BULKY_ONE_IN", 3));
    program.windows = 1 + (int)below(DICE, WINDOWS_MOST);
    for (int i = 0; i < program.windows; i++) {
        program.window[i].index = i;
        window_make(&program.window[i]);
    }
    for (size_t rounds = 1 + below(DICE, 12); program.round < rounds; program.round++)
        round_run(program.round == rounds - 1);

    uint64_t balances[RANKS_MOST], balance = 0;
    for (int i = 0; i < THREADS_MOST; i++)
        balance += program.scripts[i].balance;
    OK(oriel_team_allgather(&balance, balances, sizeof balance, world));
    for (int i = 0; i < ranks; i++)
        balance += i == rank ? 0 : balances[i];
    if (balance)
        FAIL("wrong results: a contended update was lost, doubled or torn");
    for (int i = 0; i < program.windows; i++)
        window_unmake(&program.window[i]);
    return program.operations;
}

static void programs_run(int threads_most)
{
    static const int signals[] = {SIGALRM, SIGABRT, SIGSEGV, SIGBUS};
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND};
    const uint64_t first = setting("SEED", 1), programs = setting("PROGRAMS", 1);
    const time_t end = time(NULL) + (time_t)setting("SECONDS_MOST", INT32_MAX);
    uint64_t done = 0, operations = 0;
    CHECK(ranks <= RANKS_MOST);
    for (size_t i = 0; i < COUNT(signals); i++)
        CHECK_EQ(sigaction(signals[i], &action, NULL), 0);
    while (done < programs && !sum_over_ranks(time(NULL) >= end)) {
        alarm((unsigned)(setting("STUCK_SECONDS", 100) * setting("TEST_TIME_SCALE", 1)));
        operations += program_run(first + done++, threads_most);
    }
    alarm(0);
    operations = (uint64_t)sum_over_ranks((int64_t)operations);
    if (rank == 0)
        printf("%" PRIu64 " programs from seed %" PRIu64
               " on %d ranks agree with the model: %" PRIu64 " operations\n",
               done, first, ranks, operations);
}

CASE(random, threads, .min_ranks = 1)
{
    programs_run(THREADS_MOST);
}

CASE(random, one_thread, .min_ranks = 1)
{
    programs_run(1);
}
