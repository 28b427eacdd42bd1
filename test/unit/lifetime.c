/* SPDX-License-Identifier: BSD-3-Clause */
/* Starting and ending, as a job of one rank. */
#include "support/window.h"

#include <criterion/criterion.h>
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void keep_to_loopback(void)
{
    cr_assert_eq(setenv("UCX_NET_DEVICES", "lo", 0), 0);
}

TestSuite(lifetime, .init = keep_to_loopback, .timeout = 600);

Test(lifetime, calls_out_of_turn_are_refused_and_init_works_again)
{
    oriel_win_t win;
    for (int round = 0; round < 2; round++) {
        cr_expect(oriel_team_world() == NULL && oriel_progress() == 0);
        REFUSED(oriel_finalize(), ORIEL_ERR_STATE, "init");
        cr_expect_neq(oriel_win_create_dynamic(NULL, oriel_team_world(), &win), ORIEL_OK);
        OK(oriel_init(NULL));
        REFUSED(oriel_init(NULL), ORIEL_ERR_STATE, "init");
        cr_expect_eq(oriel_team_size(oriel_team_world()), 1);
        OK(oriel_win_create_dynamic(NULL, oriel_team_world(), &win));
        OK(oriel_finalize());
    }
}

Test(lifetime, a_refused_init_leaves_the_way_open)
{
    static const struct {
        const char *name, *value;
        oriel_status_t status;
        const char *pattern;
    } rows[] = {
        {"ORIEL_PATHS", "pigeon", ORIEL_ERR_SETTING, "ORIEL_PATHS.*pigeon"},
        {"ORIEL_PROGRESS", "1000", ORIEL_ERR_SETTING, "core 1000"},
        {"PMI_SIZE", "2", ORIEL_ERR_LAUNCHER, "PMI_SIZE.*oriel-run"},
        {"SLURM_STEP_NUM_TASKS", "2", ORIEL_ERR_LAUNCHER, "srun --mpi=pmix"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        cr_assert_eq(setenv(rows[i].name, rows[i].value, 1), 0);
        REFUSED(oriel_init(NULL), rows[i].status, rows[i].pattern);
        cr_assert_eq(unsetenv(rows[i].name), 0);
    }
    REFUSED(oriel_init(&(oriel_init_params_t){0}), ORIEL_ERR_ARG, "struct_size");
    /* A batch script has this variable too. */
    cr_assert_eq(setenv("SLURM_NTASKS", "4", 1), 0);
    OK(oriel_init(NULL));
    OK(oriel_finalize());
}

static int progress_threads(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    cr_assert_not_null(tasks);
    for (struct dirent *task; (task = readdir(tasks));) {
        char text[300];
        (void)snprintf(text, sizeof text, "/proc/self/task/%s/comm", task->d_name);
        FILE *file = fopen(text, "r");
        count += file && fgets(text, sizeof text, file) && strcmp(text, "oriel-progress\n") == 0;
        cr_assert(!file || fclose(file) == 0);
    }
    cr_assert_eq(closedir(tasks), 0);
    return count;
}

Test(lifetime, the_progress_thread_can_be_turned_off)
{
    for (int on = 0; on < 2; on++) {
        cr_assert_eq(setenv("ORIEL_PROGRESS", on ? "on" : "off", 1), 0);
        OK(oriel_init(NULL));
        cr_expect_eq(progress_threads(), on);
        OK(oriel_finalize());
    }
}

static int gather_alone(const void *mine, void *all, size_t bytes, void *result)
{
    memcpy(all, mine, bytes);
    return *(int *)result;
}

static void count_call(void *calls)
{
    ++*(int *)calls;
}

Test(lifetime, a_host_runtime_supplies_teams_and_is_driven)
{
    int calls = 0, result = 1;
    const oriel_init_params_t params = {sizeof params, ORIEL_INIT_HOSTED, count_call, &calls};
    const oriel_host_team_t host = {sizeof host, 0, 1, gather_alone, &result};
    OK(oriel_init(&params));
    cr_expect_null(oriel_team_world());
    REFUSED(oriel_team_from_host(&host, &world), ORIEL_ERR_TRANSPORT, "allgather");
    result = 0;
    OK(oriel_team_from_host(&host, &world));
    ranks = 1;
    flavor = ORIEL_FLAVOR_ALLOCATE;
    window_t w = window_open_locked(8, NULL);
    write_word(&w, 3, 0, 0);
    for (int i = 0; i < 10000; i++)
        OK(oriel_win_sync(w.win));
    cr_expect_eq(w.words[0], 3);
    cr_expect_gt(calls, 0);
    window_close_locked(&w);
    OK(oriel_team_free(&world));
    OK(oriel_finalize());
}
