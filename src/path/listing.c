/* SPDX-License-Identifier: BSD-3-Clause */
/* Crumbs in a batch: one record, with their list if the target's side has one. */
#include "path/message.h"

struct pool stages = {.size = sizeof(struct stage)};

_Static_assert(sizeof(struct header) + sizeof(struct record) + sizeof(struct roll) +
                       sizeof(struct stage) <=
                   PIECE_LEAST,
               "any crumbs fit an empty batch");

static size_t lists_bytes(const struct crumbs *crumbs)
{
    return crumbs->count * (sizeof(crumb_offset) + (crumbs->each ? 0 : sizeof(crumb_size)));
}

static void lists_write(char *into, const struct crumbs *crumbs, const crumb_offset *offsets)
{
    const size_t bytes = crumbs->count * sizeof *offsets;
    memcpy(into, offsets, bytes);
    if (!crumbs->each)
        memcpy(into + bytes, crumbs->sizes, crumbs->count * sizeof *crumbs->sizes);
}

/* Points the crumbs' sizes, and one of their trails, at what lists_write() wrote. */
static void lists_adopt(const char *lists, struct crumbs *crumbs, struct trail *trail)
{
    trail->offsets = (const crumb_offset *)lists;
    crumbs->sizes = (const crumb_size *)(trail->offsets + crumbs->count);
}

/* For the record just added. Its layout may be freed before the reply comes. */
static void stage_start(struct target *target, struct stage *stage, const struct crumbs *crumbs)
{
    stage->crumbs = *crumbs;
    lists_write(stage->lists, crumbs, crumbs->here.offsets);
    lists_adopt(stage->lists, &stage->crumbs, &stage->crumbs.here);
    OWNER(target->ledgers[LEDGER_LANDINGS].prev, struct landing, item.link)->stage = stage;
    target->open->fetched += sizeof *stage;
}

oriel_status_t batch_add_crumbs(struct target *target, struct action action,
                                const struct crumbs *crumbs)
{
    const size_t list = crumbs->there.offsets ? sizeof(struct roll) + lists_bytes(crumbs) : 0;
    const size_t sent = crumbs->bytes * action_sends(action);
    const bool fetches = action_fetches(action);
    struct stage *stage = NULL;
    struct record *record = NULL;
    TRY(batch_await_credit(target));
    if (fetches && crumbs->here.offsets && !(stage = pool_get(&stages)))
        return OUT_OF_MEMORY("an operation");
    const oriel_status_t status =
        batch_add_record(target, action, crumbs->there.at, crumbs->bytes,
                         stage ? stage->data : (void *)crumbs->here.at, list + sent, &record);
    if (UNLIKELY(!record)) {
        if (stage)
            pool_put(&stages, stage);
        return status;
    }
    if (list) {
        struct roll *roll = (struct roll *)(record + 1);
        record->flags |= RECORD_LISTED;
        *roll = (struct roll){(uint16_t)crumbs->count, (uint16_t)crumbs->each};
        lists_write((char *)(roll + 1), crumbs, crumbs->there.offsets);
    }
    if (sent)
        copy_crumbs(trail_packed((uintptr_t)(record + 1) + list),
                    fetches ? crumbs->operands : crumbs->here, crumbs);
    if (stage)
        stage_start(target, stage, crumbs);
    return target_check(target);
}

const char *listing_read(const struct record *record, const char *end, struct crumbs *crumbs)
{
    const struct roll *roll = (const struct roll *)(record + 1);
    if ((size_t)(end - (const char *)roll) < sizeof *roll)
        return NULL;
    const char *lists = (const char *)(roll + 1);
    *crumbs = (struct crumbs){roll->count, record->bytes, roll->each, .there.at = record->at};
    if (!crumbs->count || crumbs->bytes > CRUMBS_BYTES ||
        lists_bytes(crumbs) > (size_t)(end - lists))
        return NULL;
    lists_adopt(lists, crumbs, &crumbs->there);
    size_t sum = crumbs->count * crumbs->each;
    for (size_t i = 0; !crumbs->each && i < crumbs->count; i++)
        sum += crumbs->sizes[i];
    return sum == crumbs->bytes ? lists + lists_bytes(crumbs) : NULL;
}
