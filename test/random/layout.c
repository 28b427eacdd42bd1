/* SPDX-License-Identifier: BSD-3-Clause */
#include "layout.h"

#include <stdlib.h>

enum { BLOCKS_MOST = 200 };

typedef struct {
    uint64_t *dice;
    const element_t *element;
    bool build;
} maker_t;

/* The data of a shape never spans more than its extent, so copies of it do not overlap. */
typedef struct {
    oriel_type_t type;
    ptrdiff_t lower, extent;
} shape_t;

static ptrdiff_t bytes(const maker_t *maker, ptrdiff_t elements)
{
    return elements * (ptrdiff_t)maker->element->extent;
}

static ptrdiff_t gap(const maker_t *maker)
{
    return (ptrdiff_t)below(maker->dice, 3);
}

static size_t divisor(const maker_t *maker, size_t number)
{
    size_t small = 1 + below(maker->dice, MIN(number, 32));
    while (number % small)
        small--;
    return one_in(maker->dice, 2) ? small : number / small;
}

static void type_drop(oriel_type_t *type)
{
    if (*type)
        OK(oriel_type_free(type));
}

static void bounds(const ptrdiff_t *places, size_t count, ptrdiff_t *low, ptrdiff_t *high)
{
    *low = *high = count ? places[0] : 0;
    for (size_t i = 0; i < count; i++) {
        *low = MIN(*low, places[i]);
        *high = MAX(*high, places[i] + 1);
    }
}

static shape_t resized(const maker_t *maker, oriel_type_t old, ptrdiff_t lower, ptrdiff_t extent)
{
    shape_t shape = {NULL, lower, extent};
    if (maker->build)
        OK(oriel_type_resized(old, bytes(maker, lower), bytes(maker, extent), &shape.type));
    type_drop(&old);
    return shape;
}

/*
 * An arrangement makes `copies` of `old`, and says where each goes. It leaves the extent 0 if the
 * bounds follow from those places.
 */
typedef shape_t arrangement_fn(const maker_t *maker, shape_t old, size_t copies, ptrdiff_t *at);

static shape_t contiguous(const maker_t *maker, shape_t old, size_t copies, ptrdiff_t *at)
{
    shape_t shape = {0};
    for (size_t i = 0; i < copies; i++)
        at[i] = (ptrdiff_t)i * old.extent;
    if (maker->build)
        OK(oriel_type_contiguous(copies, old.type, &shape.type));
    return shape;
}

static shape_t vector(const maker_t *maker, shape_t old, size_t copies, ptrdiff_t *at)
{
    shape_t shape = {0};
    const size_t length = divisor(maker, copies);
    ptrdiff_t stride = (ptrdiff_t)length * old.extent + gap(maker);
    if (one_in(maker->dice, 3))
        stride = -stride;
    for (size_t i = 0; i < copies; i++)
        at[i] = (ptrdiff_t)(i / length) * stride + (ptrdiff_t)(i % length) * old.extent;
    if (maker->build)
        OK(oriel_type_vector(copies / length, length, bytes(maker, stride), old.type, &shape.type));
    return shape;
}

/* Each block goes above or below all those before it. Some are empty. */
static shape_t indexed(const maker_t *maker, shape_t old, size_t copies, ptrdiff_t *at)
{
    shape_t shape = {0};
    size_t lengths[BLOCKS_MOST], blocks = 0;
    ptrdiff_t displacements[BLOCKS_MOST], low = 0, high = 0;
    const size_t longest = any_magnitude(maker->dice, copies);
    for (size_t done = 0; done < copies; blocks++) {
        size_t length = below(maker->dice, longest + 1);
        length = blocks == BLOCKS_MOST - 1 ? copies - done : MIN(length, copies - done);
        const ptrdiff_t room = length ? (ptrdiff_t)length * old.extent + gap(maker) : 0;
        const bool beneath = one_in(maker->dice, 4);
        const ptrdiff_t start = beneath ? low - room : high;
        *(beneath ? &low : &high) += beneath ? -room : room;
        for (size_t i = 0; i < length; i++)
            at[done++] = start + (ptrdiff_t)i * old.extent;
        lengths[blocks] = length;
        displacements[blocks] = bytes(maker, start);
    }
    if (maker->build)
        OK(oriel_type_indexed(blocks, lengths, displacements, old.type, &shape.type));
    return shape;
}

static shape_t subarray(const maker_t *maker, shape_t old, size_t copies, ptrdiff_t *at)
{
    const size_t fast = below(maker->dice, 2), slow = 1 - fast;
    size_t sizes[2], subsizes[2], starts[2];
    subsizes[0] = divisor(maker, copies);
    subsizes[1] = copies / subsizes[0];
    for (size_t i = 0; i < 2; i++) {
        sizes[i] = subsizes[i] + below(maker->dice, 2);
        starts[i] = below(maker->dice, sizes[i] - subsizes[i] + 1);
    }
    for (size_t i = 0; i < copies; i++)
        at[i] = old.extent * (ptrdiff_t)((starts[slow] + i / subsizes[fast]) * sizes[fast] +
                                         starts[fast] + i % subsizes[fast]);
    shape_t shape = {NULL, 0, old.extent * (ptrdiff_t)(sizes[0] * sizes[1])};
    if (maker->build)
        OK(oriel_type_subarray(2, sizes, subsizes, starts,
                               fast ? ORIEL_ORDER_C : ORIEL_ORDER_FORTRAN, old.type, &shape.type));
    return shape;
}

