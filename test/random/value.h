/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The model's arithmetic. Floating-point elements hold small whole numbers only, so every result is
 * exact, and one integer formula serves all types.
 */
#ifndef TEST_RANDOM_VALUE_H
#define TEST_RANDOM_VALUE_H

#include "draw.h"

typedef enum { ABSENT, TRUTH, UNSIGNED, SIGNED, SINGLE, DOUBLE, EXTENDED, QUADRUPLE } number_t;

typedef struct {
    const char *name;
    oriel_type_t type;
    size_t extent;
    unsigned ops; /* A bit for each oriel_op_t that fits. */
    struct field {
        number_t number;
        size_t offset, bytes;
    } fields[2];
} element_t;

/* A number, the parts of a complex one, or a value and its index. */
typedef struct {
    __int128_t first, second;
} value_t;

enum { ELEMENT_KINDS = 27, ELEMENT_KINDS_IN_MPI = 24, WIDEST_ELEMENT = 32 };
extern const element_t element_kinds[ELEMENT_KINDS];
#define WORD (&element_kinds[0]) /* int64_t */

static inline bool element_takes(const element_t *element, oriel_op_t op)
{
    return element->ops >> op & 1;
}

static inline bool element_is_integer(const element_t *element)
{
    return element->fields[0].number <= SIGNED && element->fields[1].number == ABSENT;
}

value_t value_load(const element_t *element, const void *from);
void value_store(const element_t *element, void *to, value_t value);
bool values_equal(const element_t *element, const void *one, const void *other);
uint64_t value_digest(const element_t *element, const void *from, uint64_t salt);

/* Fills `count` elements with operands for `op`. */
void values_draw(uint64_t *dice, const element_t *element, oriel_op_t op, void *to, size_t count);

void value_combine(const element_t *element, oriel_op_t op, void *into, const void *operand);

#endif
