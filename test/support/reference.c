/* SPDX-License-Identifier: BSD-3-Clause */
#include "reference.h"

#include <complex.h>
#include <float.h>
#include <string.h>

#if LDBL_MANT_DIG == 113
typedef long double quad;
typedef long double complex quad_complex;
#else
typedef __float128 quad;
typedef _Complex float __attribute__((mode(TC))) quad_complex;
#endif

enum {
    ANY = 1 << ORIEL_REPLACE | 1 << ORIEL_NO_OP,
    ARITHMETIC = ANY | 1 << ORIEL_SUM | 1 << ORIEL_PROD,
    ORDERED = ARITHMETIC | 1 << ORIEL_MIN | 1 << ORIEL_MAX,
    LOGICAL = ANY | 1 << ORIEL_LAND | 1 << ORIEL_LOR | 1 << ORIEL_LXOR,
    BITWISE = ANY | 1 << ORIEL_BAND | 1 << ORIEL_BOR | 1 << ORIEL_BXOR,
    INTEGRAL = ORDERED | LOGICAL | BITWISE,
    LOCATING = ANY | 1 << ORIEL_MINLOC | 1 << ORIEL_MAXLOC,
};

/* A quarter are 0, for the logical operations; the rest use every bit. */
static __uint128_t any_bits(uint64_t random)
{
    return random % 4 ? (__uint128_t)next_random(&random) << 64 | next_random(&random) : 0;
}

static double quarters(uint64_t random)
{
    return (double)(random % 201) / 4 - 25;
}

