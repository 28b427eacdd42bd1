/* SPDX-License-Identifier: BSD-3-Clause */
/* Whether a program rewrites its data between transfers. Only a hint: it reads a few words. */
#ifndef ORIEL_PATH_CHURN_H
#define ORIEL_PATH_CHURN_H

#include "base/base.h"

struct churn {
    uintptr_t source; /* of the block that is being watched, */
    uint64_t digest;  /* and what it held */
    uint8_t patience; /* other blocks that may still come before it; 0 if none is watched */
    bool is_rewritten;
};

/* Notes a block of at least one word, which came from the address `source` of some process. */
void churn_note(struct churn *churn, uintptr_t source, const char *data, size_t bytes);

#endif
