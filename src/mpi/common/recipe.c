/* SPDX-License-Identifier: BSD-3-Clause */
/* Asks the host how a datatype was made. */
#include "recipe.h"

_Static_assert(sizeof(MPI_Count) == sizeof(ptrdiff_t) && sizeof(MPI_Aint) == sizeof(ptrdiff_t),
               "counts and addresses are read in place");

static int read_envelope(MPI_Datatype datatype, struct recipe *r)
{
#if MPI_VERSION >= 4
    MPI_Count integers = 0, addresses = 0, large = 0, parts = 0;
    int code =
        PMPI_Type_get_envelope_c(datatype, &integers, &addresses, &large, &parts, &r->combiner);
#else
    int integers = 0, addresses = 0, large = 0, parts = 0;
    int code = PMPI_Type_get_envelope(datatype, &integers, &addresses, &parts, &r->combiner);
#endif
    r->integer_count = (size_t)integers, r->address_count = (size_t)addresses;
    r->large_count = (size_t)large, r->part_count = (size_t)parts;
    return from_host(code);
}

/* Large counts follow the first few integers of the call; addresses follow everything. */
static size_t integers_before_large(int combiner)
{
    return combiner == MPI_COMBINER_DARRAY ? 3 : combiner == MPI_COMBINER_SUBARRAY ? 1 : 0;
}

static void widen(ptrdiff_t *restrict wide, const int *restrict narrow, size_t count)
{
    for (size_t i = 0; i < count; i++)
        wide[i] = narrow[i];
}

static int read_contents(MPI_Datatype datatype, struct recipe *r)
{
    size_t numbers = r->integer_count + r->large_count + r->address_count;
    size_t bytes = (numbers + 2 * r->part_count + r->integer_count) * sizeof(ptrdiff_t);
    r->arguments = bytes <= sizeof r->small ? r->small : (r->heap = malloc(bytes));
    if (!r->arguments)
        return out_of_memory();
    r->parts = (MPI_Datatype *)(r->arguments + numbers);
    r->bytes = numbers * sizeof(ptrdiff_t) + r->part_count * sizeof(MPI_Datatype);
    r->types = (oriel_type_t *)(r->arguments + numbers + r->part_count);
    int *integers = (int *)(r->types + r->part_count);
    size_t first = integers_before_large(r->combiner);
    MPI_Aint *addresses = r->arguments + r->integer_count + r->large_count;
#if MPI_VERSION >= 4
    int code =
        PMPI_Type_get_contents_c(datatype, (MPI_Count)r->integer_count, (MPI_Count)r->address_count,
                                 (MPI_Count)r->large_count, (MPI_Count)r->part_count, integers,
                                 addresses, (MPI_Count *)(r->arguments + first), r->parts);
#else
    int code = PMPI_Type_get_contents(datatype, (int)r->integer_count, (int)r->address_count,
                                      (int)r->part_count, integers, addresses, r->parts);
#endif
    if (code)
        return from_host(code);
    widen(r->arguments, integers, first);
    widen(r->arguments + first + r->large_count, integers + first, r->integer_count - first);
    return MPI_SUCCESS;
}

int recipe_read(MPI_Datatype datatype, struct recipe *r)
{
    r->combiner = MPI_COMBINER_NAMED, r->is_nested = false;
    r->heap = r->arguments = NULL;
    int error = read_envelope(datatype, r);
    return error || r->combiner == MPI_COMBINER_NAMED ? error : read_contents(datatype, r);
}
