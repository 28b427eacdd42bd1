/* SPDX-License-Identifier: BSD-3-Clause */
#include "type/crumbs.h"

#include <float.h>

#define SCALAR

typedef uint8_t u8;
typedef int8_t i8;
typedef uint16_t LOOSE u16;
typedef int16_t LOOSE i16;
typedef uint32_t LOOSE u32;
typedef int32_t LOOSE i32;
typedef uint64_t LOOSE u64;
typedef int64_t LOOSE i64;
typedef __uint128_t LOOSE u128;
typedef __int128_t LOOSE i128;
typedef float LOOSE f32;
typedef double LOOSE f64;
typedef long double LOOSE flong;
#if LDBL_MANT_DIG == 113
typedef long double LOOSE f128;
typedef long double _Complex LOOSE c128;
#else
typedef __float128 LOOSE f128;
typedef _Complex float __attribute__((mode(TC))) quad_complex;
typedef quad_complex LOOSE c128;
#endif
typedef float _Complex LOOSE c32;
typedef double _Complex LOOSE c64;
typedef long double _Complex LOOSE clong;

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */

/* `update` changes a[i] by b[i]. */
#define BLOCK(type, into, from, count, update)                                                     \
    do {                                                                                           \
        type *a = (type *)(into);                                                                  \
        const type *b = (const type *)(from);                                                      \
        _Pragma("omp simd") for (size_t i = 0; i < (count); i++) update;                           \
    } while (0)

/* One vector of `width` bytes, if that is due. The result may be the operand. */
#define STEP(type, width, is_due, fetches, update)                                                 \
    if ((width) >= sizeof(type) && (is_due)) {                                                     \
        char old[width];                                                                           \
        if (fetches)                                                                               \
            memcpy(old, (const void *)(there + at), width);                                        \
        BLOCK(type, there + at, operand + at, ((width)-1) / sizeof(type) + 1, update);             \
        if (fetches)                                                                               \
            memcpy((void *)(result + at), old, width);                                             \
        at += (width);                                                                             \
    }

/* Some pairs have sizes that divide no vector's. */
#define WIDEST(type) (32 % sizeof(type) ? sizeof(type) : 32)

/* A vector loop takes longer to start than a short block does in steps of fixed widths. */
#define SHORT_BLOCK(type, into, from, into_old, bytes, fetches, update)                            \
    {                                                                                              \
        const uintptr_t there = (into), operand = (from), result = (into_old);                     \
        const size_t rest = (bytes) % WIDEST(type);                                                \
        size_t at = 0;                                                                             \
        while (at < (bytes)-rest)                                                                  \
            STEP(type, WIDEST(type), true, fetches, update)                                        \
        STEP(type, 16, rest & 16, fetches, update)                                                 \
        STEP(type, 8, rest & 8, fetches, update)                                                   \
        STEP(type, 4, rest & 4, fetches, update)                                                   \
        STEP(type, 2, rest & 2, fetches, update)                                                   \
        STEP(type, 1, rest & 1, fetches, update)                                                   \
    }

#define EACH_CRUMB(type, size, fetches, update)                                                    \
    for (size_t k = 0, done = 0, bytes; k < list.count && (bytes = (size), true);                  \
         done += bytes, k++)                                                                       \
    SHORT_BLOCK(type, memory + trail_at(list.there, k, done), trail_at(operands, k, done),         \
                trail_at(list.here, k, done), bytes, fetches, update)

enum { SHORT_MOST = 192 }; /* bytes */

