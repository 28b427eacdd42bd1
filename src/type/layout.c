/* SPDX-License-Identifier: BSD-3-Clause */
/* The constructors. Every one is a sequence of blocks, each a repeated older type. */
#include "type/recipe.h"
#include "type/shape.h"

struct oriel_type predefined_types[ELEMENTS];

__attribute__((constructor)) static void describe_predefined_types(void)
{
    static union {
        struct shape shape;
        char room[sizeof(struct shape) + 2 * sizeof(struct part)];
    } split[ELEMENTS - ELEMENTS_DENSE];
    for (unsigned i = 1; i < ELEMENTS; i++) {
        const struct element *element = &elements[i];
        const struct part whole = {.count = 1, .bytes = element->span};
        struct oriel_type *type = &predefined_types[i];
        *type = (struct oriel_type){.root = {whole, whole},
                                    .size = {element->span, element->span},
                                    .extent = element->extent,
                                    .end = element->span,
                                    .element = (uint8_t)i};
        if (!element->value_bytes)
            continue;
        struct shape *fields = &split[i - ELEMENTS_DENSE].shape;
        atomic_init(&fields->users, 1);
        fields->depth = 1;
        fields->count = 2;
        fields->parts[0] = (struct part){.count = 1, .bytes = element->value_bytes};
        fields->parts[1] = (struct part){
            .offset = element->span - (int)sizeof(int), .count = 1, .bytes = sizeof(int)};
        type->root[VIEW_BYTES] = (struct part){.count = 1, .inner = fields};
        type->size[VIEW_BYTES] = element->value_bytes + sizeof(int);
    }
}

/* On failure too, `part` holds what must be released. */
INLINE oriel_status_t block_make(struct part *part, const struct recipe *recipe, size_t block,
                                 const struct oriel_type *old, enum view view)
{
    *part = part_share(old->root[view]);
    const oriel_status_t status = part_nest(part, recipe->lengths[block], old->extent);
    part->offset = (ptrdiff_t)((uintptr_t)part->offset + (uintptr_t)recipe->displacements[block]);
    return status;
}

static oriel_status_t group_append(struct shape *shape, const struct recipe *recipe,
                                   struct group group, enum view view)
{
    const struct part root = group.old->root[view];
    const ptrdiff_t extent = group.old->extent;
    const bool is_dense = !root.inner && root.count == 1 && extent == (ptrdiff_t)root.bytes;
    for (size_t i = group.first; i < group.end && group.old->size[view]; i++) {
        const size_t length = recipe->lengths[i];
        const uintptr_t shift = (uintptr_t)recipe->displacements[i];
        if (length && is_dense) {
            shape_append(shape, (struct part){.offset = (ptrdiff_t)((uintptr_t)root.offset + shift),
                                              .count = 1,
                                              .bytes = length * root.bytes});
        } else if (length) {
            struct part part;
            const oriel_status_t status = block_make(&part, recipe, i, group.old, view);
            shape_append(shape, part);
            TRY(status);
        }
    }
    return ORIEL_OK;
}

static oriel_status_t join_blocks(struct part *root, const struct recipe *recipe, enum view view,
                                  uint8_t element)
{
    if (recipe->blocks == 1) {
        const struct oriel_type *old = NULL;
        TRY(type_resolve(recipe->types[0], &old));
        return block_make(root, recipe, 0, old, view);
    }
    struct shape *shape = shape_new(recipe->blocks);
    if (!shape)
        return OUT_OF_MEMORY("a layout");
    *root = (struct part){.count = 1, .inner = shape};
    for (struct group group = {0}; group.end < recipe->blocks;) {
        TRY(group_next(recipe, &group));
        TRY(group_append(shape, recipe, group, view));
    }
    TRY(shape_unroll(&root->inner));
    if ((shape = root->inner)->count != 1)
        return shape_list_handfuls(shape, element);
    *root = shape->parts[0];
    free(shape);
    return ORIEL_OK;
}

/* On failure too, the view's root holds what must be released. */
static oriel_status_t assemble(const struct recipe *recipe, enum view view, struct oriel_type *type)
{
    struct part *root = &type->root[view];
    TRY(join_blocks(root, recipe, view, type->element));
    if (recipe->repeats > 1) {
        TRY(root_unroll(root, recipe->stride, type->element));
        TRY(part_nest(root, recipe->repeats, recipe->stride));
    }
    TRY(root_unroll(root, type->extent, type->element));
    if (root->inner && root->inner->depth > ORIEL_TYPE_MAX_DEPTH)
        return FAIL(ORIEL_ERR_TYPE, "a layout may nest %d levels deep", ORIEL_TYPE_MAX_DEPTH);
    return ORIEL_OK;
}

static oriel_status_t cook(const struct recipe *recipe, struct oriel_type *type)
{
    const struct oriel_type *old = NULL;
    if (recipe->one_type) {
        TRY(type_resolve(recipe->types[0], &old));
        type->element = old->element;
    }
    TRY(recipe_measure(recipe, type));
    if (!type->size[VIEW_BYTES])
        return ORIEL_OK;
    TRY(assemble(recipe, VIEW_BYTES, type));
    if (type->element && elements[type->element].value_bytes)
        return assemble(recipe, VIEW_ELEMENTS, type);
    type->root[VIEW_ELEMENTS] = part_share(type->root[VIEW_BYTES]);
    return ORIEL_OK;
}

