/* SPDX-License-Identifier: BSD-3-Clause */
/* The settings in force, from the environment and from oriel_init's flags. */
#ifndef ORIEL_BASE_SETTINGS_H
#define ORIEL_BASE_SETTINGS_H

#include "base/syntax.h"

#define SETTING_AUTO UINT64_MAX
#define SETTING_OFF (UINT64_MAX - 1)

enum { ATOMICS_CPU, ATOMICS_UCP };
enum { MISMATCH_ERROR, MISMATCH_SAFEST };

struct settings {
    uint64_t paths; /* a set of oriel_path_t */
    uint64_t stats;
    uint64_t atomics;
    uint64_t memory_model;
    uint64_t info_mismatch;
    uint64_t contiguous_only;
    uint64_t progress; /* SETTING_AUTO, SETTING_OFF or a core */
    uint64_t link_timeout_ms;
    uint64_t rdma_from;
    bool hosted, one_thread;
};

extern INTERNAL struct settings settings;
extern const struct syntax syntax_atomics, syntax_memory_model, syntax_info_mismatch;

oriel_status_t settings_read(unsigned init_flags);

#endif
