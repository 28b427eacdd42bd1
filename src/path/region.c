/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding this rank's memory by displacement. */
#include "path/direct.h"

#include <search.h>

int by_range(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    if (a->start < b->start)
        return b->start - a->start < a->size ? 0 : -1;
    return a->start - b->start < b->size ? 0 : 1;
}

oriel_status_t region_add(struct hub *hub, struct region *region)
{
    struct region **found = tsearch(region, &hub->region_tree, by_range);
    if (!found)
        return OUT_OF_MEMORY("a region");
    if (*found != region)
        return FAIL(ORIEL_ERR_ATTACH, "%zu bytes at %#zx overlap the %zu attached at %#zx",
                    region->range.size, (size_t)region->range.start, (*found)->range.size,
                    (size_t)(*found)->range.start);
    list_append(&hub->regions, &region->link);
    return ORIEL_OK;
}

void region_remove(struct hub *hub, struct region *region)
{
    tdelete(region, &hub->region_tree, by_range);
    list_remove(&region->link);
    hub->last_region = NULL;
}

struct region *region_at(struct hub *hub, uintptr_t at)
{
    if (hub->last_region && range_holds(hub->last_region->range, at, 1))
        return hub->last_region;
    struct region **found = tfind(&(struct range){at, 1}, &hub->region_tree, by_range);
    return found ? hub->last_region = *found : NULL;
}

const struct region *region_search(struct hub *hub, const struct piece *piece)
{
    const struct side *side = &piece->side[SIDE_TARGET];
    ptrdiff_t low = 0, high = (ptrdiff_t)piece->bytes;
    const struct region *region = region_at(hub, side->at);
    return region && span_repeat(&low, &high, piece->blocks, side->stride) &&
                   range_holds(region->range, side->at + (uintptr_t)low, (size_t)high - (size_t)low)
               ? region
               : NULL;
}

bool regions_walk(struct hub *hub, struct action action, const struct piece *piece, bool apply)
{
    for (struct piece rest = *piece; rest.blocks;) {
        const uintptr_t at = rest.side[SIDE_TARGET].at + rest.used;
        const struct region *region = region_at(hub, at);
        const size_t span = elements[action.element].span;
        if (!region || !range_holds(region->range, at, span))
            return false;
        const size_t room = region->range.start + region->range.size - at;
        const struct piece part = piece_take(&rest, MIN(room, rest.bytes), span);
        if (apply)
            direct_apply(hub, hub->control, region_origin(region), action, &part);
    }
    return true;
}
