/* SPDX-License-Identifier: BSD-3-Clause */
#include "samples.h"

#include <stdlib.h>

#define WORD ((ptrdiff_t)sizeof(int64_t))

static void contiguous(sample_t *s, ptrdiff_t n)
{
    s->type = ORIEL_INT64;
    s->count = n;
    for (ptrdiff_t i = 0; i < n; i++)
        s->places[i] = i;
}

static void blocks(sample_t *s, ptrdiff_t n, ptrdiff_t length, ptrdiff_t stride)
{
    OK(oriel_type_vector(n / length, length, stride * WORD, ORIEL_INT64, &s->type));
    for (ptrdiff_t i = 0; i < n; i++)
        s->places[i] = i / length * stride + i % length;
}

static void small_blocks(sample_t *s, ptrdiff_t n)
{
    blocks(s, n, 3, 5);
}

static void large_blocks(sample_t *s, ptrdiff_t n)
{
    blocks(s, n, n / 2, n / 2 + 7);
}

static void backwards(sample_t *s, ptrdiff_t n)
{
    blocks(s, n, 1, -2);
}

/* Blocks of 1, 0, 3 and 2 words, to either side of the base in turn. */
static void scattered(sample_t *s, ptrdiff_t n)
{
    const ptrdiff_t count = n / 6 * 4;
    size_t *lengths = allocate(count * sizeof *lengths);
    ptrdiff_t *starts = allocate(count * sizeof *starts);
    ptrdiff_t *place = s->places;
    for (ptrdiff_t i = 0; i < count; i++) {
        lengths[i] = (size_t[]){1, 0, 3, 2}[i % 4];
        starts[i] = (i % 2 ? -3 * i : 3 * i) * WORD;
        for (size_t k = 0; k < lengths[i]; k++)
            *place++ = starts[i] / WORD + (ptrdiff_t)k;
    }
    OK(oriel_type_indexed(count, lengths, starts, ORIEL_INT64, &s->type));
    free(lengths);
    free(starts);
}

static void box(sample_t *s, ptrdiff_t n)
{
    OK(oriel_type_subarray(3, (size_t[]){n / 12 + 1, 4, 6}, (size_t[]){n / 12, 3, 4},
                           (size_t[]){1, 1, 2}, ORIEL_ORDER_C, ORIEL_INT64, &s->type));
    for (ptrdiff_t i = 0; i < n; i++)
        s->places[i] = (1 + i / 12) * 24 + (1 + i / 4 % 3) * 6 + 2 + i % 4;
}

static void fortran_boxes(sample_t *s, ptrdiff_t n)
{
    OK(oriel_type_subarray(2, (size_t[]){3, 5}, (size_t[]){2, 4}, (size_t[]){1, 0},
                           ORIEL_ORDER_FORTRAN, ORIEL_INT64, &s->type));
    s->count = n / 8;
    for (ptrdiff_t i = 0; i < n; i++)
        s->places[i] = i / 8 * 15 + i % 8 / 2 * 3 + 1 + i % 2;
}

static void resize(sample_t *s, ptrdiff_t lower_bound, ptrdiff_t extent)
{
    oriel_type_t inner = s->type;
    OK(oriel_type_resized(inner, lower_bound * WORD, extent * WORD, &s->type));
    OK(oriel_type_free(&inner));
}

/* Columns that interleave, with a lower bound far from the data. */
static void transposed(sample_t *s, ptrdiff_t n)
{
    const ptrdiff_t rows = n / 4;
    OK(oriel_type_vector(rows, 1, 4 * WORD, ORIEL_INT64, &s->type));
    resize(s, -1000000, 1);
    s->count = 4;
    for (ptrdiff_t i = 0; i < n; i++)
        s->places[i] = i % rows * 4 + i / rows;
}

/* Records of a vector and two words before it, with a negative extent. */
static void records(sample_t *s, ptrdiff_t n)
{
    oriel_type_t parts[] = {NULL, ORIEL_INT64};
    OK(oriel_type_vector(2, 2, 3 * WORD, ORIEL_INT64, &parts[0]));
    OK(oriel_type_struct(2, (size_t[]){1, 2}, (ptrdiff_t[]){WORD, -2 * WORD}, parts, &s->type));
    OK(oriel_type_free(&parts[0]));
    resize(s, 0, -9);
    s->count = n / 6;
    for (ptrdiff_t i = 0; i < n; i++)
        s->places[i] = i / 6 * -9 + (ptrdiff_t[]){1, 2, 4, 5, -2, -1}[i % 6];
}