/* One block needs no saved registers, and blocks of one element no vector prologue. */
#define KERNEL(name, speed, type, update)                                                          \
    speed static void name(struct side into, struct side from, size_t bytes, size_t blocks)        \
    {                                                                                              \
        const size_t count = bytes / sizeof(type);                                                 \
        if (LIKELY(blocks == 1))                                                                   \
            BLOCK(type, into.at, from.at, count, update);                                          \
        else if (count == 1)                                                                       \
            for (; blocks--; side_skip(&into, 1), side_skip(&from, 1))                             \
                BLOCK(type, into.at, from.at, 1, update);                                          \
        else if (bytes <= SHORT_MOST)                                                              \
            for (; blocks--; side_skip(&into, 1), side_skip(&from, 1))                             \
                SHORT_BLOCK(type, into.at, from.at, 0, bytes, false, update)                       \
        else                                                                                       \
            for (; blocks--; side_skip(&into, 1), side_skip(&from, 1))                             \
                BLOCK(type, into.at, from.at, count, update);                                      \
    }                                                                                              \
    speed static void name##_listed(uintptr_t memory, const struct crumbs *crumbs, bool fetches)   \
    {                                                                                              \
        const struct crumbs list = *crumbs;                                                        \
        const struct trail operands = fetches ? list.operands : list.here;                         \
        if (fetches && list.each == sizeof(type))                                                  \
            EACH_CRUMB(type, sizeof(type), true, update)                                           \
        else if (fetches)                                                                          \
            EACH_CRUMB(type, crumb_bytes(&list, k), true, update)                                  \
        else if (list.each == sizeof(type))                                                        \
            EACH_CRUMB(type, sizeof(type), false, update)                                          \
        else if (list.each)                                                                        \
            EACH_CRUMB(type, list.each, false, update)                                             \
        else                                                                                       \
            EACH_CRUMB(type, list.sizes[k], false, update)                                         \
    }

#define FORMULA(op, speed, type, value) KERNEL(op##_##type, speed, type, a[i] = (type)(value))
#define ORDERED(speed, type)                                                                       \
    FORMULA(min, speed, type, b[i] < a[i] ? b[i] : a[i])                                           \
    FORMULA(max, speed, type, b[i] > a[i] ? b[i] : a[i])
#define REAL(speed, type)                                                                          \
    FORMULA(sum, speed, type, a[i] + b[i])                                                         \
    FORMULA(prod, speed, type, a[i] * b[i])                                                        \
    ORDERED(speed, type)
#define COMPLEX(type) FORMULA(prod, SCALAR, type, a[i] * b[i])
/* Signed and unsigned differ only in their order. The 1U keeps a product out of signed int. */
#define INTEGER(speed, type, signed_type)                                                          \
    FORMULA(sum, speed, type, a[i] + b[i])                                                         \
    FORMULA(prod, speed, type, 1U * a[i] * b[i])                                                   \
    FORMULA(land, speed, type, (a[i] != 0) & (b[i] != 0))                                          \
    FORMULA(lor, speed, type, (a[i] | b[i]) != 0)                                                  \
    FORMULA(lxor, speed, type, (a[i] != 0) ^ (b[i] != 0))                                          \
    FORMULA(band, speed, type, a[i] & b[i])                                                        \
    FORMULA(bor, speed, type, a[i] | b[i])                                                         \
    FORMULA(bxor, speed, type, a[i] ^ b[i])                                                        \
    FORMULA(replace, speed, type, b[i])                                                            \
    ORDERED(speed, signed_type)

/* A pair as it travels: without the padding at its end, which a buffer need not have. */
#define TAKE_PAIR (a[i].value = b[i].value, a[i].index = b[i].index)
#define LOCATE(better)                                                                             \
    if (b[i].value better a[i].value || (b[i].value == a[i].value && b[i].index < a[i].index))     \
    TAKE_PAIR
