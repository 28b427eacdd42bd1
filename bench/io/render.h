/* SPDX-License-Identifier: BSD-3-Clause */
/* The three formats. */
#ifndef BENCH_RENDER_H
#define BENCH_RENDER_H

#include "io/json.h"

/* A table that is printed bit by bit. Start it zeroed, and free() its head at the end. */
typedef struct table {
    char *head; /* The title and headings last printed. */
} table_t;

void render_table(FILE *stream, table_t *table, json_t *rows);
void render_findings(FILE *stream, json_t *document);

void render_whole_table(FILE *stream, json_t *document);
void render_csv(FILE *stream, json_t *document);
void render_json(FILE *stream, json_t *document);

#endif
