/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernel's usual time for copies of about one size, to any target. */
#ifndef ORIEL_PATH_PACE_H
#define ORIEL_PATH_PACE_H

#include "base/base.h"

struct pace {
    uint64_t rate, laps;
    bool is_tried; /* as a new size, in a race */
};

struct pace *pace_of(size_t bytes);
void pace_learn(struct pace *pace, uint64_t took_ns, size_t bytes);
uint64_t pace_time_ns(const struct pace *pace, size_t bytes);

#endif
