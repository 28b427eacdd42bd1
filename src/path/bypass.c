/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Direct puts that go past the caches. A store must first take its line back from whoever has read
 * it. Between an EPYC's chiplets that makes a put of data that is really used up to eight times
 * slower, unless its stores go straight to memory. Anywhere else those would lose, so now and then
 * the end of a put is stored as usual, and timed.
 */
#include "path/direct.h"

enum {
    SAMPLE_BYTES = 8 * 1024,
    SAMPLE_EVERY = 2000003, /* bytes; a prime, so that targets which take turns are all sampled */
    DISTANT_PUT_NS_PER_KIB = 240, /* a Zen 4 takes 400 to 600, and up to 170 for a neighbour */
    SLOWNESS_MOST = BYPASS_SLOWNESS + 1, /* so it takes two fast samples to end a bypass */
};

THREAD_LOCAL ptrdiff_t bypass_unsampled;

static const struct action put = PUT_ACTION(0);

static void sample_later(void)
{
    bypass_unsampled = bypass_unsampled % SAMPLE_EVERY + SAMPLE_EVERY;
}

static void load_lines(uintptr_t base, struct side side, const struct piece *sample)
{
    for (size_t block = 0; block < sample->blocks; block++, side_skip(&side, 1))
        for (size_t at = 0; at < sample->bytes; at += CACHE_LINE)
            (void)*(const volatile char *)(base + side.at + at);
}

/*
 * After the loads, neither slow memory nor a page fault counts: only another cache's copy does. The
 * fences keep earlier stores out of the time, and these in it.
 */
static bool is_slow_to_put(const struct target *target, const struct piece *sample)
{
    load_lines(target->memory, sample->side[SIDE_TARGET], sample);
    load_lines(0, sample->side[SIDE_ORIGIN], sample);
    full_fence();
    const uint64_t start = clock_ns();
    direct_apply(target->hub, target->control, target->memory, put, sample);
    full_fence();
    return (clock_ns() - start) * 1024 > sample->bytes * sample->blocks * DISTANT_PUT_NS_PER_KIB;
}

/* An interrupt makes one slow sample, so more follow at once until they agree. */
static void judge(struct target *target, const struct piece *sample)
{
    const int change = is_slow_to_put(target, sample) ? 1 : -1;
    const int slowness = MIN(MAX(target_slowness(target) + change, 0), SLOWNESS_MOST);
    atomic_store_explicit(&target->slowness, slowness, memory_order_relaxed);
    if (slowness == 0 || slowness == SLOWNESS_MOST)
        sample_later();
}

void bypass_put(struct target *target, const struct piece *piece)
{
    struct piece rest = *piece;
    /* Only AMD's rates are known. */
    const bool may_bypass = CPU_IS("amd") && target->rank != target->hub->rank &&
                            piece_has_free_order(target->memory, put, piece);
    if (bypass_unsampled < 0 && may_bypass) {
        const struct piece sample = piece_take_last(&rest, SAMPLE_BYTES, 1);
        judge(target, &sample);
    } else if (bypass_unsampled < 0) {
        sample_later();
    }
    const struct side there = rest.side[SIDE_TARGET];
    if (may_bypass && target_slowness(target) >= BYPASS_SLOWNESS)
        copy_past_caches((struct side){target->memory + there.at, there.stride},
                         rest.side[SIDE_ORIGIN], rest.bytes, rest.blocks);
    else if (rest.blocks)
        direct_apply_cached(target, put, &rest);
}

oriel_status_t bypass_put_block(struct target *target, size_t at, size_t bytes, const void *origin)
{
    const struct piece piece = piece_of_block(at, bytes, origin, NULL);
    bypass_put(target, &piece);
    return ORIEL_OK;
}
