/* SPDX-License-Identifier: BSD-3-Clause */
#include "check.h"

#include <regex.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

char check_case[128];
static _Thread_local char note[256];

void check_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
}

void check_fail(const char *file, int line, const char *format, ...)
{
    char why[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "%s:%d: FAILED on rank %d in %s [%s]: %s\n", file, line,
                  oriel_team_rank(oriel_team_world()), check_case, note, why);
    _exit(1); /* Other threads may be inside the library, so no exit handler may run. */
}

void check_equal(const char *file, int line, const char *what, long long actual, long long expected)
{
    if (actual != expected)
        check_fail(file, line, "%s is %lld, not %lld", what, actual, expected);
}

void check_bytes(const char *file, int line, const char *what, const void *actual,
                 const void *expected, size_t size)
{
    if (size == 0 || memcmp(actual, expected, size) == 0)
        return;
    const unsigned char *got = actual;
    const unsigned char *wanted = expected;
    size_t i = 0;
    while (i < size - 1 && got[i] == wanted[i])
        i++;
    check_fail(file, line, "byte %zu of %zu in %s is 0x%02x, not 0x%02x", i, size, what, got[i],
               wanted[i]);
}

static bool matches(const char *text, const char *pattern)
{
    regex_t regex;
    if (regcomp(&regex, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        FAIL("bad pattern %s", pattern);
    bool found = regexec(&regex, text, 0, NULL, 0) == 0;
    regfree(&regex);
    return found;
}

void check_status(const char *file, int line, const char *call, oriel_status_t actual,
                  oriel_status_t expected, const char *pattern)
{
    if (actual != expected)
        check_fail(file, line, "%s gave \"%s\" (%s), not \"%s\"", call, oriel_status_text(actual),
                   actual == ORIEL_OK ? "" : oriel_last_error(), oriel_status_text(expected));
    if (pattern && !matches(oriel_last_error(), pattern))
        check_fail(file, line, "%s said \"%s\", which does not match /%s/", call,
                   oriel_last_error(), pattern);
}
