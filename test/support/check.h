/* SPDX-License-Identifier: BSD-3-Clause */
/* Checks for code that runs in a rank. A failed one says where and why, and exits with status 1. */
#ifndef TEST_SUPPORT_CHECK_H
#define TEST_SUPPORT_CHECK_H

#include <oriel.h>
#include <stdbool.h>
#include <stddef.h>

#undef FAIL /* Unit tests also see the macro of that name in src/base. */
#define FAIL(...) check_fail(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s is false", #condition))
#define CHECK_EQ(actual, expected)                                                                 \
    check_equal(__FILE__, __LINE__, #actual, (long long)(actual), (long long)(expected))
#define CHECK_BYTES(actual, expected, size)                                                        \
    check_bytes(__FILE__, __LINE__, #actual, actual, expected, size)
/* The call succeeds. */
#define OK(call) check_status(__FILE__, __LINE__, #call, call, ORIEL_OK, NULL)
/* The call gives `status`, and a message that matches an extended regular expression. */
#define REFUSED(call, status, pattern)                                                             \
    check_status(__FILE__, __LINE__, #call, call, status, pattern)

/* Says what the calling thread is at, for the report of a later failure. */
void check_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The case that is running, for the same report. */
extern char check_case[128];

_Noreturn void check_fail(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void check_equal(const char *file, int line, const char *what, long long actual,
                 long long expected);
void check_bytes(const char *file, int line, const char *what, const void *actual,
                 const void *expected, size_t size);
void check_status(const char *file, int line, const char *call, oriel_status_t actual,
                  oriel_status_t expected, const char *pattern);

#endif
