/* SPDX-License-Identifier: BSD-3-Clause */
/* The results of a run, which rank 0 keeps and writes. On other ranks these calls write nothing. */
#ifndef BENCH_OUTPUT_H
#define BENCH_OUTPUT_H

#include "io/json.h"
#include "io/options.h"

enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON };
const char *format_name(size_t index);

/* Collective. A file keeps its old content until there is a result to put there. */
void output_open(const options_t *options, int argc, char **argv);

/* Starts a row with the options' command, and consumes the fields that tell it from all others. */
json_t *output_new_row(const options_t *options, json_t *identity);

/* Consumes a row, or an array of rows that the table aligns with one another. */
void output_add(json_t *rows);

/* Something that the user should know. `about` is consumed, and has a "kind". */
void output_finding(json_t *about, const char *format, ...) PRINTF_LIKE(2);

void output_progress(const options_t *options, size_t done, size_t total);

void output_close(int stop_reason);

#endif
