/* SPDX-License-Identifier: BSD-3-Clause */
/* Predefined datatypes. A name gives the kind of number, and the host gives its size. */
#include "recipe.h"

#include <float.h>
#include <limits.h>

enum kind { OPAQUE, SIGNED, UNSIGNED, REAL, COMPLEX, REAL_PAIR, KINDS };

enum { LARGEST = 32 };

/* Fortran's 16-byte reals are IEEE quadruples, not `long double`. */
static const oriel_type_t by_size[KINDS][LARGEST + 1] = {
    [SIGNED] = {[1] = ORIEL_INT8,
                [2] = ORIEL_INT16,
                [4] = ORIEL_INT32,
                [8] = ORIEL_INT64,
                [16] = ORIEL_INT128},
    [UNSIGNED] = {[1] = ORIEL_UINT8, [2] = ORIEL_UINT16, [4] = ORIEL_UINT32, [8] = ORIEL_UINT64},
    [REAL] = {[4] = ORIEL_FLOAT, [8] = ORIEL_DOUBLE, [16] = ORIEL_FLOAT128},
    [COMPLEX] =
        {[8] = ORIEL_FLOAT_COMPLEX, [16] = ORIEL_DOUBLE_COMPLEX, [32] = ORIEL_FLOAT128_COMPLEX},
    [REAL_PAIR] = {[8] = ORIEL_FLOAT_FLOAT, [16] = ORIEL_DOUBLE_DOUBLE},
};

/* clang-format off */
static const struct {
    MPI_Datatype datatype;
    oriel_type_t type;
} exact[] = {
    {MPI_DOUBLE, ORIEL_DOUBLE}, {MPI_FLOAT, ORIEL_FLOAT}, {MPI_LONG_DOUBLE, ORIEL_LONG_DOUBLE},
    {MPI_C_BOOL, ORIEL_BOOL}, {MPI_CXX_BOOL, ORIEL_BOOL},
    {MPI_C_LONG_DOUBLE_COMPLEX, ORIEL_LONG_DOUBLE_COMPLEX},
    {MPI_CXX_LONG_DOUBLE_COMPLEX, ORIEL_LONG_DOUBLE_COMPLEX},
    {MPI_2INT, ORIEL_INT_INT}, {MPI_2INTEGER, ORIEL_INT_INT}, {MPI_FLOAT_INT, ORIEL_FLOAT_INT},
    {MPI_SHORT_INT, ORIEL_SHORT_INT}, {MPI_LONG_INT, ORIEL_LONG_INT},
    {MPI_DOUBLE_INT, ORIEL_DOUBLE_INT}, {MPI_LONG_DOUBLE_INT, ORIEL_LONG_DOUBLE_INT},
};

