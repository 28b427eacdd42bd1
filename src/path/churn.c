/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/churn.h"

#include <string.h>

enum {
    SAMPLES = 8,
    SAMPLED_BYTES = 16 * 1024, /* a block may come whole or in fragments, which hold so much */
    PATIENCE = 16,             /* programs take turns with their buffers */
};

static uint64_t digest_of(const char *data, size_t bytes)
{
    const size_t last = MIN(bytes, SAMPLED_BYTES) / sizeof(uint64_t) - 1;
    uint64_t digest = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        uint64_t word;
        memcpy(&word, data + last * i / (SAMPLES - 1) * sizeof word, sizeof word);
        digest = digest * 31 + word;
    }
    return digest;
}

void churn_note(struct churn *churn, uintptr_t source, const char *data, size_t bytes)
{
    const bool recurs = churn->patience && source == churn->source;
    if (!recurs && churn->patience && --churn->patience)
        return;
    const uint64_t digest = digest_of(data, bytes);
    *churn = (struct churn){source, digest, PATIENCE, recurs && digest != churn->digest};
}
