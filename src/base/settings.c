/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/settings.h"

#include <sched.h>

#define WORDS(...)                                                                                 \
    .words = (const struct word[])                                                                 \
    {                                                                                              \
        __VA_ARGS__,                                                                               \
        {                                                                                          \
            0                                                                                      \
        }                                                                                          \
    }

struct settings settings;

const struct syntax syntax_atomics = {"cpu or ucp",
                                      WORDS({"cpu", ATOMICS_CPU}, {"ucp", ATOMICS_UCP})};
const struct syntax syntax_memory_model = {
    "unified or separate",
    WORDS({"unified", ORIEL_MODEL_UNIFIED}, {"separate", ORIEL_MODEL_SEPARATE})};
const struct syntax syntax_info_mismatch = {
    "error or safest",
    WORDS({"error", MISMATCH_ERROR}, {"safest", MISMATCH_SAFEST}, {"auto", SETTING_AUTO})};

static const struct syntax syntax_paths = {"a list of direct, rdma and message",
                                           WORDS({"direct", ORIEL_PATH_DIRECT},
                                                 {"rdma", ORIEL_PATH_RDMA},
                                                 {"message", ORIEL_PATH_MESSAGE}),
                                           .is_set = true};
static const struct syntax syntax_progress = {"on, off or the number of a core",
                                              WORDS({"on", SETTING_AUTO}, {"off", SETTING_OFF},
                                                    {"true", SETTING_AUTO}, {"false", SETTING_OFF},
                                                    {"yes", SETTING_AUTO}, {"no", SETTING_OFF}),
                                              .units = units_none, .most = CPU_SETSIZE - 1};
static const struct syntax syntax_timeout = {"off, or a time such as 60s or 500ms",
                                             WORDS({"off", 0}), .units = units_milliseconds,
                                             .most = UINT32_MAX};
static const struct syntax syntax_threshold = {"auto, or a size such as 64K",
                                               WORDS({"auto", SETTING_AUTO}), .units = units_bytes,
                                               .most = INT64_MAX / 2};

static const struct {
    oriel_setting_t shown;
    const struct syntax *syntax;
    uint64_t *value;
} table[] = {
    {{"ORIEL_PATHS", "direct,rdma,message",
      "paths that operations may take; what they cannot do goes by message"},
     &syntax_paths,
     &settings.paths},
    {{"ORIEL_STATS", "0", "print, for each window, how many operations took each path"},
     &syntax_bool,
     &settings.stats},
    {{"ORIEL_ATOMICS", "cpu", "default atomicity domain of windows: cpu or ucp"},
     &syntax_atomics,
     &settings.atomics},
    {{"ORIEL_MEMORY_MODEL", "unified", "default memory model of windows: unified or separate"},
     &syntax_memory_model,
     &settings.memory_model},
    {{"ORIEL_INFO_MISMATCH", "auto",
      "when ranks disagree on an info key: error, safest, or auto (safest under MPI)"},
     &syntax_info_mismatch,
     &settings.info_mismatch},
    {{"ORIEL_CONTIGUOUS_ONLY", "0", "refuse operations on any type that is not predefined"},
     &syntax_bool,
     &settings.contiguous_only},
    {{"ORIEL_PROGRESS", "on", "the progress thread: on, off, or the number of a core to pin it to"},
     &syntax_progress,
     &settings.progress},
    {{"ORIEL_LINK_TIMEOUT", "60s",
      "how long a rank on another host may not answer before it counts as failed, or off"},
     &syntax_timeout,
     &settings.link_timeout_ms},
    {{"ORIEL_RDMA_FROM", "auto", "size from which a put or get goes by RDMA and not by message"},
     &syntax_threshold,
     &settings.rdma_from},
};

const oriel_setting_t *oriel_setting(size_t index)
{
    return index < LENGTH(table) ? &table[index].shown : NULL;
}

oriel_status_t settings_read(unsigned init_flags)
{
    for (size_t i = 0; i < LENGTH(table); i++) {
        const char *text = getenv(table[i].shown.name);
        if (!text || syntax_is(text, ""))
            text = table[i].shown.default_value;
        if (!syntax_read(table[i].syntax, text, table[i].value))
            return FAIL(ORIEL_ERR_SETTING, "%s is \"%.80s\", but must be %s", table[i].shown.name,
                        text, table[i].syntax->expected);
    }
    settings.hosted = init_flags & ORIEL_INIT_HOSTED;
    settings.one_thread = init_flags & ORIEL_INIT_ONE_THREAD;
    settings.contiguous_only |= (init_flags & ORIEL_INIT_CONTIGUOUS_ONLY) != 0;
    if (settings.info_mismatch == SETTING_AUTO)
        settings.info_mismatch = settings.hosted ? MISMATCH_SAFEST : MISMATCH_ERROR;
    return ORIEL_OK;
}
