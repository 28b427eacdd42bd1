/* SPDX-License-Identifier: BSD-3-Clause */
/* Rebuilds a derived datatype as an Oriel layout, from the constructors that made it. */
#include "datatypes.h"

#include <stdlib.h>

enum { SMALL_BYTES = 512 };

/* One constructor call. */
struct recipe {
    int combiner;
    size_t integer_count, address_count, large_count, part_count;
    ptrdiff_t *arguments; /* All its numbers, in the order of the call. */
    MPI_Datatype *parts;  /* The datatypes that it took, */
    oriel_type_t *types;  /* and their translations. */
    void *heap;
    ptrdiff_t small[SMALL_BYTES / sizeof(ptrdiff_t)];
};

_Static_assert(sizeof(MPI_Count) == sizeof(ptrdiff_t) && sizeof(MPI_Aint) == sizeof(ptrdiff_t),
               "counts and addresses are read in place");

static bool is_derived(int combiner)
{
    return combiner != MPI_COMBINER_NAMED && combiner != MPI_COMBINER_F90_INTEGER &&
           combiner != MPI_COMBINER_F90_REAL && combiner != MPI_COMBINER_F90_COMPLEX;
}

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

static int read_contents(MPI_Datatype datatype, struct recipe *r)
{
    size_t numbers = r->integer_count + r->large_count + r->address_count;
    size_t bytes = (numbers + 2 * r->part_count + r->integer_count) * sizeof(ptrdiff_t);
    r->arguments = bytes <= sizeof r->small ? r->small : (r->heap = malloc(bytes));
    if (!r->arguments)
        return out_of_memory();
    r->types = (oriel_type_t *)(r->arguments + numbers);
    r->parts = (MPI_Datatype *)(r->types + r->part_count);
    int *integers = (int *)(r->parts + r->part_count);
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
    for (size_t i = 0; !code && i < r->integer_count; i++)
        r->arguments[i < first ? i : i + r->large_count] = integers[i];
    return from_host(code);
}

static oriel_type_attr_t measure(oriel_type_t type)
{
    oriel_type_attr_t attr = {.struct_size = sizeof attr};
    (void)oriel_type_query(type, &attr); /* It cannot fail on a type that was just made. */
    return attr;
}

/* Replaces `type` by a resized one, or by NULL on failure. */
static oriel_status_t resize(oriel_type_t *type, ptrdiff_t lower_bound, ptrdiff_t extent)
{
    oriel_type_t old = *type;
    *type = NULL;
    oriel_status_t status = oriel_type_resized(old, lower_bound, extent, type);
    (void)oriel_type_free(&old);
    return status;
}

/* The four indexed constructors: with one length or many, in elements or in bytes. */
static int build_indexed(struct recipe *r, bool one_length, bool in_bytes, oriel_type_t *type)
{
    size_t count = (size_t)r->arguments[0], *lengths = (size_t *)r->arguments + 1, *repeated = NULL;
    ptrdiff_t *displacements = r->arguments + 1 + (one_length ? 1 : count);
    ptrdiff_t unit = in_bytes ? 1 : measure(r->types[0]).extent;
    if (one_length && count > 1 && !(repeated = malloc(count * sizeof *repeated)))
        return out_of_memory();
    for (size_t i = 0; i < count; i++) {
        displacements[i] *= unit;
        if (repeated)
            repeated[i] = lengths[0];
    }
    oriel_status_t status =
        oriel_type_indexed(count, repeated ? repeated : lengths, displacements, r->types[0], type);
    free(repeated);
    return from_oriel(status);
}

/* This process's blocks of one dimension of a distributed array, with the dimension's extent. */
static int build_dimension(ptrdiff_t size, ptrdiff_t block, ptrdiff_t coordinate,
                           ptrdiff_t processes, oriel_type_t old, oriel_type_t *type)
{
    ptrdiff_t unit = measure(old).extent, period = block * processes, first = coordinate * block;
    ptrdiff_t whole = size < first + block ? 0 : (size - first - block) / period + 1;
    ptrdiff_t last = first + whole * period;
    size_t lengths[] = {1, last < size ? (size_t)(size - last) : 0};
    ptrdiff_t displacements[] = {first * unit, last * unit};
    oriel_type_t types[] = {NULL, old};
    oriel_status_t status =
        oriel_type_vector((size_t)whole, (size_t)block, period * unit, old, &types[0]);
    if (status)
        return from_oriel(status);
    status = oriel_type_struct(lengths[1] ? 2 : 1, lengths, displacements, types, type);
    (void)oriel_type_free(&types[0]);
    return from_oriel(status ? status : resize(type, 0, size * unit));
}

