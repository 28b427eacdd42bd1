/* SPDX-License-Identifier: BSD-3-Clause */
/* PMIx's fences, for callers that go on working while they wait. */
#include "base/list.h"
#include "boot/client.h"

#include <pthread.h>

/* On the heap, because a caller that gives up leaves it to the callback. */
struct fence {
    atomic_int owners;
    pmix_status_t code;
    pmix_proc_t members[];
};

static void fence_release(struct fence *fence)
{
    /* Release publishes `code`; acquire orders the other owner's use before the free. */
    if (atomic_fetch_sub_explicit(&fence->owners, 1, memory_order_acq_rel) == 1)
        free(fence);
}

static void fence_done(pmix_status_t code, void *context)
{
    ((struct fence *)context)->code = code;
    fence_release(context);
}

static int by_rank(const void *left, const void *right)
{
    const pmix_rank_t a = ((const pmix_proc_t *)left)->rank, b = ((const pmix_proc_t *)right)->rank;
    return (a > b) - (a < b);
}

static struct fence *fence_new(const uint64_t *ranks, size_t count)
{
    struct fence *fence = malloc_vital(sizeof *fence + count * sizeof *fence->members);
    if (!fence)
        return NULL;
    atomic_init(&fence->owners, 1);
    for (size_t i = 0; i < count; i++)
        PMIX_LOAD_PROCID(&fence->members[i], boot_self.nspace,
                         ranks ? (pmix_rank_t)ranks[i] : PMIX_RANK_WILDCARD);
    qsort(fence->members, count, sizeof *fence->members, by_rank);
    return fence;
}

static oriel_status_t fence_run(struct fence *fence, size_t count, oriel_status_t (*wait)(void *),
                                void *context)
{
    static pmix_info_t collect = {.key = PMIX_COLLECT_DATA,
                                  .value = {.type = PMIX_BOOL, .data.flag = true}};
    /* Relaxed, here and below: PMIx's thread does not have it. */
    atomic_store_explicit(&fence->owners, 2, memory_order_relaxed);
    pmix_status_t code = PMIx_Fence_nb(fence->members, count, &collect, 1, fence_done, fence);
    if (code != PMIX_SUCCESS) {
        atomic_store_explicit(&fence->owners, 1, memory_order_relaxed);
        return code == PMIX_OPERATION_SUCCEEDED ? ORIEL_OK : PMIX_FAIL("PMIx_Fence_nb", code);
    }
    while (atomic_load_explicit(&fence->owners, memory_order_acquire) == 2)
        TRY(wait(context));
    return fence->code == PMIX_SUCCESS
               ? ORIEL_OK
               : FAIL(ORIEL_ERR_PEER_FAILED, "a rank did not reach a PMIx fence: %s",
                      PMIx_Error_string(fence->code));
}

/* PMIx tells fences apart by their members alone, so threads take turns on equal sets. */
struct turn {
    struct list link;
    uint64_t set;
};

static struct list turns = {&turns, &turns};
static pthread_mutex_t turns_lock = PTHREAD_MUTEX_INITIALIZER;

static bool turn_try(struct turn *turn)
{
    bool is_free = true;
    pthread_mutex_lock(&turns_lock);
    LIST_EACH (node, &turns)
        is_free &= OWNER(node, struct turn, link)->set != turn->set;
    if (is_free)
        list_append(&turns, &turn->link);
    pthread_mutex_unlock(&turns_lock);
    return is_free;
}

static void turn_end(struct turn *turn)
{
    pthread_mutex_lock(&turns_lock);
    list_remove(&turn->link);
    pthread_mutex_unlock(&turns_lock);
}

/* Unlike sets must not share a turn, or two ranks could each take it for the other's fence. */
static uint64_t set_of(const struct fence *fence, size_t count)
{
    uint64_t set = 0;
    for (size_t i = 0; i < count; i++)
        set = hash_bytes(set, &fence->members[i].rank, sizeof(pmix_rank_t));
    return set;
}

oriel_status_t boot_fence(const uint64_t *ranks, int count, oriel_status_t (*wait)(void *),
                          void *context)
{
    if (count == 1)
        return ORIEL_OK;
    ranks = count == boot.size ? NULL : ranks;
    const size_t members = ranks ? (size_t)count : 1;
    struct fence *fence = fence_new(ranks, members);
    if (!fence)
        return OUT_OF_MEMORY("a PMIx fence");
    struct turn turn = {.set = set_of(fence, members)};
    oriel_status_t status = ORIEL_OK;
    while (status == ORIEL_OK && !turn_try(&turn))
        status = wait(context);
    if (status == ORIEL_OK)
        status = fence_run(fence, members, wait, context);
    turn_end(&turn);
    fence_release(fence);
    return status;
}