/* A list of one record and of three by turns. */
static void chosen_records(sample_t *s, ptrdiff_t n)
{
    const ptrdiff_t count = n / 12;
    size_t *lengths = allocate(count * sizeof *lengths);
    ptrdiff_t *starts = allocate(count * sizeof *starts);
    records(s, n);
    for (ptrdiff_t i = 0; i < count; i++) {
        const ptrdiff_t first = 2 * i - i % 2, shift = 11 + i * 50 + i % 3;
        lengths[i] = i % 2 ? 3 : 1;
        starts[i] = (shift - 9 * first) * WORD;
        for (ptrdiff_t k = 0; k < 6 * (ptrdiff_t)lengths[i]; k++)
            s->places[6 * first + k] += shift;
    }
    oriel_type_t record = s->type;
    OK(oriel_type_indexed(count, lengths, starts, record, &s->type));
    OK(oriel_type_free(&record));
    s->count = 1;
    free(lengths);
    free(starts);
}

static void paired_records(sample_t *s, ptrdiff_t n)
{
    records(s, n);
    oriel_type_t record = s->type;
    OK(oriel_type_vector(n / 12, 2, -23 * WORD, record, &s->type));
    OK(oriel_type_free(&record));
    s->count = 1;
    for (ptrdiff_t i = 0; i < n; i++)
        s->places[i] -= i / 12 * 5;
}

/* Two records with a gap, which only the call's count repeats. */
static void spaced_records(sample_t *s, ptrdiff_t n)
{
    records(s, n);
    resize(s, 0, 9);
    oriel_type_t record = s->type;
    OK(oriel_type_vector(2, 1, 11 * WORD, record, &s->type));
    OK(oriel_type_free(&record));
    s->count = n / 12;
    for (ptrdiff_t i = 0; i < n; i++)
        s->places[i] += i / 6 * 9 + i / 12 * 20 + i / 6 % 2 * 11;
}

/* As in a block-cyclic array: up to 59 pairs of words in each row, and then two lone words. */
static void rows_with_ends(sample_t *s, ptrdiff_t n)
{
    const ptrdiff_t row = n % 120 ? SAMPLE_UNIT : 120, pairs = row / 2 - 1, end = 3 * pairs;
    oriel_type_t parts[] = {NULL, ORIEL_INT64, ORIEL_INT64};
    OK(oriel_type_vector(pairs, 2, 3 * WORD, ORIEL_INT64, &parts[0]));
    OK(oriel_type_struct(3, (size_t[]){1, 1, 1}, (ptrdiff_t[]){0, end * WORD, (end + 2) * WORD},
                         parts, &s->type));
    OK(oriel_type_free(&parts[0]));
    s->count = n / row;
    for (ptrdiff_t i = 0; i < n; i++)
        s->places[i] = i / row * (end + 3) + i % row / 2 * 3 + i % 2 + (i % row == row - 1);
}

/* A list of rows by turns: eight words forwards, and eight pairs backwards. */
static void short_rows(sample_t *s, ptrdiff_t n)
{
    const ptrdiff_t count = n / 12;
    size_t *lengths = allocate(count * sizeof *lengths);
    ptrdiff_t *starts = allocate(count * sizeof *starts), *place = s->places;
    oriel_type_t rows[2], *types = allocate(count * sizeof(oriel_type_t));
    const ptrdiff_t strides[] = {2, -3};
    for (int kind = 0; kind < 2; kind++)
        OK(oriel_type_vector(8, kind + 1, strides[kind] * WORD, ORIEL_INT64, &rows[kind]));
    for (ptrdiff_t i = 0; i < count; i++) {
        const ptrdiff_t kind = i % 2, start = 24 * i + 21 * kind;
        lengths[i] = 1, starts[i] = start * WORD, types[i] = rows[kind];
        for (ptrdiff_t k = 0; k < 8 * (kind + 1); k++)
            *place++ = start + k / (kind + 1) * strides[kind] + k % (kind + 1);
    }
    OK(oriel_type_struct(count, lengths, starts, types, &s->type));
    for (int kind = 0; kind < 2; kind++)
        OK(oriel_type_free(&rows[kind]));
    free(lengths), free(starts), free(types);
}

