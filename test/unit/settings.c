/* SPDX-License-Identifier: BSD-3-Clause */
/* Settings, as people type them. */
#include "base/settings.h"

#include <criterion/criterion.h>

enum { DIRECT = ORIEL_PATH_DIRECT, RDMA = ORIEL_PATH_RDMA, MESSAGE = ORIEL_PATH_MESSAGE };

static void clear_environment(void)
{
    for (size_t i = 0; oriel_setting(i); i++)
        cr_assert_eq(unsetenv(oriel_setting(i)->name), 0);
}

TestSuite(settings, .init = clear_environment);

static oriel_status_t read_with(const char *name, const char *text)
{
    clear_environment();
    cr_assert_eq(setenv(name, text, 1), 0);
    return settings_read(0);
}

Test(settings, are_read_in_any_case_with_spaces_and_units)
{
    const struct {
        const char *name, *text;
        const uint64_t *value;
        uint64_t expected;
    } rows[] = {
        {"ORIEL_PATHS", " Direct , RDMA\r\n", &settings.paths, DIRECT | RDMA},
        {"ORIEL_PATHS", "message rdma,", &settings.paths, MESSAGE | RDMA},
        {"ORIEL_PATHS", " ", &settings.paths, DIRECT | RDMA | MESSAGE},
        {"ORIEL_STATS", "Yes", &settings.stats, 1},
        {"ORIEL_STATS", "off", &settings.stats, 0},
        {"ORIEL_ATOMICS", "UCP", &settings.atomics, ATOMICS_UCP},
        {"ORIEL_MEMORY_MODEL", "Separate ", &settings.memory_model, ORIEL_MODEL_SEPARATE},
        {"ORIEL_INFO_MISMATCH", "safest", &settings.info_mismatch, MISMATCH_SAFEST},
        {"ORIEL_PROGRESS", "OFF", &settings.progress, SETTING_OFF},
        {"ORIEL_PROGRESS", "0", &settings.progress, 0},
        {"ORIEL_LINK_TIMEOUT", "5", &settings.link_timeout_ms, 5000},
        {"ORIEL_LINK_TIMEOUT", "1.5 min", &settings.link_timeout_ms, 90000},
        {"ORIEL_LINK_TIMEOUT", "250MS", &settings.link_timeout_ms, 250},
        {"ORIEL_LINK_TIMEOUT", "off", &settings.link_timeout_ms, 0},
        {"ORIEL_RDMA_FROM", "64k", &settings.rdma_from, 65536},
        {"ORIEL_RDMA_FROM", " 0.5 MiB", &settings.rdma_from, 524288},
        {"ORIEL_RDMA_FROM", "8G", &settings.rdma_from, 8ULL << 30},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        cr_assert_eq(read_with(rows[i].name, rows[i].text), ORIEL_OK, "%s", oriel_last_error());
        cr_expect_eq(*rows[i].value, rows[i].expected, "%s=%s", rows[i].name, rows[i].text);
    }
}

Test(settings, a_bad_value_is_named_with_what_would_do)
{
    static const char *const rows[][3] = {
        {"ORIEL_PATHS", "direct,tcp", "rdma"},
        {"ORIEL_STATS", "2", "true"},
        {"ORIEL_ATOMICS", "nic", "ucp"},
        {"ORIEL_PROGRESS", "-1", "core"},
        {"ORIEL_PROGRESS", "1.5", "core"},
        {"ORIEL_LINK_TIMEOUT", "5 parsecs", "60s"},
        {"ORIEL_RDMA_FROM", "99999999999999999999G", "64K"},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        cr_expect_eq(read_with(rows[i][0], rows[i][1]), ORIEL_ERR_SETTING, "%s", rows[i][1]);
        for (size_t k = 0; k < 3; k++)
            cr_expect_not_null(strstr(oriel_last_error(), rows[i][k]), "%s", oriel_last_error());
    }
}

Test(settings, a_host_runtime_makes_mismatches_safe_by_default)
{
    cr_assert_eq(settings_read(0), ORIEL_OK);
    cr_expect_eq(settings.info_mismatch, MISMATCH_ERROR);
    cr_assert_eq(settings_read(ORIEL_INIT_HOSTED), ORIEL_OK);
    cr_expect_eq(settings.info_mismatch, MISMATCH_SAFEST);
}