static void type_destroy(struct oriel_type *type)
{
    for (int view = 0; view < VIEWS; view++)
        shape_release(type->root[view].inner);
    free(type);
}

static oriel_status_t build(struct recipe recipe, oriel_type_t *type)
{
    REQUIRE(type);
    if (recipe.blocks && (!recipe.lengths || !recipe.displacements || !recipe.types))
        return FAIL(ORIEL_ERR_ARG, "an array of %zu blocks is NULL", recipe.blocks);
    struct oriel_type *made = malloc(sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("a layout");
    *made = (struct oriel_type){0};
    oriel_status_t status = cook(&recipe, made);
    if (status == ORIEL_OK)
        *type = made;
    else
        type_destroy(made);
    return status;
}

static oriel_status_t build_regular(size_t count, size_t length, ptrdiff_t stride, ptrdiff_t at,
                                    oriel_type_t old, oriel_type_t *type)
{
    return build((struct recipe){1, &length, &at, &old, true, count, stride}, type);
}

oriel_status_t oriel_type_contiguous(size_t count, oriel_type_t old, oriel_type_t *type)
{
    return build_regular(1, count, 0, 0, old, type);
}

oriel_status_t oriel_type_vector(size_t count, size_t length, ptrdiff_t stride, oriel_type_t old,
                                 oriel_type_t *type)
{
    return build_regular(count, length, stride, 0, old, type);
}

oriel_status_t oriel_type_indexed(size_t count, const size_t *lengths,
                                  const ptrdiff_t *displacements, oriel_type_t old,
                                  oriel_type_t *type)
{
    return build((struct recipe){count, lengths, displacements, &old, true, 1, 0}, type);
}

oriel_status_t oriel_type_struct(size_t count, const size_t *lengths,
                                 const ptrdiff_t *displacements, const oriel_type_t *types,
                                 oriel_type_t *type)
{
    return build((struct recipe){count, lengths, displacements, types, false, 1, 0}, type);
}

static void set_bounds(struct oriel_type *type, ptrdiff_t lower, ptrdiff_t extent)
{
    type->lower = lower;
    type->extent = extent;
    type->resized = true;
}

oriel_status_t oriel_type_resized(oriel_type_t old, ptrdiff_t lower_bound, ptrdiff_t extent,
                                  oriel_type_t *type)
{
    ptrdiff_t upper_bound = 0;
    if (__builtin_add_overflow(lower_bound, extent, &upper_bound))
        return TOO_LARGE;
    TRY(oriel_type_contiguous(1, old, type));
    set_bounds(*type, lower_bound, extent);
    return ORIEL_OK;
}

/* Makes `length` rows from `start` of `size`, with the extent of all `size`. */
static oriel_status_t build_dimension(size_t size, size_t length, size_t start, oriel_type_t row,
                                      oriel_type_t *type)
{
    const struct oriel_type *old = NULL;
    ptrdiff_t extent = 0;
    TRY(type_resolve(row, &old));
    if (length > size || start > size - length)
        return FAIL(ORIEL_ERR_ARG, "%zu elements from index %zu do not fit a dimension of %zu",
                    length, start, size);
    if (__builtin_mul_overflow(size, old->extent, &extent))
        return TOO_LARGE;
    TRY(build_regular(1, length, 0, (ptrdiff_t)start * old->extent, row, type));
    set_bounds(*type, 0, extent);
    return ORIEL_OK;
}

oriel_status_t oriel_type_subarray(size_t dimensions, const size_t *sizes, const size_t *subsizes,
                                   const size_t *starts, oriel_order_t order, oriel_type_t old,
                                   oriel_type_t *type)
{
    REQUIRE(type);
    if (!dimensions || !sizes || !subsizes || !starts)
        return FAIL(ORIEL_ERR_ARG,
                    "a subarray needs sizes, subsizes and starts for 1 dimension or more");
    if (order != ORIEL_ORDER_C && order != ORIEL_ORDER_FORTRAN)
        return FAIL(ORIEL_ERR_ARG, "order %d is neither ORIEL_ORDER_C nor ORIEL_ORDER_FORTRAN",
                    order);
    oriel_type_t box = old;
    for (size_t done = 0; done < dimensions; done++) {
        const size_t i = order == ORIEL_ORDER_C ? dimensions - 1 - done : done;
        oriel_type_t row = box;
        oriel_status_t status = build_dimension(sizes[i], subsizes[i], starts[i], row, &box);
        if (done)
            type_destroy(row);
        TRY(status);
    }
    *type = box;
    return ORIEL_OK;
}

oriel_status_t oriel_type_free(oriel_type_t *type)
{
    const struct oriel_type *valid = NULL;
    REQUIRE(type);
    TRY(type_resolve(*type, &valid));
    if (!type_is_predefined(*type))
        type_destroy(*type);
    *type = NULL;
    return ORIEL_OK;
}

oriel_status_t oriel_type_query(oriel_type_t type, oriel_type_attr_t *attr)
{
    const struct oriel_type *known = NULL;
    REQUIRE(attr);
    TRY(type_resolve(type, &known));
    const oriel_type_attr_t ours = {
        .size = known->size[VIEW_BYTES],
        .lower_bound = known->lower,
        .extent = known->extent,
        .true_lower_bound = known->first,
        .true_extent = known->end - known->first,
        .element = (oriel_type_t)(uintptr_t)known->element,
    };
    return struct_write(attr, &ours, sizeof ours);
}
