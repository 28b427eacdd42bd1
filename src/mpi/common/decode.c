/* SPDX-License-Identifier: BSD-3-Clause */
/* Rebuilds a derived datatype as an Oriel layout, from the constructors that made it. */
#include "recipe.h"

#include <stdlib.h>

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

/* Whether the host cuts even a dimension with MPI_DISTRIBUTE_NONE into blocks for its processes. */
static bool deals_out_all(ptrdiff_t order)
{
#ifdef OPEN_MPI
    return order == MPI_ORDER_C;
#else
    (void)order;
    return false;
#endif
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
        ptrdiff_t processes =
                      kinds[d] == MPI_DISTRIBUTE_NONE && !deals_out_all(order) ? 1 : grid[d],
                  block = blocks[d];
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

static int decode_part(MPI_Datatype *part, oriel_type_t *type, bool *is_nested)
{
    struct recipe r;
    int error = recipe_read(*part, &r);
    if (!error)
        error = recipe_decode(*part, &r, type);
    recipe_free(&r);
    if (error)
        *type = NULL;
    *is_nested |= recipe_is_derived(&r);
    int failure = recipe_is_derived(&r) ? from_host(PMPI_Type_free(part)) : MPI_SUCCESS;
    return error ? error : failure;
}

int recipe_decode(MPI_Datatype datatype, struct recipe *r, oriel_type_t *type)
{
    if (!recipe_is_derived(r))
        return predefined_decode(datatype, r->combiner, r->arguments, type);
    int error = MPI_SUCCESS;
    /* Every part is decoded, also after an error: that tells which handles must be given back. */
    for (size_t i = 0; i < r->part_count; i++) {
        int failure = decode_part(&r->parts[i], &r->types[i], &r->is_nested);
        error = error ? error : failure;
    }
    if (!error)
        error = build(r, type);
    for (size_t i = 0; i < r->part_count; i++)
        if (r->types[i])
            (void)oriel_type_free(&r->types[i]);
    return error ? error : adopt_bounds(datatype, type);
}