/* Characters and bytes count as integers, as they do in the hosts' own RMA. */
static const struct {
    MPI_Datatype datatype;
    enum kind kind;
} sized[] = {
    {MPI_BYTE, UNSIGNED}, {MPI_CHAR, CHAR_MIN < 0 ? SIGNED : UNSIGNED}, {MPI_WCHAR, SIGNED},
    {MPI_INT, SIGNED}, {MPI_LONG, SIGNED}, {MPI_LONG_LONG, SIGNED}, {MPI_SHORT, SIGNED},
    {MPI_SIGNED_CHAR, SIGNED}, {MPI_AINT, SIGNED}, {MPI_OFFSET, SIGNED}, {MPI_COUNT, SIGNED},
    {MPI_INT8_T, SIGNED}, {MPI_INT16_T, SIGNED}, {MPI_INT32_T, SIGNED}, {MPI_INT64_T, SIGNED},
    {MPI_UNSIGNED, UNSIGNED}, {MPI_UNSIGNED_LONG, UNSIGNED}, {MPI_UNSIGNED_LONG_LONG, UNSIGNED},
    {MPI_UNSIGNED_SHORT, UNSIGNED}, {MPI_UNSIGNED_CHAR, UNSIGNED}, {MPI_PACKED, UNSIGNED},
    {MPI_UINT8_T, UNSIGNED}, {MPI_UINT16_T, UNSIGNED}, {MPI_UINT32_T, UNSIGNED},
    {MPI_UINT64_T, UNSIGNED},
    {MPI_C_FLOAT_COMPLEX, COMPLEX}, {MPI_C_DOUBLE_COMPLEX, COMPLEX},
    {MPI_CXX_FLOAT_COMPLEX, COMPLEX}, {MPI_CXX_DOUBLE_COMPLEX, COMPLEX},
    {MPI_CHARACTER, SIGNED}, {MPI_LOGICAL, SIGNED}, {MPI_INTEGER, SIGNED},
    {MPI_REAL, REAL}, {MPI_DOUBLE_PRECISION, REAL},
    {MPI_COMPLEX, COMPLEX}, {MPI_DOUBLE_COMPLEX, COMPLEX},
    {MPI_2REAL, REAL_PAIR}, {MPI_2DOUBLE_PRECISION, REAL_PAIR},
#ifdef MPI_INTEGER8
    {MPI_INTEGER1, SIGNED}, {MPI_INTEGER2, SIGNED}, {MPI_INTEGER4, SIGNED}, {MPI_INTEGER8, SIGNED},
    {MPI_REAL4, REAL}, {MPI_REAL8, REAL}, {MPI_COMPLEX8, COMPLEX}, {MPI_COMPLEX16, COMPLEX},
#endif
#ifdef MPI_REAL16
    {MPI_REAL16, REAL}, {MPI_COMPLEX32, COMPLEX},
#endif
#ifdef MPI_INTEGER16
    {MPI_INTEGER16, SIGNED},
#endif
#ifdef MPI_LOGICAL8
    {MPI_LOGICAL1, SIGNED}, {MPI_LOGICAL2, SIGNED}, {MPI_LOGICAL4, SIGNED}, {MPI_LOGICAL8, SIGNED},
#endif
#ifdef MPI_LOGICAL16
    {MPI_LOGICAL16, SIGNED},
#endif
};
/* clang-format on */

static enum kind kind_of(MPI_Datatype datatype, int combiner)
{
    if (combiner == MPI_COMBINER_F90_INTEGER)
        return SIGNED;
    if (combiner != MPI_COMBINER_NAMED)
        return combiner == MPI_COMBINER_F90_REAL ? REAL : COMPLEX;
    for (size_t i = 0; i < COUNT_OF(sized); i++)
        if (sized[i].datatype == datatype)
            return sized[i].kind;
    return OPAQUE;
}

/* Fortran picks the least precise kind that will do: `long double`, before a quadruple. */
static oriel_type_t least_precise(oriel_type_t type, ptrdiff_t digits)
{
    if (digits <= LDBL_DIG && type == ORIEL_FLOAT128)
        return ORIEL_LONG_DOUBLE;
    if (digits <= LDBL_DIG && type == ORIEL_FLOAT128_COMPLEX)
        return ORIEL_LONG_DOUBLE_COMPLEX;
    return type;
}

int predefined_decode(MPI_Datatype datatype, int combiner, const ptrdiff_t *arguments,
                      oriel_type_t *type)
{
    for (size_t i = 0; i < COUNT_OF(exact); i++)
        if (exact[i].datatype == datatype) {
            *type = exact[i].type;
            return MPI_SUCCESS;
        }
    int size, error = from_host(PMPI_Type_size(datatype, &size));
    if (error)
        return error;
    *type = size <= LARGEST ? by_size[kind_of(datatype, combiner)][size] : NULL;
    if (combiner != MPI_COMBINER_NAMED)
        *type = least_precise(*type, arguments[0]);
    /* Oriel has no arithmetic for the rest, such as half precision, but moves them. */
    return *type ? MPI_SUCCESS : from_oriel(oriel_type_contiguous((size_t)size, ORIEL_BYTE, type));
}
