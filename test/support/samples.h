/* SPDX-License-Identifier: BSD-3-Clause */
/* Layouts of 64-bit words, each beside a plain list of where its words lie. */
#ifndef TEST_SUPPORT_SAMPLES_H
#define TEST_SUPPORT_SAMPLES_H

#include "ranks.h"

/* Any sample takes a multiple of SAMPLE_UNIT words, within SAMPLE_REACH times that of its base. */
enum { SAMPLE_UNIT = 24, SAMPLE_REACH = 4 };

enum {
    SAMPLE_CONTIGUOUS,
    SAMPLE_SMALL_BLOCKS,
    SAMPLE_LARGE_BLOCKS,
    SAMPLE_BACKWARDS,
    SAMPLE_SCATTERED,
    SAMPLE_BOX,
    SAMPLE_FORTRAN_BOXES,
    SAMPLE_TRANSPOSED,
    SAMPLE_RECORDS,
    SAMPLE_NESTED,
    SAMPLE_SHUFFLED,
    SAMPLE_PAIRS,
    SAMPLE_RAGGED,
    SAMPLE_TRIPLES,
    SAMPLE_DOZENS,
    SAMPLE_CHOSEN_RECORDS,
    SAMPLE_PAIRED_RECORDS,
    SAMPLE_SPACED_RECORDS,
    SAMPLE_ROWS_WITH_ENDS,
    SAMPLE_SHORT_ROWS,
    SAMPLES
};

typedef struct {
    const char *name;
    oriel_type_t type;
    size_t count;
    size_t words;
    ptrdiff_t *places; /* In words from the base. */
} sample_t;

sample_t sample_make(size_t which, size_t words);

/* Blocks of `length` words, which divides `words`. Its reach is that of its stride. */
sample_t sample_of_vector(const char *name, size_t words, ptrdiff_t length, ptrdiff_t stride);

/* Members of `length` words and a gap. Each `group` of them lies in reverse; 1 makes a vector. */
typedef struct {
    ptrdiff_t copies, members, length, group, extent;
} structs_t;

sample_t sample_of_structs(const char *name, structs_t structs);

/* A list of blocks of up to `longest` words, repeated by a vector and then by the call's count. */
typedef struct {
    ptrdiff_t blocks, longest, repeats, copies;
} list_t;

/* Its offset and gaps are `gap` words, up to 3. With `swapped`, its last two lengths are. */
sample_t sample_of_list(const char *name, list_t list, ptrdiff_t gap, bool swapped);

void sample_free(sample_t *sample);

#endif
