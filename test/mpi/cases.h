/* SPDX-License-Identifier: BSD-3-Clause */
/* Self-checking cases in MPI, built once for each adapter. Many stand for faults that MPIs had. */
#ifndef TEST_MPI_CASES_H
#define TEST_MPI_CASES_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

struct test_case {
    const char *name;
    void (*run)(void);
    int ranks; /* A case for one rank needs a job of its own, and is run by name. */
    int threads;
    struct test_case *next;
};

void add_case(struct test_case *added);

/* CASE(name, ranks) or CASE(name, ranks, .threads = level), followed by the body. */
#define CASE(function, ...)                                                                        \
    static void function(void);                                                                    \
    __attribute__((constructor)) static void add_##function(void)                                  \
    {                                                                                              \
        static struct test_case added = {                                                          \
            .name = #function, .run = function, .ranks = __VA_ARGS__};                             \
        add_case(&added);                                                                          \
    }                                                                                              \
    static void function(void)

extern int me, np, left, right;
extern bool use_create;

/* Records a failure and carries on, so that collective calls still match. */
__attribute__((format(printf, 2, 3))) bool check(bool good, const char *format, ...);

#define FAILS(call, class) check_class(call, class, #call)
void check_class(int code, int want, const char *call);

void *zeroed(size_t count, size_t size);

/* Sleeps outside MPI. */
void nap(int ms);

/* Passes the time while MPI makes progress. */
void dawdle(int ms);

/* Collective: a window of the job's flavor with `count` elements, holding `init` or zeros. */
void *open_on(MPI_Comm comm, MPI_Info info, size_t count, int unit, const void *init, MPI_Win *win);
void *open_window(size_t count, int unit, const void *init, MPI_Win *win);
void close_window(MPI_Win *win, void *base);

/* Collective, outside any epoch: makes everyone's finished updates visible to local loads. */
void settle(MPI_Win win);

MPI_Group group_of(int rank);
void *attribute(MPI_Win win, int key);

#endif
