/* SPDX-License-Identifier: BSD-3-Clause */
/* Building JSON values. Running out of memory ends the rank. */
#ifndef BENCH_JSON_H
#define BENCH_JSON_H

#include "engine/engine.h"

#define PACK(...) ((json_t *)allocated(json_pack(__VA_ARGS__)))

/* Both consume `value`. */
void set(json_t *object, const char *key, json_t *value);
void append(json_t *array, json_t *value);

bool array_has(const json_t *array, const json_t *value);

/* Text that is not UTF-8 has its other bytes replaced by question marks. */
json_t *text_json(const char *text);

/* Gives null for what is not a finite number. */
json_t *number_json(double number);

json_t *estimate_json(estimate_t estimate, double scale);

/* Sets "time_us", its spread, and how many samples are behind it. */
void set_times(json_t *row, const result_t *result);

#endif
