/* SPDX-License-Identifier: BSD-3-Clause */
/* Accumulates in UCP's domain: one atomic for each element, or a loop of compare-and-swaps. */
#include "path/message.h"
#include "path/rdma.h"

enum { KIND_READS = 1, KIND_WRITES = 2 };

oriel_status_t atomics_vet(const struct target *target, struct action action,
                           const struct piece *piece)
{
    const struct element *element = &elements[action.element];
    const struct key_row *row = hub_key_row(target->hub, target->rank);
    const struct side *side = &piece->side[SIDE_TARGET];
    const uint64_t address = row ? row->address : 0;
    if (element->span != 4 && element->span != 8)
        return FAIL(ORIEL_ERR_TYPE,
                    "with oriel_atomics=ucp, elements must have 4 or 8 bytes; %s has %d",
                    element->name, element->span);
    if (((address + side->at) | (piece->blocks > 1 ? (uintptr_t)side->stride : 0)) % element->span)
        return FAIL(ORIEL_ERR_ARG,
                    "with oriel_atomics=ucp, each %s must be aligned to %d bytes at the target",
                    element->name, element->span);
    return ORIEL_OK;
}

static enum atomic_kind native_kind(const struct peer *peer, struct action action)
{
    static const enum atomic_kind of_integers[OPS] = {[ORIEL_SUM] = ATOMIC_ADD,
                                                      [ORIEL_BAND] = ATOMIC_AND,
                                                      [ORIEL_BOR] = ATOMIC_OR,
                                                      [ORIEL_BXOR] = ATOMIC_XOR};
    const struct element *element = &elements[action.element];
    if (action.verb == VERB_SWAP)
        return ATOMIC_COMPARE_SWAP;
    if (action.op == ORIEL_NO_OP)
        return ATOMIC_ADD; /* of 0 */
    if (action.op == ORIEL_REPLACE && !element->value_bytes)
        return ATOMIC_SWAP;
    /* On the CPU, UCX 1.13's fetching and, or and xor can take the old value for their operand. */
    if (action.verb == VERB_FETCH && action.op != ORIEL_SUM && !peer->device_atomics)
        return ATOMIC_NONE;
    return element->is_integer ? of_integers[action.op] : ATOMIC_NONE;
}

/* Nothing can stand in for an atomic, so the first one on a dynamic region waits for its key. */
static oriel_status_t locate(struct target *target, uintptr_t at, size_t span, struct remote *word)
{
    TRY(transfer_await_room(target));
    if (key_find(target, at, span, word))
        return ORIEL_OK;
    TRY(target_check(target));
    if (!target->hub->dynamic)
        return OUT_OF_MEMORY("a key");
    TRY(batch_add_note(target, VERB_ASK_KEY, at));
    TRY(target_wait(target, SCOPE_REMOTE, tickets));
    if (key_find(target, at, span, word))
        return ORIEL_OK;
    return FAIL(ORIEL_ERR_RANGE, "rank %d has no memory attached at %#zx, or cannot register it",
                target->rank, (size_t)at);
}

static uint8_t kinds_of(struct action action)
{
    return (action_fetches(action) ? KIND_READS : 0) | (action_sends(action) ? KIND_WRITES : 0);
}

/* No wait may lie between this and the atomic: another thread would find nothing unfinished. */
static void note_unfinished(struct target *target, struct action action, uintptr_t at, size_t span)
{
    struct range *earlier = &target->atomic_range;
    uintptr_t low = at, high = at + span;
    if (target_reached(target, SCOPE_RDMA, UINT64_MAX)) {
        target->atomic_kinds = 0;
    } else if (target->atomic_kinds) {
        high = MAX(high, earlier->start + earlier->size);
        low = MIN(low, earlier->start);
    }
    *earlier = (struct range){low, high - low};
    target->atomic_kinds |= kinds_of(action);
}

