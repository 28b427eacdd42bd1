/* SPDX-License-Identifier: BSD-3-Clause */
/* Lists the small blocks of a shape once, when it is built, so that no operation need walk them. */
#include "type/layout.h"

/* Blocks of a few grains, in changing numbers, are faster by the grain: no branch must guess. */
enum { GRAINS_PER_BLOCK = 3, GRAIN_LEAST = 4, BLOCKS_MOST = CRUMBS / GRAINS_PER_BLOCK };

enum { LISTED_RUN_MOST = 24 };

static uintptr_t block_offset(const struct part *first, const struct part *part, size_t block)
{
    return (uintptr_t)part->offset + block * (uintptr_t)part->stride - (uintptr_t)first->offset;
}

/* With room to spare, since the block may be listed by grains. */
static bool is_near(uintptr_t offset)
{
    return is_crumb_offset(offset) && is_crumb_offset(offset + CRUMB_MOST);
}

/* A piece costs more than 24 tiny blocks in a list do, also over TCP. */
static bool is_worth_listing(const struct part *part)
{
    return !part->inner && (run_is_slight(part->count, part->bytes) ||
                            (part->count <= LISTED_RUN_MOST && part->bytes <= TINY_BLOCK_MOST));
}

static bool may_join(const struct part *first, const struct part *part, const struct crumbs *so_far)
{
    return is_worth_listing(part) && so_far->count + part->count <= BLOCKS_MOST &&
           so_far->bytes + part->count * part->bytes <= CRUMBS_BYTES &&
           is_near(block_offset(first, part, 0)) &&
           is_near(block_offset(first, part, part->count - 1));
}

static oriel_status_t handful_make(struct part *first, const struct part *end, struct crumbs crumbs)
{
    const size_t entry = sizeof(int32_t) + (crumbs.each ? 0 : sizeof(uint16_t));
    struct handful *handful = malloc(sizeof *handful + crumbs.count * entry);
    if (!handful)
        return OUT_OF_MEMORY("a layout");
    crumb_size *sizes = (crumb_size *)(handful->offsets + crumbs.count);
    size_t index = 0;
    crumbs.sizes = sizes;
    *handful = (struct handful){end, crumbs};
    for (struct part *part = first; part < end; part++) {
        const size_t step = crumbs.each ? crumbs.each : part->bytes;
        part->handful = handful;
        part->crumb = index;
        for (size_t block = 0; block < part->count; block++)
            for (size_t at = 0; at < part->bytes; at += step, index++) {
                handful->offsets[index] = (int32_t)(block_offset(first, part, block) + at);
                if (!crumbs.each)
                    sizes[index] = (uint16_t)step;
            }
    }
    return ORIEL_OK;
}

oriel_status_t shape_list_handfuls(struct shape *shape, uint8_t element)
{
    const bool may_cut = element && element < ELEMENTS_DENSE; /* grains are then whole elements */
    struct part *const end = shape->parts + shape->count;
    for (struct part *first = shape->parts, *part; first < end; first = MAX(part, first + 1)) {
        struct crumbs crumbs = {0};
        size_t grain = first->bytes;
        for (part = first; part < end && may_join(first, part, &crumbs); part++) {
            crumbs.count += part->count;
            crumbs.bytes += part->count * part->bytes;
            grain = common_divisor(part->bytes, grain);
        }
        if (crumbs.count < RUN_LEAST)
            continue;
        if (crumbs.bytes == crumbs.count * grain ||
            (may_cut && grain >= GRAIN_LEAST &&
             crumbs.bytes <= GRAINS_PER_BLOCK * crumbs.count * grain)) {
            crumbs.each = grain;
            crumbs.count = crumbs.bytes / grain;
        }
        TRY(handful_make(first, part, crumbs));
    }
    return ORIEL_OK;
}