static __uint128_t on_bits(__uint128_t a, __uint128_t b, oriel_op_t op)
{
    const __uint128_t results[] = {
        [ORIEL_SUM] = a + b,  [ORIEL_PROD] = a * b,    [ORIEL_LAND] = a && b,
        [ORIEL_LOR] = a || b, [ORIEL_LXOR] = !a != !b, [ORIEL_BAND] = a & b,
        [ORIEL_BOR] = a | b,  [ORIEL_BXOR] = a ^ b,    [ORIEL_REPLACE] = b};
    return results[op];
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and statements */
#define FUNCTIONS(name, type, invention, combination, equality)                                    \
    typedef type __attribute__((aligned(1))) name##_t;                                             \
    static void invent_##name(void *element, uint64_t random)                                      \
    {                                                                                              \
        name##_t *a = element;                                                                     \
        invention;                                                                                 \
    }                                                                                              \
    static void combine_##name(void *into, const void *from, oriel_op_t op)                        \
    {                                                                                              \
        name##_t *a = into;                                                                        \
        const name##_t *b = from;                                                                  \
        combination;                                                                               \
    }                                                                                              \
    static bool equal_##name(const void *one, const void *other)                                   \
    {                                                                                              \
        const name##_t *a = one;                                                                   \
        const name##_t *b = other;                                                                 \
        return equality;                                                                           \
    }

#define ARITHMETIC_RESULT (op == ORIEL_SUM ? *a + *b : op == ORIEL_PROD ? *a * *b : *b)
#define EXTREME_OR(otherwise)                                                                      \
    (op == ORIEL_MIN ? (*a < *b ? *a : *b) : op == ORIEL_MAX ? (*a > *b ? *a : *b) : otherwise)
#define INTEGER(name, type)                                                                        \
    FUNCTIONS(name, type, *a = (type)any_bits(random), *a = EXTREME_OR((type)on_bits(*a, *b, op)), \
              *a == *b)
#define REAL(name, type)                                                                           \
    FUNCTIONS(name, type, *a = quarters(random), *a = EXTREME_OR(ARITHMETIC_RESULT), *a == *b)
#define COMPLEX(name, type)                                                                        \
    FUNCTIONS(name, type, *a = quarters(random) + quarters(random >> 32) * I,                      \
              *a = ARITHMETIC_RESULT, *a == *b)
/* Few values, so that ties are common. */
#define PAIR(name, value_type, index_type)                                                         \
    typedef struct {                                                                               \
        value_type value;                                                                          \
        index_type index;                                                                          \
    } name##_pair;                                                                                 \
    FUNCTIONS(name, name##_pair,                                                                   \
              (a->value = (int)(random % 3) - 1, a->index = (int)(random >> 54) - 512),            \
              if (op == ORIEL_REPLACE ||                                                           \
                  (a->value == b->value ? b->index < a->index                                      \
                                        : (b->value < a->value) == (op == ORIEL_MINLOC)))(         \
                  a->value = b->value, a->index = b->index),                                       \
              a->value == b->value && a->index == b->index)
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
INTEGER(BYTE, unsigned char)
INTEGER(BOOL, bool)
INTEGER(INT8, int8_t)
INTEGER(UINT8, uint8_t)
INTEGER(INT16, int16_t)
INTEGER(UINT16, uint16_t)
INTEGER(INT32, int32_t)
INTEGER(UINT32, uint32_t)
INTEGER(INT64, int64_t)
INTEGER(UINT64, uint64_t)
INTEGER(INT128, __int128_t)
REAL(FLOAT, float)
REAL(DOUBLE, double)
REAL(LONG_DOUBLE, long double)
REAL(FLOAT128, quad)
COMPLEX(FLOAT_COMPLEX, float complex)
COMPLEX(DOUBLE_COMPLEX, double complex)
COMPLEX(LONG_DOUBLE_COMPLEX, long double complex)
COMPLEX(FLOAT128_COMPLEX, quad_complex)
PAIR(INT_INT, int, int)
PAIR(FLOAT_INT, float, int)
PAIR(FLOAT_FLOAT, float, float)
PAIR(DOUBLE_DOUBLE, double, double)
PAIR(SHORT_INT, short, int)
PAIR(LONG_INT, long, int)
PAIR(DOUBLE_INT, double, int)
PAIR(LONG_DOUBLE_INT, long double, int)

#define ROW(name, ops, ...) \
    {#name, ORIEL_##name, sizeof(name##_t), __VA_ARGS__, ops, invent_##name, combine_##name, equal_##name}
#define SCALAR(name, ops) ROW(name, ops, sizeof(name##_t), 0, 0)
#define LOCATED(name) ROW(name, LOCATING, sizeof((name##_t){0}.value), offsetof(name##_t, index), \
                          sizeof((name##_t){0}.index))

const reference_t references[REFERENCE_TYPES] = {
    SCALAR(BYTE, BITWISE), SCALAR(BOOL, LOGICAL),
    SCALAR(INT8, INTEGRAL), SCALAR(UINT8, INTEGRAL), SCALAR(INT16, INTEGRAL),
    SCALAR(UINT16, INTEGRAL), SCALAR(INT32, INTEGRAL), SCALAR(UINT32, INTEGRAL),
    SCALAR(INT64, INTEGRAL), SCALAR(UINT64, INTEGRAL), SCALAR(INT128, INTEGRAL),
    SCALAR(FLOAT, ORDERED), SCALAR(DOUBLE, ORDERED), SCALAR(LONG_DOUBLE, ORDERED),
    SCALAR(FLOAT128, ORDERED),
    SCALAR(FLOAT_COMPLEX, ARITHMETIC), SCALAR(DOUBLE_COMPLEX, ARITHMETIC),
    SCALAR(LONG_DOUBLE_COMPLEX, ARITHMETIC), SCALAR(FLOAT128_COMPLEX, ARITHMETIC),
    LOCATED(INT_INT), LOCATED(FLOAT_INT), LOCATED(FLOAT_FLOAT), LOCATED(DOUBLE_DOUBLE),
    LOCATED(SHORT_INT), LOCATED(LONG_INT), LOCATED(DOUBLE_INT), LOCATED(LONG_DOUBLE_INT),
};
/* clang-format on */

bool reference_allows(const reference_t *type, oriel_op_t op)
{
    return type->ops >> op & 1;
}

bool reference_is_gap(const reference_t *type, size_t byte)
{
    byte %= type->extent;
    return byte >= type->value_bytes &&
           (byte < type->index_at || byte >= type->index_at + type->index_bytes);
}

void reference_invent(const reference_t *type, void *buffer, size_t count, uint64_t seed)
{
    fill_pattern(buffer, count * type->extent, seed);
    seed = next_random(&seed);
    for (size_t i = 0; i < count; i++)
        type->invent((char *)buffer + i * type->extent, next_random(&seed));
}

void reference_combine(const reference_t *type, void *into, const void *from, size_t count,
                       oriel_op_t op)
{
    for (size_t at = 0; op != ORIEL_NO_OP && at < count * type->extent; at += type->extent)
        type->combine((char *)into + at, (const char *)from + at, op);
}

bool reference_equal(const reference_t *type, const void *one, const void *other, size_t count)
{
    const char *a = one;
    const char *b = other;
    for (size_t at = 0; at < count * type->extent; at++)
        if ((at % type->extent == 0 && !type->equal(a + at, b + at)) ||
            (reference_is_gap(type, at) && a[at] != b[at]))
            return false;
    return true;
}