/* `operands` holds one element, or two for a compare-and-swap, or is NULL for 0. */
static oriel_status_t issue(struct target *target, struct action action, enum atomic_kind kind,
                            uintptr_t at, const char *operands, void *result)
{
    const size_t span = elements[action.element].span;
    const bool replies = result || kind >= ATOMIC_SWAP;
    struct transfer *transfer = NULL;
    struct remote word;
    TRY(locate(target, at, span, &word));
    note_unfinished(target, action, at, span);
    if (!replies)
        TRY(rdma_cover(target, word));
    TRY(transfer_new(target, &transfer));
    transfer->action = action;
    transfer->result = result;
    transfer->operand = 0;
    if (kind == ATOMIC_COMPARE_SWAP)
        memcpy(&transfer->reply, operands, span);
    if (operands)
        memcpy(&transfer->operand, operands + (kind == ATOMIC_COMPARE_SWAP ? span : 0), span);
    transfer_started(transfer, remote_atomic(word, kind, &transfer->operand,
                                             replies ? &transfer->reply : NULL, span,
                                             &transfer->flight.completion));
    return target_check(target);
}

static oriel_status_t emulate(struct target *target, struct action action, uintptr_t at,
                              const void *origin, void *result)
{
    const struct element *element = &elements[action.element];
    const size_t span = element->span;
    const struct action raw = {.element = span == 8 ? ELEMENT_UINT64 : ELEMENT_UINT32};
    char operands[2 * sizeof(uint64_t)], seen[sizeof(uint64_t)] = {0}; /* a first guess */
    do {
        memcpy(operands, seen, span);
        memcpy(operands + span, seen, span);
        element->kernels[action.op].strided(side_at(operands, 0), side_at(origin, 0), span, 1);
        oriel_status_t status = issue(target, raw, ATOMIC_COMPARE_SWAP, at, operands, seen);
        status = first_error(status, target_wait(target, SCOPE_RDMA, tickets));
        if (status == ORIEL_ERR_PEER_FAILED)
            target_abandon(target); /* so that no late reply is written to this frame */
        TRY(status);
    } while (memcmp(seen, operands + span, span) != 0);
    if (result)
        action_copier(action)(side_at(result, 0), side_at(seen, 0), span, 1);
    return ORIEL_OK;
}

/* UCX promises no order, so a piece waits for earlier ones that it may overlap and must follow. */
static oriel_status_t keep_order(struct target *target, struct action action,
                                 const struct piece *piece)
{
    const uint8_t kinds = kinds_of(action);
    const struct side *side = &piece->side[SIDE_TARGET];
    const struct range *earlier = &target->atomic_range;
    ptrdiff_t low = (ptrdiff_t)side->at, high = low + (ptrdiff_t)piece->bytes;
    span_repeat(&low, &high, piece->blocks, side->stride);
    /* After a read the bits are RAR and WAR; after a write, their left neighbours. */
    const unsigned after_read =
        (kinds & KIND_READS ? ORDER_RAR : 0U) | (kinds & KIND_WRITES ? ORDER_WAR : 0U);
    const unsigned conflicts = (target->atomic_kinds & KIND_READS ? after_read : 0) |
                               (target->atomic_kinds & KIND_WRITES ? after_read << 1 : 0);
    if (conflicts & target->hub->ordering && (uintptr_t)low < earlier->start + earlier->size &&
        earlier->start < (uintptr_t)high)
        TRY(target_wait(target, SCOPE_RDMA, tickets));
    return ORIEL_OK;
}

oriel_status_t atomics_apply(struct target *target, struct action action, const struct piece *piece)
{
    const enum atomic_kind kind = native_kind(target->peer, action);
    const size_t span = elements[action.element].span;
    TRY(batch_confirm(target));
    TRY(target_wait(target, SCOPE_REMOTE, target->ordered_at));
    TRY(keep_order(target, action, piece));
    for (struct piece rest = *piece; rest.blocks;) {
        const struct piece one = piece_take(&rest, span, span);
        const uintptr_t at = one.side[SIDE_TARGET].at;
        const char *origin = action_sends(action) ? (const char *)one.side[SIDE_ORIGIN].at : NULL;
        void *result = action_fetches(action) ? (void *)one.side[SIDE_RESULT].at : NULL;
        TRY(kind ? issue(target, action, kind, at, origin, result)
                 : emulate(target, action, at, origin, result));
    }
    return ORIEL_OK;
}
