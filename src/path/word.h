/* SPDX-License-Identifier: BSD-3-Clause */
/* The commonest updates of one word, without a kernel. Its `bytes` is a constant, 4 or 8. */
#ifndef ORIEL_PATH_WORD_H
#define ORIEL_PATH_WORD_H

#include "path/action.h"

INLINE uint8_t real_of_size(size_t bytes)
{
    return bytes == sizeof(double) ? ELEMENT_DOUBLE : ELEMENT_FLOAT;
}

INLINE bool is_word_update(struct action action, uintptr_t element, size_t bytes)
{
    const bool is_integer = bytes == sizeof(uint64_t)
                                ? element == ELEMENT_INT64 || element == ELEMENT_UINT64
                                : element == ELEMENT_INT32 || element == ELEMENT_UINT32;
    if (action.verb == VERB_SWAP || action.op == ORIEL_BAND || action.op == ORIEL_BOR ||
        action.op == ORIEL_BXOR)
        return is_integer;
    return (is_integer || element == real_of_size(bytes)) &&
           (action.op == ORIEL_SUM || action.op == ORIEL_REPLACE ||
            (action.op == ORIEL_NO_OP && action.verb == VERB_FETCH));
}

union scalar {
    uint64_t integer;
    uint32_t short_integer;
    double real;
    float short_real;
};

INLINE union scalar word_read(const void *from, size_t bytes)
{
    union scalar word = {0};
    memcpy(&word, from, bytes);
    return word;
}

INLINE union scalar word_combine(unsigned op, uintptr_t element, size_t bytes, union scalar old,
                                 union scalar operand)
{
    if (op == ORIEL_SUM && bytes == sizeof(float) && element == ELEMENT_FLOAT)
        operand.short_real += old.short_real;
    else if (op == ORIEL_SUM && bytes == sizeof(uint32_t))
        operand.short_integer += old.short_integer;
    else if (op == ORIEL_SUM && element == ELEMENT_DOUBLE)
        operand.real += old.real;
    else if (op == ORIEL_SUM)
        operand.integer += old.integer;
    else if (op == ORIEL_BXOR)
        operand.integer ^= old.integer;
    else if (op == ORIEL_BOR)
        operand.integer |= old.integer;
    else if (op == ORIEL_BAND)
        operand.integer &= old.integer;
    return operand;
}

/*
 * Reads an aligned word without its stripe, so that polling it delays no writer: every update
 * stores such a word whole, and once. The fence and the acquire give the order that the lock would.
 */
INLINE void word_fetch(void *result, const void *word, size_t bytes)
{
    union scalar seen;
    full_fence();
    if (bytes == sizeof(uint32_t))
        seen.short_integer = __atomic_load_n((const uint32_t *)word, __ATOMIC_ACQUIRE);
    else
        seen.integer = __atomic_load_n((const uint64_t *)word, __ATOMIC_ACQUIRE);
    memcpy(result, &seen, bytes);
}

/* Needs the word's stripe. */
INLINE void word_update(struct action action, uintptr_t element, size_t bytes, void *target,
                        const void *origin, const void *compare, void *result)
{
    const union scalar old = word_read(target, bytes);
    if (action.verb == VERB_SWAP ? old.integer == word_read(compare, bytes).integer
                                 : action.op != ORIEL_NO_OP) {
        const union scalar made = word_combine(action.verb == VERB_SWAP ? ORIEL_REPLACE : action.op,
                                               element, bytes, old, word_read(origin, bytes));
        /* Owners poll such words, signals above all: release shows what was served before. */
        if (UNLIKELY((uintptr_t)target % bytes))
            memcpy(target, &made, bytes);
        else if (bytes == sizeof(uint32_t))
            __atomic_store_n((uint32_t *)target, made.short_integer, __ATOMIC_RELEASE);
        else
            __atomic_store_n((uint64_t *)target, made.integer, __ATOMIC_RELEASE);
    }
    if (action.verb != VERB_ACCUMULATE)
        memcpy(result, &old, bytes);
}

#endif
