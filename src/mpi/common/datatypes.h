/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI's datatypes and operations as Oriel's. */
#ifndef MPI_COMMON_DATATYPES_H
#define MPI_COMMON_DATATYPES_H

#include "handles.h"
#include "repeats.h"

#pragma GCC visibility push(hidden)
extern struct handle_map known_types; /* Each value is an oriel_type_t. */
extern struct handle_map known_ops;   /* Each value is for op_of(). */
#pragma GCC visibility pop

/* A value is its operation plus one, so NULL gives one that Oriel refuses. */
ALWAYS_INLINE oriel_op_t op_of(const void *value)
{
    return (oriel_op_t)((uintptr_t)value - 1);
}

/* Prepares both maps. */
int datatypes_start(void);

/*
 * Translates a datatype that is not known yet. It is then known until the program frees it, unless
 * `lender` is set: then the type is good until repeat_give_back().
 */
int datatype_learn(MPI_Datatype datatype, oriel_type_t *type, struct repeat **lender);

#endif
