/* SPDX-License-Identifier: BSD-3-Clause */
/* Reading and writing the values of settings and info keys, as people type them. */
#ifndef ORIEL_BASE_SYNTAX_H
#define ORIEL_BASE_SYNTAX_H

#include "base/base.h"

enum { VALUE_BYTES = 32 };

struct unit {
    const char *suffix;
    double factor;
};

struct word {
    const char *text;
    uint64_t value;
};

/* A value is one of the words, or a number if there are units. Both tables end with NULL. */
struct syntax {
    const char *expected;
    const struct word *words;
    const struct unit *units;
    uint64_t most;
    bool is_set; /* any number of words with commas between, and their values or-ed */
};

extern const struct syntax syntax_bool;
extern const struct unit units_none[], units_bytes[], units_milliseconds[];

bool syntax_read(const struct syntax *syntax, const char *text, uint64_t *value);
void syntax_write(const struct syntax *syntax, uint64_t value, char text[VALUE_BYTES]);

/* Whether `text` is `word`, letter case and surrounding spaces aside. */
bool syntax_is(const char *text, const char *word);

#endif
