/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/syntax.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

const struct syntax syntax_bool = {
    .expected = "true or false",
    .words = (const struct word[]){{"false", 0},
                                   {"true", 1},
                                   {"0", 0},
                                   {"1", 1},
                                   {"no", 0},
                                   {"yes", 1},
                                   {"off", 0},
                                   {"on", 1},
                                   {"n", 0},
                                   {"y", 1},
                                   {0}},
};

const struct unit units_none[] = {{"", 1}, {0}};
const struct unit units_bytes[] = {
    {"", 1},        {"b", 1},        {"k", 0x1p10}, {"kb", 0x1p10}, {"kib", 0x1p10}, {"m", 0x1p20},
    {"mb", 0x1p20}, {"mib", 0x1p20}, {"g", 0x1p30}, {"gb", 0x1p30}, {"gib", 0x1p30}, {0}};
const struct unit units_milliseconds[] = {{"", 1e3},  {"s", 1e3},   {"sec", 1e3}, {"ms", 1},
                                          {"m", 6e4}, {"min", 6e4}, {"h", 36e5},  {0}};

static bool span_is(const char *text, size_t length, const char *word)
{
    while (length && isspace((unsigned char)*text))
        text++, length--;
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

bool syntax_is(const char *text, const char *word)
{
    return span_is(text, strlen(text), word);
}

static const struct word *find_word(const struct word *words, const char *text, size_t length)
{
    for (; words && words->text; words++)
        if (span_is(text, length, words->text))
            return words;
    return NULL;
}

static bool read_set(const struct syntax *syntax, const char *text, uint64_t *value)
{
    uint64_t set = 0;
    while (*text) {
        size_t length = strcspn(text, ", \t\r\n");
        const struct word *word = find_word(syntax->words, text, length);
        if (length && !word)
            return false;
        set |= length ? word->value : 0;
        text += MAX(length, 1);
    }
    *value = set;
    return true;
}

/*
 * Digits are read here because strtod's decimal point depends on the application's locale. A double
 * is exact only below 2^53, so larger numbers are refused.
 */
static bool read_number(const struct syntax *syntax, const char *text, uint64_t *value)
{
    double digits = 0, scale = 1;
    text += strspn(text, " \t");
    if (!isdigit((unsigned char)*text))
        return false;
    for (; isdigit((unsigned char)*text); text++)
        digits = 10 * digits + (*text - '0');
    if (*text == '.')
        for (text++; isdigit((unsigned char)*text); text++)
            digits = 10 * digits + (*text - '0'), scale *= 10;
    for (const struct unit *unit = syntax->units; unit->suffix; unit++) {
        double number = digits * unit->factor / scale;
        if (syntax_is(text, unit->suffix) && digits < 0x1p53 &&
            number <= MIN((double)syntax->most, 0x1p53 - 1) && number == (double)(uint64_t)number) {
            *value = (uint64_t)number;
            return true;
        }
    }
    return false;
}

bool syntax_read(const struct syntax *syntax, const char *text, uint64_t *value)
{
    if (syntax->is_set)
        return read_set(syntax, text, value);
    const struct word *word = find_word(syntax->words, text, strlen(text));
    if (word)
        *value = word->value;
    return word || (syntax->units && read_number(syntax, text, value));
}

void syntax_write(const struct syntax *syntax, uint64_t value, char text[VALUE_BYTES])
{
    size_t length = 0;
    for (const struct word *word = syntax->words; word && word->text; word++) {
        if (word->value == value) {
            (void)memccpy(text, word->text, 0, VALUE_BYTES);
            return;
        }
        if (syntax->is_set && (word->value & value))
            length += (size_t)snprintf(text + length, VALUE_BYTES - length, "%s%s",
                                       length ? "," : "", word->text);
    }
    if (!length)
        (void)snprintf(text, VALUE_BYTES, "%" PRIu64, value);
}
