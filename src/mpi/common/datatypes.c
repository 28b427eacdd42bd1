/* SPDX-License-Identifier: BSD-3-Clause */
/* The cache of translations. An attribute on each derived datatype tells when its handle dies. */
#include "datatypes.h"

/* A repeated recipe's datatype may be here to stay, so now and then one gets a type of its own. */
enum { USES_PER_ATTRIBUTE = 16 };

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
    handle_remove(&known_types, (handle_t)datatype, type);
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

/* Takes over `type`. */
static int remember(MPI_Datatype datatype, bool derived, oriel_type_t type, oriel_type_t *known)
{
    *known = handle_add(&known_types, (handle_t)datatype, type);
    if (*known != type) {
        (void)oriel_type_free(&type);
        return *known ? MPI_SUCCESS : out_of_memory();
    }
    int error = derived ? from_host(PMPI_Type_set_attr(datatype, layout_key, type)) : MPI_SUCCESS;
    if (error)
        (void)forget(datatype, layout_key, type, NULL);
    return error;
}

static int learn(MPI_Datatype datatype, struct recipe *r, oriel_type_t *known,
                 struct repeat **lender)
{
    struct repeat *repeat = repeat_take(r);
    oriel_type_t type = repeat ? repeat->type : NULL;
    int error = type ? MPI_SUCCESS : recipe_decode(datatype, r, &type);
    /* A derived part's handle may come to stand for another datatype. */
    if (!error && repeat && !r->is_nested) {
        repeat->type = type;
        if (++repeat->uses % USES_PER_ATTRIBUTE) {
            *known = type, *lender = repeat;
            return MPI_SUCCESS;
        }
        error = from_oriel(oriel_type_contiguous(1, repeat->type, &type));
    }
    repeat_give_back(repeat);
    return error ? error : remember(datatype, recipe_is_derived(r), type, known);
}

int datatype_learn(MPI_Datatype datatype, oriel_type_t *type, struct repeat **lender)
{
    if (!datatype || datatype == MPI_DATATYPE_NULL)
        return refuse(MPI_ERR_TYPE, "the datatype is null");
    struct recipe r;
    int error = recipe_read(datatype, &r);
    if (!error)
        error = learn(datatype, &r, type, lender);
    recipe_free(&r);
    return error;
}
