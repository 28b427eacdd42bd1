/* SPDX-License-Identifier: BSD-3-Clause */
/* The constructor call that made a datatype, and the way from there to an Oriel type. */
#ifndef MPI_COMMON_RECIPE_H
#define MPI_COMMON_RECIPE_H

#include "errors.h"

#include <stdbool.h>
#include <stdlib.h>

enum { RECIPE_SMALL_BYTES = 512 };

struct recipe {
    int combiner;
    size_t integer_count, address_count, large_count, part_count;
    ptrdiff_t *arguments; /* All its numbers, in the order of the call, */
    MPI_Datatype *parts;  /* and right behind them the datatypes that it took. */
    size_t bytes;         /* Of both. */
    oriel_type_t *types;  /* The parts' translations. */
    bool is_nested;       /* Once decoded: a part is derived too. */
    void *heap;
    ptrdiff_t small[RECIPE_SMALL_BYTES / sizeof(ptrdiff_t)];
};

/* Whether the program can free the datatype. */
static inline bool recipe_is_derived(const struct recipe *r)
{
    return r->combiner != MPI_COMBINER_NAMED && r->combiner != MPI_COMBINER_F90_INTEGER &&
           r->combiner != MPI_COMBINER_F90_REAL && r->combiner != MPI_COMBINER_F90_COMPLEX;
}

/* Needs recipe_free(), also after an error. */
int recipe_read(MPI_Datatype datatype, struct recipe *r);

static inline void recipe_free(struct recipe *r)
{
    free(r->heap);
}

/* Gives a type that the caller owns. Spoils the arguments, and gives derived parts back. */
int recipe_decode(MPI_Datatype datatype, struct recipe *r, oriel_type_t *type);

/* Translates a named type, or one from MPI_Type_create_f90_*, whose arguments come with it. */
int predefined_decode(MPI_Datatype datatype, int combiner, const ptrdiff_t *arguments,
                      oriel_type_t *type);

#endif
