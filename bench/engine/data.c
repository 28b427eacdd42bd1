/* SPDX-License-Identifier: BSD-3-Clause */
#include "engine/data.h"

#include <stdlib.h>
#include <string.h>

enum { GAP_BYTE = 0xa5 };

static const element_t integers[] = {{ORIEL_UINT64, 8, UINT64_MAX},
                                     {ORIEL_UINT32, 4, UINT64_MAX},
                                     {ORIEL_UINT16, 2, UINT64_MAX},
                                     {ORIEL_UINT8, 1, UINT64_MAX}};
static const element_t doubles = {ORIEL_DOUBLE, 8, 0xffff};
static const element_t floats = {ORIEL_FLOAT, 4, 7};

const char *type_name(size_t index)
{
    static const char *const names[] = {"integer", "double", "float", NULL};
    return names[index];
}

const element_t *element_for(size_t type, size_t bytes)
{
    const element_t *element = type == TYPE_DOUBLE ? &doubles : &floats;
    if (type == TYPE_INTEGER)
        for (element = integers; bytes % element->width;)
            element++;
    return bytes % element->width ? NULL : element;
}

/* The origin's value is odd and the target's even: they always differ, and adding always shows. */
static uint64_t value_at(size_t index, content_t content, uint64_t mask)
{
    uint64_t mixed = (content.seed + index) * 0x9e3779b97f4a7c15U;
    mixed ^= mixed >> 29;
    uint64_t target = (mixed << 1) & mask;
    uint64_t origin = ((mixed * 0xbf58476d1ce4e5b9U >> 7) | 1) & mask;
    return target * content.target_times + origin * content.origin_times;
}

static void store(char *place, const element_t *element, uint64_t value)
{
    if (element == &doubles)
        memcpy(place, &(double){(double)value}, sizeof(double));
    else if (element == &floats)
        memcpy(place, &(float){(float)value}, sizeof(float));
    else if (element->width == 8)
        memcpy(place, &value, 8);
    else if (element->width == 4)
        memcpy(place, &(uint32_t){(uint32_t)value}, 4);
    else if (element->width == 2)
        memcpy(place, &(uint16_t){(uint16_t)value}, 2);
    else
        memcpy(place, &(uint8_t){(uint8_t)value}, 1);
}

void data_write(char *memory, shape_t shape, content_t content)
{
    const element_t *element = shape.element;
    size_t index = 0;
    if (shape.stride > shape.block)
        memset(memory, GAP_BYTE, shape.blocks * shape.stride);
    for (size_t block = 0; block < shape.blocks; block++, memory += shape.stride)
        for (size_t offset = 0; offset < shape.block; offset += element->width)
            store(memory + offset, element, value_at(index++, content, element->mask));
}

bool data_matches(const char *memory, shape_t shape, content_t content, size_t *offset)
{
    size_t bytes = shape.blocks * shape.stride;
    char *expected = allocated(malloc(bytes));
    data_write(expected, shape, content);
    bool matches = memcmp(memory, expected, bytes) == 0;
    for (*offset = 0; !matches && memory[*offset] == expected[*offset];)
        ++*offset;
    free(expected);
    return matches;
}
