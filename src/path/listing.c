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

static struct landing *last_landing(struct target *target)
{
    return OWNER(target->ledgers[LEDGER_LANDINGS].prev, struct landing, item.link);
}

/* For the last landing. Its layout may be freed before the reply comes. */
static void stage_start(struct target *target, struct stage *stage, const struct crumbs *crumbs)
{
    struct landing *landing = last_landing(target);
    stage->crumbs = *crumbs;
    lists_write(stage->lists, crumbs, crumbs->here.offsets);
    lists_adopt(stage->lists, &stage->crumbs, &stage->crumbs.here);
    landing->stage = stage;
    landing->rest = (struct piece){crumbs->bytes, 1, .side[SIDE_RESULT] = side_at(stage->data, 0)};
    landing_charge(target, sizeof *stage);
}

/* Points the last landing at as much of `bytes` as one can take. Gives that, or 0 without memory.
 */
static size_t landing_aim(struct target *target, struct cursor *result, size_t bytes)
{
    struct crumbs crumbs;
    if (cursor_take_crumbs(result, bytes, &crumbs)) {
        struct stage *stage = pool_get(&stages);
        crumbs.here = crumbs.there;
        if (stage)
            stage_start(target, stage, &crumbs);
        return stage ? crumbs.bytes : 0;
    }
    struct piece *rest = &last_landing(target)->rest;
    *rest = cursor_take_piece(result, bytes);
    rest->side[SIDE_RESULT] = rest->side[SIDE_TARGET];
    return rest->bytes * rest->blocks;
}

oriel_status_t landing_spread(struct target *target, struct cursor *result, size_t bytes)
{
    for (size_t taken; (taken = landing_aim(target, result, bytes));) {
        if (!(bytes -= taken))
            return ORIEL_OK;
        struct landing *landing = pool_get(&records);
        if (!landing)
            break;
        landing_start(target, landing, (struct action)GET_ACTION(0), 0);
    }
    peer_give_up(target->peer, "there was no memory here for its reply");
    return target_check(target);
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
    const oriel_status_t status = batch_add_record(target, action, crumbs->there.at, crumbs->bytes,
                                                   (void *)crumbs->here.at, list + sent, &record);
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
