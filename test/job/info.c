/* SPDX-License-Identifier: BSD-3-Clause */
/* Info keys: how they are read, agreed and changed. */
#include "support/window.h"

#include <stdio.h>
#include <string.h>

#define CHECK_KEY(win, key, value)                                                                 \
    (strcmp(window_info(win, key), value) == 0                                                     \
         ? (void)0                                                                                 \
         : FAIL("%s is \"%s\", not \"%s\"", key, window_info(win, key), value))

CASE(info, values_are_read_as_people_type_them)
{
    static const char *const rows[][3] = {
        {"accumulate_ordering", "RAW, waw", "raw,waw"},
        {"accumulate_ordering", " waw,war , raw,rar ", "rar,raw,war,waw"},
        {"accumulate_ordering", "", "none"},
        {"accumulate_ordering", "None", "none"},
        {"accumulate_ordering", "raw,nonsense", "rar,raw,war,waw"},
        {"accumulate_ops", "Same_Op", "same_op"},
        {"no_locks", " True ", "true"},
        {"no_locks", "perhaps", "false"},
        {"same_size", "TRUE", "true"},
        {"same_disp_unit", "true", "true"},
        {"mpi_accumulate_granularity", "16", "16"},
        {"oriel_counters", " 3", "3"},
        {"oriel_counters", "-3", "0"},
        {"oriel_memory_model", "Separate", "separate"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        check_note("%s=%s", rows[i][0], rows[i][1]);
        window_t w = window_open(8, INFO({"unknown_key", "1"}, {rows[i][0], rows[i][1]}));
        CHECK_KEY(w.win, rows[i][0], rows[i][2]);
        window_close(&w);
    }
}

CASE(info, the_same_meaning_in_other_words_agrees)
{
    window_t w = window_open(8, rank % 2 ? INFO({"accumulate_ordering", "waw,raw"})
                                         : INFO({"same_size", "false"}, {"only_here", "1"},
                                                {"accumulate_ordering", "RAW, WAW"}));
    CHECK_KEY(w.win, "accumulate_ordering", "raw,waw");
    window_close(&w);
}

CASE(info, a_mismatch_fails_everywhere_and_names_the_key_and_two_ranks, .min_ranks = 2)
{
    static const char *const rows[][3] = {
        {"same_size", "true", "false"},
        {"same_disp_unit", "false", "true"},
        {"accumulate_ordering", "none", "raw,waw"},
        {"accumulate_ops", "same_op", "same_op_no_op"},
        {"alloc_shared_noncontig", "true", "false"},
        {"mpi_accumulate_granularity", "16", "32"},
        {"oriel_memory_model", "unified", "separate"},
        {"oriel_counters", "11", "12"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        void *memory;
        oriel_win_t win = NULL;
        char pattern[200];
        (void)snprintf(pattern, sizeof pattern, "%s.*%s.*rank 0.*%s.*rank %d", rows[i][0],
                       rows[i][1], rows[i][2], ranks - 1);
        REFUSED(oriel_win_allocate(8, 1, INFO({rows[i][0], rows[i][1 + (rank == ranks - 1)]}),
                                   world, &memory, &win),
                ORIEL_ERR_INFO, pattern);
        CHECK(win == NULL);
    }
}

CASE(info, a_false_promise_fails_everywhere_each_time, .min_ranks = 2)
{
    const oriel_info_t *same = INFO({"same_size", "true"}, {"same_disp_unit", "true"});
    const size_t more = rank == ranks - 1 ? 8 : 0;
    void *memory;
    oriel_win_t win;
    window_t w = window_open_locked(16, same);
    write_word(&w, 5, right, 1);
    CHECK_EQ(read_word(&w, right, 1), 5);
    window_close_locked(&w);
    REFUSED(oriel_win_allocate(16 + more, 1, same, world, &memory, &win), ORIEL_ERR_INFO,
            "same_size.*16.*24");
    REFUSED(oriel_win_allocate(16, 1 + more, same, world, &memory, &win), ORIEL_ERR_INFO,
            "same_disp_unit.*1.*9");
}

CASE(info, safest_takes_the_value_that_serves_every_rank, .min_ranks = 2)
{
    window_t w = window_open_locked(
        8 + 8 * (size_t)rank,
        INFO({"oriel_info_mismatch", "safest"}, {"accumulate_ordering", rank ? "raw" : "waw"},
             {"same_size", rank ? "true" : "false"}, {"oriel_counters", rank ? "1" : "4"}));
    CHECK_KEY(w.win, "accumulate_ordering", "raw,waw");
    CHECK_KEY(w.win, "same_size", "false");
    CHECK_EQ(window_attr(w.win).counters, 4);
    CHECK_EQ(read_word(&w, right, right), 0);
    window_close_locked(&w);
}

CASE(info, no_locks_is_local_and_a_wrong_lock_fails_at_its_origin, .each_flavor = true)
{
    window_t w = window_open(8, INFO({"no_locks", rank == 0 ? "true" : "false"}));
    CHECK_KEY(w.win, "no_locks", rank == 0 ? "true" : "false");
    REFUSED(oriel_win_lock(ORIEL_LOCK_SHARED, 0, 0, w.win), ORIEL_ERR_EPOCH, "no_locks");
    REFUSED(oriel_win_lock_all(0, w.win), ORIEL_ERR_EPOCH, "no_locks");
    for (int target = 1; target < ranks; target++) {
        OK(oriel_win_lock(ORIEL_LOCK_EXCLUSIVE, target, 0, w.win));
        fetch_word(&w, 1, target, 0, ORIEL_SUM);
        OK(oriel_win_unlock(target, w.win));
    }
    OK(oriel_win_set_info(w.win, INFO({"no_locks", "false"})));
    OK(oriel_win_lock_all(0, w.win));
    CHECK_EQ(read_word(&w, right, 0), right ? ranks : 0);
    window_close_locked(&w);
}

CASE(info, set_info_changes_only_what_it_may, .each_flavor = true)
{
    window_t w = window_open(8, INFO({"oriel_counters", "2"}, {"accumulate_ops", "same_op"}));
    OK(oriel_win_set_info(w.win, INFO({"accumulate_ordering", "none"}, {"oriel_counters", "5"})));
    OK(oriel_win_set_info(w.win, NULL));
    if (ranks > 1)
        REFUSED(oriel_win_set_info(w.win, INFO({"no_locks", "true"},
                                               {"accumulate_ordering", rank ? "rar" : "war"})),
                ORIEL_ERR_INFO, "accumulate_ordering.*war.*rar");
    CHECK_KEY(w.win, "accumulate_ordering", "none");
    CHECK_KEY(w.win, "accumulate_ops", "same_op");
    CHECK_KEY(w.win, "oriel_counters", "2");
    CHECK_KEY(w.win, "no_locks", "false");
    OK(oriel_win_lock_all(0, w.win));
    CHECK_EQ(fetch_word(&w, 1, right, 0, ORIEL_SUM), 0);
    window_close_locked(&w);
}

CASE(info, allocated_memory_has_the_alignment_asked_for)
{
    for (size_t alignment = 16; alignment <= 1 << 20; alignment *= 16) {
        char text[32];
        const size_t mine = rank % 2 ? alignment : alignment / 2;
        (void)snprintf(text, sizeof text, "%zu", mine);
        window_t w = window_open_locked(24, INFO({"mpi_minimum_memory_alignment", text}));
        CHECK_EQ((uintptr_t)w.bytes % mine, 0);
        write_word(&w, 3, right, 2);
        window_settle(&w);
        CHECK_EQ(w.words[2], 3);
        window_close_locked(&w);
    }
}

/* Two teams with the same members, and a third, each with an agreement that is new. */
CASE(info, teams_agree_apart)
{
    oriel_team_t teams[3];
    for (int i = 0; i < 3; i++)
        OK(oriel_team_split(world, i == 2 ? rank % 2 : 0, i ? -rank : rank, &teams[i]));
    for (int i = 0; i < 6; i++) {
        char text[16];
        oriel_win_t win;
        const int counters = 20 + i + (i % 3 == 2 ? rank % 2 * 10 : 0);
        (void)snprintf(text, sizeof text, "%d", counters);
        OK(oriel_win_create_dynamic(INFO({"oriel_counters", text}), teams[i % 3], &win));
        CHECK_EQ(window_attr(win).counters, counters);
        OK(oriel_win_free(&win));
    }
    for (int i = 0; i < 3; i++)
        OK(oriel_team_free(&teams[i]));
}
