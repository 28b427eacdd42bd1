/* SPDX-License-Identifier: BSD-3-Clause */
/* What MPI says each operation does to each predefined type, in plain C and apart from src/type. */
#ifndef TEST_SUPPORT_REFERENCE_H
#define TEST_SUPPORT_REFERENCE_H

#include "ranks.h"

enum { REFERENCE_TYPES = 27, REFERENCE_OPS = ORIEL_NO_OP + 1, LARGEST_EXTENT = 32 };

typedef struct {
    const char *name;
    oriel_type_t type;
    size_t extent;
    size_t value_bytes, index_at, index_bytes; /* Where its data is; only pairs have an index. */
    unsigned ops;                              /* A bit for each operation that MPI allows. */
    void (*invent)(void *element, uint64_t random);
    void (*combine)(void *into, const void *from, oriel_op_t op);
    bool (*equal)(const void *one, const void *other);
} reference_t;

extern const reference_t references[REFERENCE_TYPES];

bool reference_allows(const reference_t *type, oriel_op_t op);
bool reference_is_gap(const reference_t *type, size_t byte);

/* The buffers hold `count` elements, with any alignment. Invented values combine exactly. */
void reference_invent(const reference_t *type, void *buffer, size_t count, uint64_t seed);
void reference_combine(const reference_t *type, void *into, const void *from, size_t count,
                       oriel_op_t op);

/* The values are equal, and so are the bytes between them. */
bool reference_equal(const reference_t *type, const void *one, const void *other, size_t count);

#endif
