/* SPDX-License-Identifier: BSD-3-Clause */
/* The cache of translations. An attribute on each derived datatype tells when its handle dies. */
#include "datatypes.h"

struct handle_map known_types, known_ops;

static int layout_key = MPI_KEYVAL_INVALID;

static const struct {
    MPI_Op mpi;
    oriel_op_t oriel;
} ops[] = {
    {MPI_SUM, ORIEL_SUM},       {MPI_REPLACE, ORIEL_REPLACE}, {MPI_NO_OP, ORIEL_NO_OP},
    {MPI_PROD, ORIEL_PROD},     {MPI_MIN, ORIEL_MIN},         {MPI_MAX, ORIEL_MAX},
    {MPI_LAND, ORIEL_LAND},     {MPI_LOR, ORIEL_LOR},         {MPI_LXOR, ORIEL_LXOR},
    {MPI_BAND, ORIEL_BAND},     {MPI_BOR, ORIEL_BOR},         {MPI_BXOR, ORIEL_BXOR},
    {MPI_MINLOC, ORIEL_MINLOC}, {MPI_MAXLOC, ORIEL_MAXLOC},
};

static int forget(MPI_Datatype datatype, int key, void *value, void *state)
{
    (void)key, (void)state;
    oriel_type_t type = value;
    handle_remove(&known_types, (handle_t)datatype);
    return from_oriel(oriel_type_free(&type));
}

int datatypes_start(void)
{
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        if (!handle_add(&known_ops, (handle_t)ops[i].mpi, (void *)((uintptr_t)ops[i].oriel + 1)))
            return out_of_memory();
    if (layout_key != MPI_KEYVAL_INVALID)
        return MPI_SUCCESS;
    return from_host(PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, forget, &layout_key, NULL));
}

int datatype_learn(MPI_Datatype datatype, oriel_type_t *known)
{
    oriel_type_t type;
    bool derived;
    if (!datatype || datatype == MPI_DATATYPE_NULL)
        return refuse(MPI_ERR_TYPE, "the datatype is null");
    int error = datatype_decode(datatype, &type, &derived);
    if (error)
        return error;
    *known = handle_add(&known_types, (handle_t)datatype, type);
    if (*known != type) {
        (void)oriel_type_free(&type);
        return *known ? MPI_SUCCESS : out_of_memory();
    }
    if (derived && (error = from_host(PMPI_Type_set_attr(datatype, layout_key, type))))
        (void)forget(datatype, layout_key, type, NULL);
    return error;
}
