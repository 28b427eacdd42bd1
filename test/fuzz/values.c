/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Gives any text as the value of a setting or an info key. A setting is read or refused by name.
 * A window reports its info in words that, given back, mean the same.
 */
#include "base/settings.h"
#include "input.h"

#include <stdio.h>

static void try_setting(size_t choice, const char *text)
{
    size_t count = 0;
    while (oriel_setting(count))
        count++;
    assert(count);
    const struct settings before = settings;
    const char *name = oriel_setting(choice % count)->name;
    assert(setenv(name, text, 1) == 0);
    const oriel_status_t status = settings_read(0);
    assert(status == ORIEL_OK || (status == ORIEL_ERR_SETTING && strstr(oriel_last_error(), name)));
    assert(unsetenv(name) == 0);
    settings = before;
}

static void try_info(const char *key, const char *text)
{
    const oriel_info_t *reported = NULL, *again = NULL;
    oriel_win_t first = NULL, second = NULL;
    void *base = NULL;
    if (oriel_win_allocate(8, 1, (oriel_info_t[]){{key, text}, {0}}, oriel_team_world(), &base,
                           &first) != ORIEL_OK) {
        assert(!first && *oriel_last_error());
        return;
    }
    assert(oriel_win_set_info(first, (oriel_info_t[]){{key, text}, {0}}) == ORIEL_OK);
    assert(oriel_win_get_info(first, &reported) == ORIEL_OK);
    assert(oriel_win_allocate(8, 1, reported, oriel_team_world(), &base, &second) == ORIEL_OK);
    assert(oriel_win_get_info(second, &again) == ORIEL_OK);
    for (; reported->key; reported++, again++)
        assert(strcmp(reported->value, again->value) == 0);
    assert(oriel_win_free(&first) == ORIEL_OK && oriel_win_free(&second) == ORIEL_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const oriel_info_t *keys;
    static size_t key_count;
    if (!keys) {
        static oriel_win_t win;
        start_oriel();
        assert(oriel_win_create_dynamic(NULL, oriel_team_world(), &win) == ORIEL_OK);
        assert(oriel_win_get_info(win, &keys) == ORIEL_OK);
        while (keys[key_count].key)
            key_count++;
    }
    input_t input = {data, size};
    const size_t choice = take(&input, 1);
    char *text = take_copy(&input, &size, true);
    if (choice % 2)
        try_setting(choice / 2, text);
    else if (choice / 2 % (key_count + 1) < key_count)
        try_info(keys[choice / 2 % (key_count + 1)].key, text);
    else
        try_info(text, "true");
    free(text);
    return 0;
}
