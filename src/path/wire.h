/* SPDX-License-Identifier: BSD-3-Clause */
/* The messages of a window. All ranks run one build on one architecture, so there is no version. */
#ifndef ORIEL_PATH_WIRE_H
#define ORIEL_PATH_WIRE_H

#include "net/mapping.h"
#include "net/port.h"

enum {
    KIND_BATCH = KIND_OWNER, /* records; the header's `fence` counts the origin's fences */
    KIND_REPLY,              /* fetched data; the header's `fence` counts the batches served */
    KIND_MARK,               /* a struct mark_note */
    KIND_MARKED,             /* the same note, when the marked operations are complete */
    KIND_REVOKED,
    KIND_RECALL, /* of a lease */
};

/* The first four apply before a batch's records, and the others after them. */
enum {
    BATCH_SHARED = 1, /* the values of oriel_lock_t */
    BATCH_EXCLUSIVE = 2,
    BATCH_TRY = 4,    /* refuse the shared lock rather than wait for it */
    BATCH_ACCESS = 8, /* wait for the post */
    BATCH_UNLOCK = 16,
    BATCH_COMPLETE = 32,
    BATCH_FENCE = 64, /* the origin has arrived at a round of the barrier */
    BATCH_REPLY = 128,
    BATCH_LOCKS = BATCH_SHARED | BATCH_EXCLUSIVE,
    BATCH_CLOSINGS = BATCH_UNLOCK | BATCH_COMPLETE | BATCH_FENCE,
};

/* What a reply holds. */
enum { REPLY_DATA, REPLY_REFUSED, REPLY_FAULT, REPLY_KEY, REPLY_REVOKE };

/* A struct repeat or a struct roll may follow, and then the origin's data, packed. */
struct WIRE record {
    uint8_t verb, element, op, flags;
    uint32_t bytes;
    uint64_t at;
};

enum {
    RECORD_COUNTED = 1, /* ACTION_COUNTED */
    RECORD_STRIDED = 2,
    RECORD_LARGE = 4, /* it ends its batch, and its data or its reply is no copy */
    RECORD_LISTED = 8,
    /* ACTION_IN_FRAGMENTS travels as it is. */
};

struct WIRE repeat {
    int64_t stride;
    uint64_t blocks;
};

/* Of crumbs. Their offsets follow, and their sizes if `each` is 0. The record counts all bytes. */
struct WIRE roll {
    uint16_t count, each;
};

enum { FETCH_MOST = 1 << 20 }; /* for a record; a batch may fetch twice that */

struct WIRE fault_note {
    uint64_t address;
    int32_t culprit;
    uint8_t status;
    uint32_t unfetched; /* bytes that the origin should stop waiting for */
};

/* UCX's packed key follows, unless the key is being revoked. */
struct WIRE key_note {
    uint64_t start, size, address;
    struct place control; /* for a view, or all zero */
};

struct WIRE mark_note {
    uint64_t ticket, address;
    int32_t culprit;
    uint8_t status;
};

#endif
