/* SPDX-License-Identifier: BSD-3-Clause */
#include "value.h"

#include <float.h>
#include <string.h>

#if LDBL_MANT_DIG == 113
typedef long double quadruple_t;
#else
typedef __float128 quadruple_t;
#endif

#define BIT(op) (1U << ORIEL_##op)
enum {
    ALWAYS = BIT(REPLACE) | BIT(NO_OP),
    ARITHMETIC = ALWAYS | BIT(SUM) | BIT(PROD),
    REAL = ARITHMETIC | BIT(MIN) | BIT(MAX),
    LOGICAL = ALWAYS | BIT(LAND) | BIT(LOR) | BIT(LXOR),
    BITWISE = ALWAYS | BIT(BAND) | BIT(BOR) | BIT(BXOR),
    INTEGER = REAL | LOGICAL | BITWISE,
    LOCATING = ALWAYS | BIT(MINLOC) | BIT(MAXLOC),
};

/* clang-format off */
#define ONE(name, ops, number, type) \
    {#name, ORIEL_##name, sizeof(type), ops, {{number, 0, sizeof(type)}}}
#define BOTH(type, type2) struct { type a; type2 b; }
#define TWO(name, ops, number, type, number2, type2) \
    {#name, ORIEL_##name, sizeof(BOTH(type, type2)), ops, \
     {{number, 0, sizeof(type)}, {number2, MAX(sizeof(type), sizeof(type2)), sizeof(type2)}}}
/* clang-format on */

/* NOLINTBEGIN(bugprone-branch-clone): the two halves of a pair may be equally wide */
const element_t element_kinds[ELEMENT_KINDS] = {
    ONE(INT64, INTEGER, SIGNED, int64_t),
    ONE(UINT64, INTEGER, UNSIGNED, uint64_t),
    ONE(INT32, INTEGER, SIGNED, int32_t),
    ONE(DOUBLE, REAL, DOUBLE, double),
    ONE(BYTE, BITWISE, UNSIGNED, char),
    ONE(BOOL, LOGICAL, TRUTH, bool),
    ONE(INT8, INTEGER, SIGNED, int8_t),
    ONE(UINT8, INTEGER, UNSIGNED, uint8_t),
    ONE(INT16, INTEGER, SIGNED, int16_t),
    ONE(UINT16, INTEGER, UNSIGNED, uint16_t),
    ONE(UINT32, INTEGER, UNSIGNED, uint32_t),
    ONE(FLOAT, REAL, SINGLE, float),
    ONE(LONG_DOUBLE, REAL, EXTENDED, long double),
    TWO(FLOAT_COMPLEX, ARITHMETIC, SINGLE, float, SINGLE, float),
    TWO(DOUBLE_COMPLEX, ARITHMETIC, DOUBLE, double, DOUBLE, double),
    TWO(LONG_DOUBLE_COMPLEX, ARITHMETIC, EXTENDED, long double, EXTENDED, long double),
    TWO(INT_INT, LOCATING, SIGNED, int, SIGNED, int),
    TWO(FLOAT_INT, LOCATING, SINGLE, float, SIGNED, int),
    TWO(FLOAT_FLOAT, LOCATING, SINGLE, float, SINGLE, float),
    TWO(DOUBLE_DOUBLE, LOCATING, DOUBLE, double, DOUBLE, double),
    TWO(SHORT_INT, LOCATING, SIGNED, short, SIGNED, int),
    TWO(LONG_INT, LOCATING, SIGNED, long, SIGNED, int),
    TWO(DOUBLE_INT, LOCATING, DOUBLE, double, SIGNED, int),
    TWO(LONG_DOUBLE_INT, LOCATING, EXTENDED, long double, SIGNED, int),
    ONE(INT128, INTEGER, SIGNED, __int128_t),
    ONE(FLOAT128, REAL, QUADRUPLE, quadruple_t),
    TWO(FLOAT128_COMPLEX, ARITHMETIC, QUADRUPLE, quadruple_t, QUADRUPLE, quadruple_t),
};
/* NOLINTEND(bugprone-branch-clone) */

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "integers are cut by copying");

typedef union {
    __uint128_t bits;
    float single;
    double twice;
    long double extended;
    quadruple_t quadruple;
} number_bits_t;

/* What no program computes stands for anything that is not a whole number. */
#define WHOLE(x) ((x) > -1e9F && (x) < 1e9F && (x) == (int32_t)(x) ? (int32_t)(x) : INT32_MIN)

