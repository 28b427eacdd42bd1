/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI's datatypes and operations as Oriel's. */
#ifndef MPI_COMMON_DATATYPES_H
#define MPI_COMMON_DATATYPES_H

#include "handles.h"

#include <stdbool.h>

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

/* Translates a datatype that is not known yet; it is then known until the program frees it. */
int datatype_learn(MPI_Datatype datatype, oriel_type_t *known);

/* Gives a type that the caller owns, and says whether the program can free the datatype. */
int datatype_decode(MPI_Datatype datatype, oriel_type_t *type, bool *derived);

/* Translates a named type, or one from MPI_Type_create_f90_*, whose arguments come with it. */
int predefined_decode(MPI_Datatype datatype, int combiner, const ptrdiff_t *arguments,
                      oriel_type_t *type);

#endif
