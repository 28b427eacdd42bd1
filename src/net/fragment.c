/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Fills shared fragments: the outbox's, and UCX's as a datatype of UCP's. A store must first take
 * its line back from the fragment's last reader, which is ten times slower if the two cores share
 * no cache. Stores that go past the caches avoid that, but lose between neighbours. Virtual cores
 * and unbound ranks move, so the time of a copy decides which way the next ones take.
 */
#include "net/ucx.h"
#include "type/element.h"

enum {
    SLOW_IN_A_ROW = 3, /* an interrupt or a page fault makes one */
    COPIES_PER_TRIAL = 128,
    COPIES_PER_CLOCK = 7,          /* while all are fast: timing takes as long as copying 4 KiB */
    DISTANT_FILL_NS_PER_KIB = 150, /* a core that is faster shares a cache with this one, */
    CORE_HOLDS = 256 * 1024,       /* and leaves all but about so much of what it reads there */
    NS_PER_KIB_MOST = 500,         /* a slower copy was interrupted */
};

/*
 * Bytes per nanosecond. Zen 3 and 4 fill over 20 for a neighbour at best, and 2 to 6 for a distant
 * core. Zen 4 often fills only 9 for a neighbour, and past the caches about 15 for any.
 */
static unsigned slow_rate(void)
{
    return is_zen_3_or_4() ? 14 : CPU_IS("amd") ? 8 : 4;
}

void fragment_fill(struct peer *reader, char *fragment, const char *data, size_t bytes)
{
    if (reader->distant_for) {
        reader->distant_for--;
        copy_past_caches(side_at(fragment, 0), side_at(data, 0), bytes, 1);
        return;
    }
    static unsigned copies;
    if (!reader->slow_copies && ++copies % COPIES_PER_CLOCK) {
        copy_bytes(fragment, data, bytes);
        return;
    }
    const uint64_t start = clock_ns();
    copy_bytes(fragment, data, bytes);
    const uint64_t took = clock_ns() - start;
    const bool slow = took * slow_rate() > bytes;
    reader->fill_ns_per_kib = took * 1024 / bytes;
    reader->slow_copies = slow ? MIN(reader->slow_copies + 1, SLOW_IN_A_ROW) : 0;
    if (reader->slow_copies == SLOW_IN_A_ROW)
        reader->distant_for = COPIES_PER_TRIAL;
}

uint64_t peer_reclaim_ns(const struct peer *peer, size_t bytes)
{
    const bool has_let_go = peer->fill_ns_per_kib < DISTANT_FILL_NS_PER_KIB && bytes > CORE_HOLDS;
    return peer->slow_copies < SLOW_IN_A_ROW || has_let_go
               ? 0
               : bytes * MIN(peer->fill_ns_per_kib, NS_PER_KIB_MOST) / 1024;
}

static void *pack_start(void *unused, const void *completion, size_t count)
{
    (void)unused, (void)count;
    return (void *)completion;
}

static size_t pack_size(void *completion)
{
    return ((const struct completion *)completion)->bytes;
}

static size_t pack(void *completion, size_t at, void *fragment, size_t room)
{
    const struct completion *send = completion;
    const size_t bytes = MIN(room, send->bytes - at);
    if (LIKELY(!send->peer->has_left || !send->borrows))
        fragment_fill(send->peer, fragment, send->data + at, bytes);
    return bytes;
}

static void pack_finish(void *completion)
{
    (void)completion;
}

oriel_status_t fragments_start(void)
{
    static const ucp_generic_dt_ops_t calls = {
        .start_pack = pack_start, .packed_size = pack_size, .pack = pack, .finish = pack_finish};
    const ucs_status_t code = ucp_dt_create_generic(&calls, NULL, &ucx.into_fragments);
    return code == UCS_OK ? ORIEL_OK : UCX_FAIL("ucp_dt_create_generic", code);
}
