/* SPDX-License-Identifier: BSD-3-Clause */
/* The job as PMIx shows it: ranks, published values, fences and news of dead ranks. */
#ifndef ORIEL_BOOT_H
#define ORIEL_BOOT_H

#include "base/base.h"

struct boot {
    int rank, size;
    bool alone;           /* there is no launcher */
    bool recoverable;     /* the launcher lets ranks go on after one has died */
    atomic_bool *dead;    /* by rank; set by PMIx's thread, before `failures` */
    atomic_uint failures; /* how many peers have failed, by PMIx's word or by the network's */
};

extern INTERNAL struct boot boot;

oriel_status_t boot_start(void);
oriel_status_t boot_stop(void);
/*
 * Has the ranks of this host count this one as dead. Launchers say nothing of a rank that exits in
 * good order, and only other hosts see its links close.
 */
oriel_status_t boot_desert(void);

/* PMIx keeps a value until the job ends, so a key is published once. */
oriel_status_t boot_publish(const char *key, const void *value, size_t bytes);
/* The caller frees the value. */
oriel_status_t boot_lookup(int rank, const char *key, void **value, size_t *bytes);

/*
 * Makes what `ranks` (NULL: all) have published visible to one another. Calls `wait` until then,
 * and gives up with its status if that is not ORIEL_OK.
 */
oriel_status_t boot_fence(const uint64_t *ranks, int count, oriel_status_t (*wait)(void *),
                          void *context);

/* Equal for two processes whose user and namespaces let them open each other's descriptors. */
uint64_t boot_host_id(void);

/* Acquire: pairs with the release that counts a failure after recording whose it is. */
static inline unsigned boot_failures(void)
{
    return atomic_load_explicit(&boot.failures, memory_order_acquire);
}

#endif
