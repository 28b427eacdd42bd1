/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/lock.h"

bool lock_is_held(struct control *control, int rank)
{
    return atomic_load(&control->gate) == (((unsigned)rank + 1) | WRITING) ||
           atomic_load(&bits_of(control, rank)->readers) & bit_of(rank);
}

void gate_pass(const struct hub *hub, struct control *control, int rank)
{
    const size_t words = lock_words(hub->ranks);
    size_t word = (unsigned)rank / 64;
    unsigned next = 0;
    for (size_t i = 0; i <= words && !next; i++, word = word + 1 == words ? 0 : word + 1) {
        const uint64_t waiting =
            atomic_load(&control->lock[word].waiting) & (i ? UINT64_MAX : -bit_of(rank));
        if (waiting)
            next = (unsigned)word * 64 + (unsigned)__builtin_ctzll(waiting) + 1;
    }
    atomic_store(&control->gate, next);
}

bool lock_step(const struct hub *hub, struct control *control, struct claim *claim)
{
    const int rank = claim->rank;
    const unsigned mine = (unsigned)rank + 1;
    if (!claim->exclusive && !claim->queued && lock_try_shared(control, rank))
        return true;
    unsigned gate = atomic_load(&control->gate);
    if (gate != mine && (gate || !atomic_compare_exchange_strong(&control->gate, &gate, mine))) {
        if (claim->tries++ >= LOCK_PATIENCE && !claim->queued) {
            claim->queued = true;
            atomic_fetch_or(&bits_of(control, rank)->waiting, bit_of(rank));
        }
        return false;
    }
    if (claim->queued)
        atomic_fetch_and(&bits_of(control, rank)->waiting, ~bit_of(rank));
    claim->queued = false;
    if (!claim->exclusive) {
        atomic_fetch_or(&bits_of(control, rank)->readers, bit_of(rank));
        gate_pass(hub, control, rank);
        return true;
    }
    if (gate_shut(hub, control, rank))
        return true;
    claim->tries++;
    return false;
}

static bool has_failed(const struct hub *hub, int rank)
{
    struct peer *peer = peer_find(roster_id(hub->port.roster, rank));
    if (peer)
        peer_watch_now(peer);
    return peer && peer_failed(peer);
}

int lock_rescue(const struct hub *hub, struct control *control, const struct claim *claim)
{
    unsigned gate = atomic_load(&control->gate);
    const int holder = (int)(gate & ~WRITING) - 1;
    if (!gate || (claim->tries % 64 && !boot_failures()))
        return -1;
    if (holder == claim->rank) {
        for (int rank = 0; rank < hub->ranks; rank++)
            if (atomic_load(&bits_of(control, rank)->readers) & bit_of(rank) &&
                has_failed(hub, rank))
                atomic_fetch_and(&bits_of(control, rank)->readers, ~bit_of(rank));
        return -1;
    }
    /* It may have let go before it failed. */
    if (!has_failed(hub, holder) || atomic_load(&control->gate) != gate)
        return -1;
    if (gate & WRITING)
        return holder;
    atomic_fetch_and(&bits_of(control, holder)->waiting, ~bit_of(holder));
    atomic_compare_exchange_strong(&control->gate, &gate, 0);
    return -1;
}
