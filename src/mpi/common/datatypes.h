/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI's datatypes and operations as Oriel's. */
#ifndef MPI_COMMON_DATATYPES_H
#define MPI_COMMON_DATATYPES_H

#include "handles.h"

#include <stdbool.h>

#pragma GCC visibility push(hidden)
extern struct handle_map known_types, known_ops;
#pragma GCC visibility pop

/* Prepares both maps. */
int datatypes_start(void);

/* Translates a datatype that is not known yet; it is then known until the program frees it. */
int datatype_learn(MPI_Datatype datatype);

/* Returns NULL until datatype_learn(). */
ALWAYS_INLINE oriel_type_t known_type(MPI_Datatype datatype)
{
    return handle_find(&known_types, (handle_t)datatype);
}

/* Returns NULL for a user's operation. */
ALWAYS_INLINE const oriel_op_t *known_op(MPI_Op op)
{
    return handle_find(&known_ops, (handle_t)op);
}

/* Gives a type that the caller owns, and says whether the program can free the datatype. */
int datatype_decode(MPI_Datatype datatype, oriel_type_t *type, bool *derived);

/* Translates a named type, or one from MPI_Type_create_f90_*, whose arguments come with it. */
int predefined_decode(MPI_Datatype datatype, int combiner, const ptrdiff_t *arguments,
                      oriel_type_t *type);

#endif
