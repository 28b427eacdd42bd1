/* SPDX-License-Identifier: BSD-3-Clause */
/* Baselines on raw UCP, in a context of their own. Every call is collective over the job. */
#ifndef BENCH_RAW_H
#define BENCH_RAW_H

#include "engine/transfer.h"

enum {
    RAW_RMA,  /* The same operations, completed by an endpoint flush. */
    RAW_PING, /* One round trip of 8-byte active messages. */
    RAW_NONE
};
const char *raw_name(size_t index);

const char *raw_ucx_version(void);

void raw_start(bool threaded);
void raw_stop(void);

/* Returns the baseline of a transfer, or NULL if UCP has nothing like it. */
transfer_t *raw_open(size_t kind, const transfer_t *model);
void raw_close(transfer_t *transfer);

#endif
