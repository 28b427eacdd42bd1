/* SPDX-License-Identifier: BSD-3-Clause */
/* Lists the small blocks of a shape once, when it is built, so that no operation need walk them. */
#include "type/layout.h"

/* Blocks of a few elements, in changing numbers, are faster by the element: no branch guesses. */
enum { ELEMENTS_PER_BLOCK = 3, BLOCKS_MOST = CRUMBS / ELEMENTS_PER_BLOCK };

static uintptr_t block_offset(const struct part *first, const struct part *part, size_t block)
{
    return (uintptr_t)part->offset + block * (uintptr_t)part->stride - (uintptr_t)first->offset;
}

/* With room to spare, since the block may be listed by its elements. */
static bool is_near(uintptr_t offset)
{
    return is_crumb_offset(offset) && is_crumb_offset(offset + CRUMB_MOST);
}

static bool may_join(const struct part *first, const struct part *part, const struct crumbs *so_far)
{
    return part_is_slight(part) && so_far->count + part->count <= BLOCKS_MOST &&
           so_far->bytes + part->count * part->bytes <= CRUMBS_BYTES &&
           is_near(block_offset(first, part, 0)) &&
           is_near(block_offset(first, part, part->count - 1));
}

static struct handful *handful_new(const struct part *first, size_t parts, struct crumbs crumbs)
{
    const size_t entry = sizeof(int32_t) + (crumbs.each ? 0 : sizeof(uint16_t));
    struct handful *handful = malloc(sizeof *handful + crumbs.count * entry);
    if (!handful)
        return NULL;
    int32_t *offset = handful->offsets;
    crumb_size *size = (crumb_size *)(offset + crumbs.count);
    crumbs.sizes = size;
    *handful = (struct handful){parts, crumbs};
    for (const struct part *part = first; part < first + parts; part++) {
        const size_t step = crumbs.each ? crumbs.each : part->bytes;
        for (size_t block = 0; block < part->count; block++) {
            for (size_t at = 0; at < part->bytes; at += step)
                *offset++ = (int32_t)(block_offset(first, part, block) + at);
            if (!crumbs.each)
                *size++ = (uint16_t)part->bytes;
        }
    }
    return handful;
}

oriel_status_t shape_list_handfuls(struct shape *shape, uint8_t element)
{
    const size_t grain = element < ELEMENTS_DENSE ? dense_bytes[element] : 0;
    struct part *const end = shape->parts + shape->count;
    for (struct part *first = shape->parts, *part; first < end; first = MAX(part, first + 1)) {
        struct crumbs crumbs = {.each = first->bytes};
        for (part = first; part < end && may_join(first, part, &crumbs); part++) {
            crumbs.count += part->count;
            crumbs.bytes += part->count * part->bytes;
            crumbs.each = part->bytes == crumbs.each ? crumbs.each : 0;
        }
        if (crumbs.count < RUN_LEAST)
            continue;
        if (!crumbs.each && grain >= 4 && crumbs.bytes <= ELEMENTS_PER_BLOCK * crumbs.count * grain)
            crumbs.count = crumbs.bytes / (crumbs.each = grain);
        if (!(first->handful = handful_new(first, (size_t)(part - first), crumbs)))
            return OUT_OF_MEMORY("a layout");
    }
    return ORIEL_OK;
}
