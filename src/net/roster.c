/* SPDX-License-Identifier: BSD-3-Clause */
/* Ordered groups of peers, and whether they are still whole. */
#include "net/ucx.h"

struct roster *roster_new(int rank, int size, bool listed)
{
    struct roster *roster = malloc(sizeof *roster + (listed ? (size_t)size : 0) * sizeof(uint64_t));
    if (roster)
        *roster = (struct roster){rank, size, 1, listed ? (uint64_t *)(roster + 1) : NULL};
    return roster;
}

void roster_release(struct roster *roster)
{
    if (roster && --roster->users == 0)
        free(roster);
}

void roster_note_loss(const struct roster *roster, int rank)
{
    struct peer *peer =
        rank >= 0 && rank < roster->size ? peer_find(roster_id(roster, rank)) : NULL;
    if (!peer || peer->is_lost_elsewhere)
        return;
    peer->is_lost_elsewhere = true;
    atomic_fetch_add_explicit(&boot.failures, 1, memory_order_release);
}

int roster_first_lost(const struct roster *roster)
{
    int lost_elsewhere = -1;
    for (int rank = 0; boot_failures() && rank < roster->size; rank++) {
        const struct peer unknown = {.id = roster_id(roster, rank)}, *peer = peer_known(unknown.id);
        if (peer_failed(peer ? peer : &unknown))
            return rank;
        if (peer && peer->is_lost_elsewhere && lost_elsewhere < 0)
            lost_elsewhere = rank;
    }
    return lost_elsewhere;
}

bool roster_has_failed_here(const struct roster *roster)
{
    const int lost = roster_first_lost(roster);
    const struct peer *peer = lost < 0 ? NULL : peer_known(roster_id(roster, lost));
    return lost >= 0 && (!peer || peer_failed(peer));
}

oriel_status_t roster_check(const struct roster *roster)
{
    const int lost = roster_first_lost(roster);
    return LIKELY(lost < 0) ? ORIEL_OK : peer_error(peer_known(roster_id(roster, lost)), lost);
}
