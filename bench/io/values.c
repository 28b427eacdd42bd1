/* SPDX-License-Identifier: BSD-3-Clause */
#include "io/values.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct unit {
    const char *name;
    double scale;
} unit_t;

static const unit_t count_units[] = {{"", 1}, {"k", 0x1p10}, {"m", 0x1p20}, {"g", 0x1p30}, {0}};
static const unit_t byte_units[] = {{"", 1},         {"b", 1},
                                    {"byte", 1},     {"bytes", 1},
                                    {"k", 0x1p10},   {"kb", 0x1p10},
                                    {"kib", 0x1p10}, {"m", 0x1p20},
                                    {"mb", 0x1p20},  {"mib", 0x1p20},
                                    {"g", 0x1p30},   {"gb", 0x1p30},
                                    {"gib", 0x1p30}, {0}};
/* Keyboards give either the micro sign or the Greek letter. */
static const unit_t duration_units[] = {{"", 1e9},        {"ns", 1},         {"us", 1e3},
                                        {"\u00b5s", 1e3}, {"\u03bcs", 1e3},  {"usec", 1e3},
                                        {"ms", 1e6},      {"msec", 1e6},     {"s", 1e9},
                                        {"sec", 1e9},     {"secs", 1e9},     {"second", 1e9},
                                        {"seconds", 1e9}, {"min", 60e9},     {"mins", 60e9},
                                        {"minute", 60e9}, {"minutes", 60e9}, {0}};
static const unit_t factor_units[] = {{"", 100}, {"x", 100}, {0}};
static const unit_t *const units[] = {[QUANTITY_COUNT] = count_units,
                                      [QUANTITY_BYTES] = byte_units,
                                      [QUANTITY_DURATION] = duration_units,
                                      [QUANTITY_HUNDREDTHS] = factor_units};

static bool is_filler(char character)
{
    return character == ' ' || character == '-' || character == '_';
}

static bool same_name(const char *typed, size_t length, const char *name)
{
    for (const char *end = typed + length;; typed++, name++) {
        while (typed < end && is_filler(*typed))
            typed++;
        while (is_filler(*name))
            name++;
        if (typed == end || *name == '\0')
            return typed == end && *name == '\0';
        if (tolower((unsigned char)*typed) != tolower((unsigned char)*name))
            return false;
    }
}

static bool list_has(const list_t *list, size_t item)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == item)
            return true;
    return false;
}

static bool append(list_t *list, size_t item)
{
    if (list_has(list, item))
        return true;
    if (list->count == LIST_MAX)
        return false;
    list->items[list->count++] = item;
    return true;
}

bool list_add_doubling(list_t *list, size_t first, size_t last)
{
    for (; first < last; first *= 2)
        if (!append(list, first))
            return false;
    return append(list, last);
}

size_t list_largest(const list_t *list)
{
    size_t largest = 0;
    for (size_t i = 0; i < list->count; i++)
        largest = list->items[i] > largest ? list->items[i] : largest;
    return largest;
}

/* Reads a number and its unit, and moves `text` to the comma, colon or end behind them. */
static bool read_number(const char **text, quantity_t quantity, size_t *number)
{
    const char *start = *text + strspn(*text, " ");
    char *suffix;
    double value = strtod(start, &suffix);
    size_t length = strcspn(suffix, ",:");
    /* In "1,024" the comma groups digits; that is not the list of 1 and 24. */
    bool leading_zero = start[0] == '0' && isdigit((unsigned char)start[1]);
    if (suffix == start || leading_zero || memchr(suffix, '-', length))
        return false;
    *text = suffix + length;
    const unit_t *unit = units[quantity];
    while (unit->name && !same_name(suffix, length, unit->name))
        unit++;
    value *= unit->scale;
    if (!unit->name || !(value >= 0 && value < 0x1p53) || fabs(value - round(value)) > 1e-3)
        return false;
    *number = (size_t)round(value);
    return true;
}

static bool read_range(const char **text, quantity_t quantity, list_t *list)
{
    size_t first, last;
    if (!read_number(text, quantity, &first))
        return false;
    if (**text != ':')
        return append(list, first);
    ++*text;
    return read_number(text, quantity, &last) && first > 0 && last >= first &&
           list_add_doubling(list, first, last);
}

bool read_numbers(const char *text, quantity_t quantity, list_t *list)
{
    list->count = 0;
    while (read_range(&text, quantity, list)) {
        if (*text != ',')
            return *text == '\0';
        text++;
    }
    return false;
}

bool read_choices(const char *text, names_t names, list_t *list)
{
    list->count = 0;
    for (;; text++) {
        size_t length = strcspn(text, ",");
        bool known = false;
        for (size_t i = 0; names(i); i++)
            if (same_name(text, length, names(i)) || same_name(text, length, "all"))
                known = append(list, i);
        text += length;
        if (!known || *text == '\0')
            return known;
    }
}