/* A matrix by columns: each is resized to one cell, so that they interleave. */
static shape_t transposed(const maker_t *maker, shape_t old, size_t copies, ptrdiff_t *at)
{
    const size_t rows = divisor(maker, copies), columns = copies / rows;
    oriel_type_t column = NULL, matrix = NULL;
    for (size_t i = 0; i < copies; i++)
        at[i] = (ptrdiff_t)(i % rows * columns + i / rows) * old.extent;
    if (maker->build) {
        OK(oriel_type_vector(rows, 1, bytes(maker, (ptrdiff_t)columns * old.extent), old.type,
                             &column));
        column = resized(maker, column, 0, old.extent).type;
        OK(oriel_type_contiguous(columns, column, &matrix));
        type_drop(&column);
    }
    return resized(maker, matrix, old.lower, (ptrdiff_t)copies * old.extent);
}

/* Turns the first `each` places into those of all the copies. */
static void replicate(ptrdiff_t *places, size_t each, const ptrdiff_t *at, size_t copies)
{
    for (size_t copy = copies; copy--;)
        for (size_t i = 0; i < each; i++)
            places[copy * each + i] = places[i] + at[copy];
}

/* NOLINTBEGIN(misc-no-recursion): `depth` bounds it */
static shape_t shape_draw(const maker_t *maker, size_t elements, int depth, ptrdiff_t *places);

static shape_t two_members(const maker_t *maker, size_t elements, int depth, ptrdiff_t *places)
{
    const size_t first = 1 + below(maker->dice, elements - 1), counts[] = {first, elements - first};
    const ptrdiff_t lower = gap(maker) - 1;
    oriel_type_t types[2], both = NULL;
    ptrdiff_t displacements[2], next = gap(maker) - 1;
    const ptrdiff_t start = next;
    for (size_t i = 0; i < 2; places += counts[i++]) {
        ptrdiff_t low, high;
        types[i] = shape_draw(maker, counts[i], depth - 1, places).type;
        bounds(places, counts[i], &low, &high);
        replicate(places, counts[i], &(ptrdiff_t){next - low}, 1);
        displacements[i] = bytes(maker, next - low);
        next += high - low + gap(maker);
    }
    if (maker->build)
        OK(oriel_type_struct(2, (size_t[]){1, 1}, displacements, types, &both));
    type_drop(&types[0]);
    type_drop(&types[1]);
    return resized(maker, both, lower, next - start);
}

static shape_t shape_draw(const maker_t *maker, size_t elements, int depth, ptrdiff_t *places)
{
    static arrangement_fn *const arrangements[] = {contiguous, vector,   vector,
                                                   indexed,    subarray, transposed};
    if (elements == 1 && (depth == 0 || one_in(maker->dice, 2))) {
        places[0] = 0;
        return (shape_t){maker->build ? maker->element->type : NULL, 0, 1};
    }
    if (elements > 1 && depth > 1 && one_in(maker->dice, 5))
        return two_members(maker, elements, depth, places);
    const size_t copies = depth > 1 ? divisor(maker, elements) : elements;
    shape_t old = shape_draw(maker, elements / copies, depth - 1, places);
    ptrdiff_t *at = allocate(copies * sizeof *at), low, high;
    shape_t shape = arrangements[below(maker->dice, COUNT(arrangements))](maker, old, copies, at);
    replicate(places, elements / copies, at, copies);
    bounds(at, copies, &low, &high);
    if (!shape.extent)
        shape = (shape_t){shape.type, low + old.lower, high - 1 - low + old.extent};
    type_drop(&old.type);
    free(at);
    return shape;
}
/* NOLINTEND(misc-no-recursion) */

layout_t layout_draw(uint64_t *dice, const element_t *element, size_t elements, int depth,
                     bool build)
{
    const maker_t maker = {dice, element, build};
    layout_t layout = {.count = elements,
                       .type = build ? element->type : NULL,
                       .places = allocate(elements * sizeof *layout.places)};
    size_t each = 1;
    ptrdiff_t extent = 1;
    if (depth && elements) {
        each = divisor(&maker, elements);
        const shape_t shape = shape_draw(&maker, each, depth, layout.places);
        layout.count = elements / each;
        layout.type = shape.type;
        extent = shape.extent;
    }
    for (size_t i = each; i < elements; i++)
        layout.places[i] = layout.places[i - each] + extent;
    bounds(layout.places, elements, &layout.low, &layout.high);
    return layout;
}

void layout_drop_type(layout_t *layout)
{
    type_drop(&layout->type);
}

void layout_free(layout_t *layout)
{
    layout_drop_type(layout);
    free(layout->places);
    layout->places = NULL;
}