#define PAIR(name, value_type, index_type)                                                         \
    typedef struct __attribute__((packed, may_alias)) {                                            \
        value_type value;                                                                          \
        index_type index __attribute__((aligned(sizeof(int))));                                    \
    } name##_fields;                                                                               \
    typedef name##_fields __attribute__((aligned(1))) name;                                        \
    KERNEL(minloc_##name, SCALAR, name, LOCATE(<))                                                 \
    KERNEL(maxloc_##name, SCALAR, name, LOCATE(>))                                                 \
    KERNEL(replace_##name, SCALAR, name, TAKE_PAIR)

/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
INTEGER(VECTORISED, u8, i8)
INTEGER(VECTORISED, u16, i16)
INTEGER(VECTORISED, u32, i32)
INTEGER(VECTORISED, u64, i64)
INTEGER(SCALAR, u128, i128)
ORDERED(VECTORISED, u8)
ORDERED(VECTORISED, u16)
ORDERED(VECTORISED, u32)
ORDERED(VECTORISED, u64)
REAL(VECTORISED, f32)
REAL(VECTORISED, f64)
REAL(SCALAR, flong)
REAL(SCALAR, f128)
COMPLEX(c32)
COMPLEX(c64)
COMPLEX(clong)
COMPLEX(c128)
PAIR(int_int, int, int)
PAIR(float_int, float, int)
PAIR(float_float, float, float)
PAIR(double_double, double, double)
PAIR(short_int, short, int)
PAIR(long_int, long, int)
PAIR(double_int, double, int)
PAIR(long_double_int, long double, int)

#define FOR(op, name) [ORIEL_##op] = {name, name##_listed}
#define LOGICAL(u) FOR(LAND, land_##u), FOR(LOR, lor_##u), FOR(LXOR, lxor_##u)
#define BITWISE(u) FOR(BAND, band_##u), FOR(BOR, bor_##u), FOR(BXOR, bxor_##u)
#define ARITHMETIC(sum, prod, word) \
    FOR(SUM, sum_##sum), FOR(PROD, prod_##prod), FOR(REPLACE, replace_##word)
#define EXTREMES(type) FOR(MIN, min_##type), FOR(MAX, max_##type)
#define ROW(name, type, is_integer, ...) \
    {"ORIEL_" #name, sizeof(type), sizeof(type), 0, is_integer, {__VA_ARGS__}}
#define INTEGER_ROW(name, type, u) \
    ROW(name, type, true, ARITHMETIC(u, u, u), EXTREMES(type), LOGICAL(u), BITWISE(u))
#define REAL_ROW(name, type, word) ROW(name, type, false, ARITHMETIC(type, type, word), EXTREMES(type))
/* A complex sum is the sum of its parts. */
#define COMPLEX_ROW(name, type, part) ROW(name, type, false, ARITHMETIC(part, type, u64))
#define PAIR_ROW(name, type, value) \
    {"ORIEL_" #name, sizeof(type), (sizeof(type) + _Alignof(value) - 1) & -_Alignof(value), \
     offsetof(type, index) > sizeof(value) ? sizeof(value) : 0, false, \
     {FOR(MINLOC, minloc_##type), FOR(MAXLOC, maxloc_##type), FOR(REPLACE, replace_##type)}}

const struct element elements[ELEMENTS] = {
    {.name = "several types"},
    ROW(BYTE, u8, true, BITWISE(u8), FOR(REPLACE, replace_u8)),
    ROW(BOOL, u8, true, LOGICAL(u8), FOR(REPLACE, replace_u8)),
    INTEGER_ROW(INT8, i8, u8),
    INTEGER_ROW(UINT8, u8, u8),
    INTEGER_ROW(INT16, i16, u16),
    INTEGER_ROW(UINT16, u16, u16),
    INTEGER_ROW(INT32, i32, u32),
    INTEGER_ROW(UINT32, u32, u32),
    INTEGER_ROW(INT64, i64, u64),
    INTEGER_ROW(UINT64, u64, u64),
    INTEGER_ROW(INT128, i128, u128),
    REAL_ROW(FLOAT, f32, u32),
    REAL_ROW(DOUBLE, f64, u64),
    REAL_ROW(LONG_DOUBLE, flong, u64),
    REAL_ROW(FLOAT128, f128, u64),
    COMPLEX_ROW(FLOAT_COMPLEX, c32, f32),
    COMPLEX_ROW(DOUBLE_COMPLEX, c64, f64),
    COMPLEX_ROW(LONG_DOUBLE_COMPLEX, clong, flong),
    COMPLEX_ROW(FLOAT128_COMPLEX, c128, f128),
    PAIR_ROW(INT_INT, int_int, int),
    PAIR_ROW(FLOAT_INT, float_int, float),
    PAIR_ROW(FLOAT_FLOAT, float_float, float),
    PAIR_ROW(DOUBLE_DOUBLE, double_double, double),
    PAIR_ROW(SHORT_INT, short_int, short),
    PAIR_ROW(LONG_INT, long_int, long),
    PAIR_ROW(DOUBLE_INT, double_int, double),
    PAIR_ROW(LONG_DOUBLE_INT, long_double_int, long double),
};

#define DENSE(F) \
    0, F(1), F(1), F(1), F(1), F(2), F(2), F(4), F(4), F(8), F(8), F(16), \
    F(4), F(8), F(sizeof(flong)), F(16), \
    F(8), F(16), F(sizeof(clong)), F(32), \
    F(8), F(8), F(8), F(16)
#define ITSELF(bytes) (bytes)
#define PER_WORD(bytes) (8 / (bytes))

const size_t dense_bytes[ELEMENTS_DENSE] = {DENSE(ITSELF)};
const size_t per_word[ELEMENTS_DENSE] = {DENSE(PER_WORD)};
/* clang-format on */
