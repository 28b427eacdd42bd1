/* SPDX-License-Identifier: BSD-3-Clause */
/* A fuzzer's input, taken a few bytes at a time. Past its end it reads as zeros. */
#ifndef TEST_FUZZ_INPUT_H
#define TEST_FUZZ_INPUT_H

#include "base/base.h"

#undef NDEBUG
#include <assert.h>

typedef struct {
    const uint8_t *data;
    size_t left;
} input_t;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void stop_oriel(void)
{
    assert(oriel_finalize() == ORIEL_OK);
}

/* As a job of one rank. It ends before the search for leaks. */
static inline void start_oriel(void)
{
    assert(setenv("ORIEL_PROGRESS", "off", 1) == 0 && oriel_init(NULL) == ORIEL_OK);
    assert(atexit(stop_oriel) == 0);
}

static inline uint64_t take(input_t *input, size_t bytes)
{
    uint64_t value = 0;
    for (size_t i = 0; i < bytes && input->left; i++, input->left--)
        value |= (uint64_t)*input->data++ << 8 * i;
    return value;
}

/* Up to `*size` bytes, in a block of their own so that reading past them is seen. Free it. */
static inline char *take_copy(input_t *input, size_t *size, bool as_text)
{
    *size = MIN(*size, input->left);
    char *copy = calloc(*size + as_text, 1);
    assert(copy);
    memcpy(copy, input->data, *size);
    input->data += *size;
    input->left -= *size;
    return copy;
}

#endif
