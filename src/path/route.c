/* SPDX-License-Identifier: BSD-3-Clause */
/* The choice between RDMA and messages, and order across the two. */
#include "path/message.h"
#include "path/rdma.h"

/* Below this, a layout's blocks are cheaper packed into one message than sent one by one. */
enum { BLOCK_FROM = 1024 };

oriel_status_t route_decide(struct target *target)
{
    const unsigned paths = target->hub->paths;
    if (target->routed)
        return ORIEL_OK;
    if (!peer_connect(target->peer))
        return target_check(target);
    if (!(paths & ORIEL_PATH_RDMA))
        target->rdma_from = SIZE_MAX;
    else if (!(paths & ORIEL_PATH_MESSAGE))
        target->rdma_from = 0;
    else if (settings.rdma_from != SETTING_AUTO)
        target->rdma_from = settings.rdma_from;
    else
        target->rdma_from = target->peer->rdma ? 0 : SIZE_MAX;
    if (!target->hub->ucp_atomics && !settings.stats && target->rdma_from)
        atomic_store_explicit(&target->plain_most, target->rdma_from - 1, memory_order_relaxed);
    target->routed = true;
    return ORIEL_OK;
}

static oriel_status_t send_block(struct target *target, struct action action,
                                 const struct piece *piece)
{
    if (piece->bytes > SMALL_MOST)
        return batch_add(target, action, piece);
    TRY(batch_await_credit(target));
    return batch_add_small(target, action, piece->side[SIDE_TARGET].at, piece->bytes,
                           (const void *)piece->side[SIDE_ORIGIN].at,
                           (void *)piece->side[SIDE_RESULT].at);
}

static oriel_status_t send_in_lap(struct target *target, struct action action,
                                  const struct piece *piece)
{
    race_hold_lap(target);
    const oriel_status_t status = send_block(target, action, piece);
    race_count(target, piece->bytes);
    return status;
}

/* The kernel copies a medium block for its origin, and a large one by reference; or messages do. */
static oriel_status_t race_block(struct target *target, struct action action,
                                 const struct piece *piece)
{
    uintptr_t there = 0;
    if (piece->bytes < REFER_FROM)
        TRY(reach_find(target, action, piece, &there));
    /* What goes by message anyway begins no lap, but lengthens one that is under way. */
    if (!there && !is_worth_a_reference(action, piece->bytes))
        return (target->race.bytes ? send_in_lap : send_block)(target, action, piece);
    struct piece rest = *piece;
    if (race_picks_message(target, action, piece->bytes, there != 0)) {
        action.flags |= ACTION_IN_FRAGMENTS;
        if (action.verb == VERB_PUT)
            race_sample(target, piece, true);
    } else if (!there) {
        if (batch_meets_post_or_fence(target)) /* else route_block() has tried */
            TRY(reach_large(target, action, &rest));
    } else if (reach_copy(target, action, piece, there)) {
        rest.bytes = 0;
    } else {
        race_withdraw(target);
    }
    if (rest.bytes)
        return send_in_lap(target, action, &rest);
    race_count(target, piece->bytes);
    race_end_lap(target);
    return ORIEL_OK;
}

oriel_status_t route_block(struct target *target, struct action action, const struct piece *piece)
{
    if (!target->peer->by_memory)
        return send_block(target, action, piece);
    if (piece->bytes < REACH_FROM) {
        bool copied = false;
        TRY(reach_small(target, action, piece, &copied));
        return copied ? ORIEL_OK : send_block(target, action, piece);
    }
    TRY(race_cut_long_lap(target));
    /* As an active epoch begins, an absent target may be about to poll: the race tells. */
    if (!is_worth_a_reference(action, piece->bytes) || batch_meets_post_or_fence(target))
        return race_block(target, action, piece);
    struct piece rest = *piece;
    TRY(reach_large(target, action, &rest));
    return rest.bytes ? race_block(target, action, &rest) : ORIEL_OK;
}

/* The blocks of a layout share messages, unless they are so large as to go alone anyway. */
static bool may_race(const struct target *target, struct action action, const struct piece *piece)
{
    if (piece->blocks > 1)
        return piece->bytes >= REFER_AWAITED_FROM;
    return piece->bytes >= (action.flags & ACTION_SCATTERED ? target->peer->piece / 2 : REACH_FROM);
}

static oriel_status_t route_blocks(struct target *target, struct action action, struct piece rest)
{
    for (; rest.blocks; piece_skip(&rest, 1)) {
        const struct piece block = piece_slice(&rest, 0, rest.bytes);
        TRY(route_block(target, action, &block));
    }
    return ORIEL_OK;
}

oriel_status_t route_piece(struct target *target, struct action action, const struct piece *piece,
                           unsigned *paths)
{
    struct piece rest;
    if (UNLIKELY(target->hub->ucp_atomics) && action_is_atomic(action)) {
        *paths |= ORIEL_PATH_RDMA;
        return atomics_apply(target, action, piece);
    }
    /* After an order call, messages stand in for RDMA until the earlier operations are complete. */
    if (piece->bytes >= target->rdma_from && !action_is_atomic(action) &&
        (!(action.flags & ACTION_SCATTERED) || piece->bytes >= BLOCK_FROM) &&
        (!target->ordered_at || target_reached(target, SCOPE_REMOTE, target->ordered_at))) {
        rest = *piece;
        TRY(rdma_move(target, action, &rest));
        *paths |= rest.blocks < piece->blocks ? ORIEL_PATH_RDMA : 0;
        if (!rest.blocks)
            return ORIEL_OK;
        piece = &rest;
    }
    *paths |= ORIEL_PATH_MESSAGE;
    return target->peer->by_memory && !action_is_atomic(action) && may_race(target, action, piece)
               ? route_blocks(target, action, *piece)
               : batch_add(target, action, piece);
}

void route_follow_rdma(struct target *target)
{
    if (target_reached(target, SCOPE_RDMA, UINT64_MAX))
        return;
    target_kick(target, SCOPE_RDMA);
    target->hold_until = tickets;
    if (target->open)
        target->open->after = tickets;
}

void route_order(struct target *target)
{
    if (!(target->hub->paths & ORIEL_PATH_RDMA) || target_reached(target, SCOPE_REMOTE, UINT64_MAX))
        return;
    target_kick(target, SCOPE_REMOTE);
    route_follow_rdma(target);
    target->ordered_at = tickets;
}