static void nested(sample_t *s, ptrdiff_t n)
{
    oriel_type_t inner;
    OK(oriel_type_vector(3, 1, -2 * WORD, ORIEL_INT64, &inner));
    OK(oriel_type_vector(n / 6, 2, 13 * WORD, inner, &s->type));
    OK(oriel_type_free(&inner));
    for (ptrdiff_t i = 0; i < n; i++)
        s->places[i] = i / 6 * 13 + i / 3 % 2 * 5 - i % 3 * 2;
}

/* Single words, with no stride that holds for long. */
static void shuffled(sample_t *s, ptrdiff_t n)
{
    size_t *lengths = allocate(n * sizeof *lengths);
    ptrdiff_t *starts = allocate(n * sizeof *starts);
    for (ptrdiff_t i = 0; i < n; i++) {
        const ptrdiff_t other = i * 7919 % 104729 % (i + 1);
        s->places[i] = 3 * i - n;
        const ptrdiff_t moved = s->places[other];
        s->places[other] = s->places[i];
        s->places[i] = moved;
    }
    for (ptrdiff_t i = 0; i < n; i++)
        lengths[i] = 1, starts[i] = s->places[i] * WORD;
    OK(oriel_type_indexed(n, lengths, starts, ORIEL_INT64, &s->type));
    free(lengths);
    free(starts);
}

static void shuffled_pairs(sample_t *s, ptrdiff_t n)
{
    size_t *lengths = allocate(n / 2 * sizeof *lengths);
    ptrdiff_t *starts = allocate(n / 2 * sizeof *starts);
    for (ptrdiff_t i = 0; i < n / 2; i++) {
        const ptrdiff_t place = 6 * (i ^ 1) + i * i % 3;
        lengths[i] = 2, starts[i] = place * WORD;
        s->places[2 * i] = place, s->places[2 * i + 1] = place + 1;
    }
    OK(oriel_type_indexed(n / 2, lengths, starts, ORIEL_INT64, &s->type));
    free(lengths);
    free(starts);
}

/* Two copies of a list with blocks of many sizes, runs of equal ones, and some large ones. */
static void ragged(sample_t *s, ptrdiff_t n)
{
    size_t *lengths = allocate(n * sizeof *lengths), count = 0;
    ptrdiff_t *starts = allocate(n * sizeof *starts), at = 0;
    for (ptrdiff_t word = 0; word < n / 2; count++) {
        const size_t phase = count % 50;
        const ptrdiff_t wanted = phase == 20 ? 40 : phase >= 38 ? 2 : 1 + (ptrdiff_t)count * 7 % 13;
        lengths[count] = wanted < n / 2 - word ? wanted : n / 2 - word;
        at += count > 0;
        starts[count] = at * WORD;
        for (size_t k = 0; k < lengths[count]; k++)
            s->places[word++] = at++;
    }
    for (ptrdiff_t word = 0; word < n / 2; word++)
        s->places[n / 2 + word] = at + s->places[word];
    OK(oriel_type_indexed(count, lengths, starts, ORIEL_INT64, &s->type));
    s->count = 2;
    free(lengths);
    free(starts);
}

/* A short vector that only the call's count repeats. */
static void repeated(sample_t *s, ptrdiff_t n, ptrdiff_t words)
{
    OK(oriel_type_vector(words, 1, 2 * WORD, ORIEL_INT64, &s->type));
    s->count = n / words;
    for (ptrdiff_t i = 0; i < n; i++)
        s->places[i] = i / words * (2 * words - 1) + i % words * 2;
}

static void triples(sample_t *s, ptrdiff_t n)
{
    repeated(s, n, 3);
}

static void dozens(sample_t *s, ptrdiff_t n)
{
    repeated(s, n, 12);
}

