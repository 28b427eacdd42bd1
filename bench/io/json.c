/* SPDX-License-Identifier: BSD-3-Clause */
#include "io/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void set(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) != 0)
        job_fail("out of memory");
}

void append(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) != 0)
        job_fail("out of memory");
}

json_t *text_json(const char *text)
{
    json_t *value = json_string(text);
    if (value)
        return value;
    char *ascii = allocated(strdup(text));
    for (char *byte = ascii; *byte; byte++)
        if (*byte & 0x80)
            *byte = '?';
    value = json_string(ascii);
    free(ascii);
    return value;
}

json_t *number_json(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *estimate_json(estimate_t estimate, double scale)
{
    return PACK("{sf sf sf}", "median", estimate.median * scale, "low", estimate.low * scale,
                "high", estimate.high * scale);
}

void set_times(json_t *row, const result_t *result)
{
    set(row, "time_us", estimate_json(result->time, 1e-3));
    set(row, "p99_us", json_real(result->spread.p99 / 1e3));
    set(row, "p999_us", json_real(result->spread.p999 / 1e3));
    set(row, "min_us", json_real(result->spread.min / 1e3));
    set(row, "mean_us", json_real(result->spread.mean / 1e3));
    set(row, "stdev_us", json_real(result->spread.stdev / 1e3));
    set(row, "max_us", json_real(result->spread.max / 1e3));
    set(row, "rounds", json_integer((json_int_t)result->rounds));
    set(row, "samples", json_integer((json_int_t)result->samples));
    set(row, "steps_per_sample", json_integer((json_int_t)result->steps_per_sample));
}

bool array_has(const json_t *array, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), value))
            return true;
    return false;
}
