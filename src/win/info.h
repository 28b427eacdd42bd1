/* SPDX-License-Identifier: BSD-3-Clause */
/* Info keys: reading them, and agreeing on one value for the window. */
#ifndef ORIEL_WIN_INFO_H
#define ORIEL_WIN_INFO_H

#include "win/team.h"

enum info_key {
    KEY_SAME_SIZE,
    KEY_SAME_DISP_UNIT,
    KEY_ORDERING,
    KEY_OPS,
    KEY_NONCONTIG,
    KEY_GRANULARITY,
    KEY_ATOMICS,
    KEY_MODEL,
    KEY_COUNTERS,
    KEY_MISMATCH,
    KEYS_AGREED,
    KEY_NO_LOCKS = KEYS_AGREED,
    KEY_ALIGNMENT,
    KEY_SINGLE_INTRINSIC, /* another name for KEY_ATOMICS */
    KEYS
};

struct info {
    uint64_t value[KEYS];
};

/* What a rank tells the others about its keys. It begins the rank's row in an agreement. */
struct info_summary {
    struct vote vote;
    uint64_t digest;
    uint32_t is_plain; /* none of the agreed keys was changed */
    uint32_t no_locks;
};

struct info_text {
    oriel_info_t pairs[KEYS + 1];
    char values[KEYS][VALUE_BYTES];
};

struct info info_defaults(void);
/* Without `creating`, the keys that are fixed for a window's life are ignored. */
struct info_summary info_read(struct info *info, const oriel_info_t *pairs, bool creating);
/* The caller owns the worker. */
void info_write(const struct info *info, struct info_text *text);
const char *info_key_name(enum info_key key);

/* Settles a difference with `rank` by the safest values, or else fails. */
oriel_status_t info_merge(struct info *info, const struct info *theirs, int rank, bool strict);

/*
 * Collective, given each rank's summary at `stride`. Makes the agreed keys the same everywhere. A
 * mismatch fails on every rank; the caller must agree on the status all the same.
 */
oriel_status_t info_agree(struct port *port, struct info *info, const void *summaries,
                          size_t stride);
void agreements_release(void);

static inline const struct info_summary *summary_at(const void *summaries, size_t stride, int rank)
{
    return (const void *)((const char *)summaries + (size_t)rank * stride);
}

#endif