static __int128_t field_load(const struct field *field, const char *from)
{
    number_bits_t number = {0};
    const size_t unused = 8 * (sizeof number.bits - field->bytes);
    if (field->number == ABSENT)
        return 0;
    memcpy(&number, from + field->offset, field->bytes);
    switch (field->number) {
    case SINGLE:
        return WHOLE((double)number.single);
    case DOUBLE:
        return WHOLE(number.twice);
    case EXTENDED:
        return WHOLE(number.extended);
    case QUADRUPLE:
        return WHOLE(number.quadruple);
    case SIGNED:
        return (__int128_t)(number.bits << unused) >> unused;
    default:
        return (__int128_t)number.bits;
    }
}

static void field_store(const struct field *field, char *to, __int128_t value)
{
    number_bits_t number = {(__uint128_t)value};
    switch (field->number) {
    case ABSENT:
        return;
    case SINGLE:
        number.single = (float)(int32_t)value;
        break;
    case DOUBLE:
        number.twice = (int32_t)value;
        break;
    case EXTENDED:
        number.extended = (int32_t)value;
        break;
    case QUADRUPLE:
        number.quadruple = (int32_t)value;
        break;
    default:
        break;
    }
    memcpy(to + field->offset, &number, field->bytes);
}

value_t value_load(const element_t *element, const void *from)
{
    return (value_t){field_load(&element->fields[0], from), field_load(&element->fields[1], from)};
}

void value_store(const element_t *element, void *to, value_t value)
{
    field_store(&element->fields[0], to, value.first);
    field_store(&element->fields[1], to, value.second);
}

/* Padding and the sign of a zero do not count. */
bool values_equal(const element_t *element, const void *one, const void *other)
{
    if (memcmp(one, other, element->extent) == 0)
        return true;
    const value_t a = value_load(element, one), b = value_load(element, other);
    return a.first == b.first && a.second == b.second;
}

uint64_t value_digest(const element_t *element, const void *from, uint64_t salt)
{
    const value_t value = value_load(element, from);
    const uint64_t words[] = {(uint64_t)value.first, (uint64_t)(value.first >> 64),
                              (uint64_t)value.second};
    for (size_t i = 0; i < COUNT(words); i++) {
        uint64_t state = salt ^ words[i];
        salt = next_random(&state);
    }
    return salt;
}

static value_t value_draw(uint64_t bits, const element_t *element, oriel_op_t op)
{
    const number_t number = element->fields[0].number;
    const int sign = bits & 1 ? 1 : -1;
    if (number == TRUTH)
        return (value_t){bits & 1, 0};
    if (element_is_integer(element)) /* Logical operations need zeros. */
        return (value_t){bits % 8 ? (__int128_t)((__uint128_t)bits * 0xd1342543de82ef95U) : 0, 0};
    if (op == ORIEL_PROD) /* A unit keeps the product small. */
        return element->fields[1].number && bits & 2 ? (value_t){0, sign} : (value_t){sign, 0};
    /* Few values, so that pairs tie. */
    return (value_t){(int8_t)bits / (element_takes(element, ORIEL_MINLOC) ? 16 : 1),
                     (int8_t)(bits >> 8)};
}

void values_draw(uint64_t *dice, const element_t *element, oriel_op_t op, void *to, size_t count)
{
    memset(to, 0, count * element->extent);
    for (size_t i = 0; i < count; i++)
        value_store(element, (char *)to + i * element->extent,
                    value_draw(next_random(dice), element, op));
}

static value_t combined(oriel_op_t op, value_t a, value_t b)
{
    const __uint128_t x = (__uint128_t)a.first, y = (__uint128_t)b.first; /* These wrap. */
    const bool wins_tie = b.first == a.first && b.second < a.second;
    switch (op) {
    case ORIEL_SUM:
        return (value_t){(__int128_t)(x + y), a.second + b.second};
    case ORIEL_PROD:
        return (value_t){(__int128_t)(x * y) - a.second * b.second,
                         a.first * b.second + a.second * b.first};
    case ORIEL_MIN:
    case ORIEL_MINLOC:
        return b.first < a.first || wins_tie ? b : a;
    case ORIEL_MAX:
    case ORIEL_MAXLOC:
        return b.first > a.first || wins_tie ? b : a;
    case ORIEL_LAND:
        return (value_t){x && y, 0};
    case ORIEL_LOR:
        return (value_t){x || y, 0};
    case ORIEL_LXOR:
        return (value_t){!x != !y, 0};
    case ORIEL_BAND:
        return (value_t){a.first & b.first, 0};
    case ORIEL_BOR:
        return (value_t){a.first | b.first, 0};
    case ORIEL_BXOR:
        return (value_t){a.first ^ b.first, 0};
    default:
        FAIL("operation %d has no formula", op);
    }
}

void value_combine(const element_t *element, oriel_op_t op, void *into, const void *operand)
{
    if (op == ORIEL_REPLACE)
        memcpy(into, operand, element->extent);
    else if (op != ORIEL_NO_OP)
        value_store(element, into,
                    combined(op, value_load(element, into), value_load(element, operand)));
}