static int build_darray(const struct recipe *r, oriel_type_t *type)
{
    ptrdiff_t rank = r->arguments[1], n = r->arguments[2];
    const ptrdiff_t *sizes = r->arguments + 3, *kinds = sizes + n, *blocks = kinds + n;
    const ptrdiff_t *grid = blocks + n, order = grid[n];
    int error = from_oriel(oriel_type_contiguous(1, r->types[0], type));
    for (ptrdiff_t step = 0; !error && step < n; step++) {
        ptrdiff_t d = order == MPI_ORDER_C ? n - 1 - step : step, coordinate = rank;
        for (ptrdiff_t later = d + 1; later < n; later++)
            coordinate /= grid[later];
        ptrdiff_t processes = kinds[d] == MPI_DISTRIBUTE_NONE ? 1 : grid[d], block = blocks[d];
        if (kinds[d] == MPI_DISTRIBUTE_NONE || block == MPI_DISTRIBUTE_DFLT_DARG)
            block = kinds[d] == MPI_DISTRIBUTE_CYCLIC ? 1 : (sizes[d] - 1) / processes + 1;
        oriel_type_t inner = *type;
        error = build_dimension(sizes[d], block, coordinate % processes, processes, inner, type);
        (void)oriel_type_free(&inner);
    }
    return error;
}

static int build(struct recipe *r, oriel_type_t *type)
{
    const ptrdiff_t *a = r->arguments;
    const size_t *counts = (const size_t *)a;
    switch (r->combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED: /* Its bounds are set with those of every other type. */
        return from_oriel(oriel_type_contiguous(1, r->types[0], type));
    case MPI_COMBINER_CONTIGUOUS:
        return from_oriel(oriel_type_contiguous(counts[0], r->types[0], type));
    case MPI_COMBINER_VECTOR:
        return from_oriel(oriel_type_vector(counts[0], counts[1],
                                            a[2] * measure(r->types[0]).extent, r->types[0], type));
    case MPI_COMBINER_HVECTOR:
        return from_oriel(oriel_type_vector(counts[0], counts[1], a[2], r->types[0], type));
    case MPI_COMBINER_INDEXED:
        return build_indexed(r, false, false, type);
    case MPI_COMBINER_HINDEXED:
        return build_indexed(r, false, true, type);
    case MPI_COMBINER_INDEXED_BLOCK:
        return build_indexed(r, true, false, type);
    case MPI_COMBINER_HINDEXED_BLOCK:
        return build_indexed(r, true, true, type);
    case MPI_COMBINER_STRUCT:
        return from_oriel(oriel_type_struct(counts[0], counts + 1, a + 1 + a[0], r->types, type));
    case MPI_COMBINER_SUBARRAY:
        return from_oriel(oriel_type_subarray(
            counts[0], counts + 1, counts + 1 + a[0], counts + 1 + 2 * a[0],
            a[1 + 3 * a[0]] == MPI_ORDER_C ? ORIEL_ORDER_C : ORIEL_ORDER_FORTRAN, r->types[0],
            type));
    case MPI_COMBINER_DARRAY:
        return build_darray(r, type);
    default:
        return refuse(MPI_ERR_TYPE, "the datatype has the unknown combiner %d", r->combiner);
    }
}

/* The hosts differ on padding and on explicit bounds, so theirs are taken as they are. */
static int adopt_bounds(MPI_Datatype datatype, oriel_type_t *type)
{
    MPI_Aint lower_bound, extent;
    int error = from_host(PMPI_Type_get_extent(datatype, &lower_bound, &extent));
    if (error) {
        (void)oriel_type_free(type);
        return error;
    }
    oriel_type_attr_t built = measure(*type);
    if (built.lower_bound == lower_bound && built.extent == extent)
        return MPI_SUCCESS;
    return from_oriel(resize(type, lower_bound, extent));
}

/* Every part is decoded, also after an error: that tells which handles must be given back. */
static int build_from_parts(MPI_Datatype datatype, struct recipe *r, oriel_type_t *type)
{
    int error = MPI_SUCCESS;
    for (size_t i = 0; i < r->part_count; i++) {
        bool derived = false;
        int failure = datatype_decode(r->parts[i], &r->types[i], &derived);
        if (failure)
            error = failure, r->types[i] = NULL;
        if (derived && (failure = from_host(PMPI_Type_free(&r->parts[i]))))
            error = failure;
    }
    if (!error)
        error = build(r, type);
    for (size_t i = 0; i < r->part_count; i++)
        if (r->types[i])
            (void)oriel_type_free(&r->types[i]);
    return error ? error : adopt_bounds(datatype, type);
}

int datatype_decode(MPI_Datatype datatype, oriel_type_t *type, bool *derived)
{
    struct recipe r;
    r.heap = r.arguments = NULL;
    int error = read_envelope(datatype, &r);
    if (error)
        return error;
    *derived = is_derived(r.combiner);
    if (r.combiner == MPI_COMBINER_NAMED)
        return predefined_decode(datatype, r.combiner, NULL, type);
    if (!(error = read_contents(datatype, &r)))
        error = *derived ? build_from_parts(datatype, &r, type)
                         : predefined_decode(datatype, r.combiner, r.arguments, type);
    free(r.heap);
    return error;
}