sample_t sample_make(size_t which, size_t words)
{
    static const struct {
        const char *name;
        void (*make)(sample_t *, ptrdiff_t);
    } table[SAMPLES] = {
        [SAMPLE_CONTIGUOUS] = {"contiguous", contiguous},
        [SAMPLE_SMALL_BLOCKS] = {"small blocks", small_blocks},
        [SAMPLE_LARGE_BLOCKS] = {"large blocks", large_blocks},
        [SAMPLE_BACKWARDS] = {"backwards", backwards},
        [SAMPLE_SCATTERED] = {"scattered", scattered},
        [SAMPLE_BOX] = {"box", box},
        [SAMPLE_FORTRAN_BOXES] = {"Fortran boxes", fortran_boxes},
        [SAMPLE_TRANSPOSED] = {"transposed", transposed},
        [SAMPLE_RECORDS] = {"records", records},
        [SAMPLE_NESTED] = {"nested", nested},
        [SAMPLE_SHUFFLED] = {"shuffled", shuffled},
        [SAMPLE_PAIRS] = {"shuffled pairs", shuffled_pairs},
        [SAMPLE_RAGGED] = {"ragged", ragged},
        [SAMPLE_TRIPLES] = {"triples", triples},
        [SAMPLE_DOZENS] = {"dozens", dozens},
        [SAMPLE_CHOSEN_RECORDS] = {"chosen records", chosen_records},
        [SAMPLE_PAIRED_RECORDS] = {"paired records", paired_records},
        [SAMPLE_SPACED_RECORDS] = {"spaced records", spaced_records},
        [SAMPLE_ROWS_WITH_ENDS] = {"rows with ends", rows_with_ends},
        [SAMPLE_SHORT_ROWS] = {"short rows", short_rows},
    };
    sample_t sample = {table[which].name, NULL, 1, words, allocate(words * sizeof(ptrdiff_t))};
    table[which].make(&sample, (ptrdiff_t)words);
    return sample;
}

sample_t sample_of_vector(const char *name, size_t words, ptrdiff_t length, ptrdiff_t stride)
{
    sample_t sample = {name, NULL, 1, words, allocate(words * sizeof(ptrdiff_t))};
    blocks(&sample, (ptrdiff_t)words, length, stride);
    return sample;
}

sample_t sample_of_structs(const char *name, structs_t structs)
{
    const ptrdiff_t members = structs.members, length = structs.length, group = structs.group,
                    words = structs.copies * members * length;
    sample_t s = {name, NULL, structs.copies, words, allocate(words * sizeof *s.places)};
    size_t *lengths = allocate(members * sizeof *lengths);
    ptrdiff_t *starts = allocate(members * sizeof *starts);
    for (ptrdiff_t i = 0; i < members; i++) {
        lengths[i] = length;
        starts[i] = (i + group - 1 - 2 * (i % group)) * (length + 1) * WORD;
    }
    for (ptrdiff_t i = 0; i < words; i++)
        s.places[i] = i / length / members * structs.extent + starts[i / length % members] / WORD +
                      i % length;
    oriel_type_t list;
    OK(oriel_type_indexed(members, lengths, starts, ORIEL_INT64, &list));
    OK(oriel_type_resized(list, 0, structs.extent * WORD, &s.type));
    OK(oriel_type_free(&list));
    free(lengths), free(starts);
    return s;
}

sample_t sample_of_list(const char *name, list_t list, ptrdiff_t gap, bool swapped)
{
    const ptrdiff_t lists = list.repeats * list.copies;
    size_t *lengths = allocate(list.blocks * sizeof *lengths);
    ptrdiff_t *starts = allocate(list.blocks * sizeof *starts), period = 0;
    sample_t s = {name, NULL, list.copies, 0,
                  allocate(lists * list.blocks * list.longest * sizeof *s.places)};
    for (ptrdiff_t i = 0; i < list.blocks; i++) {
        const ptrdiff_t nth = swapped && i >= list.blocks - 2 ? 2 * list.blocks - 3 - i : i;
        lengths[i] = 1 + nth * 7 % list.longest;
        starts[i] = period * WORD;
        period += (ptrdiff_t)lengths[i] + gap;
    }
    for (ptrdiff_t copy = 0; copy < lists; copy++)
        for (ptrdiff_t i = 0; i < list.blocks; i++)
            for (ptrdiff_t k = 0; k < (ptrdiff_t)lengths[i]; k++)
                s.places[s.words++] = gap + copy * period + starts[i] / WORD + k;
    oriel_type_t blocks, vector;
    OK(oriel_type_indexed(list.blocks, lengths, starts, ORIEL_INT64, &blocks));
    OK(oriel_type_vector(list.repeats, 1, period * WORD, blocks, &vector));
    OK(oriel_type_indexed(1, (size_t[]){1}, (ptrdiff_t[]){gap * WORD}, vector, &s.type));
    resize(&s, 0, list.repeats * period);
    OK(oriel_type_free(&blocks));
    OK(oriel_type_free(&vector));
    free(lengths);
    free(starts);
    return s;
}

void sample_free(sample_t *sample)
{
    OK(oriel_type_free(&sample->type));
    free(sample->places);
}
