/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A window's info. This is the one file that rests on what Open MPI 5.0 changed.
 *
 * Open MPI 4.1 tells a component of MPI_Win_set_info only key by key, and afterwards shows the
 * values that the program gave, whatever the component answered. So the first key that we hear of
 * adds one more entry to the program's info. When Open MPI reaches that, we take it out again, make
 * the one collective call, and replace the window's info by what is in force.
 *
 * A rank that gives none of our keys hears of nothing. `no_locks` is the key that ranks may give
 * alone, so it stays here, and never needs the collective call.
 */
#include "osc.h"

#include "mpi/common/info.h"

#include <ctype.h>
#include <stddef.h>
#include <string.h>

#define END_KEY "oriel_end_of_info"

/* Open MPI takes no subscription to a longer one. */
enum { LONGEST_KEY = OPAL_MAX_INFO_KEY - (sizeof OPAL_INFO_SAVE_PREFIX - 1) };

struct showing {
    ompi_win_t *win;
    opal_list_item_t *next; /* The first entry that has not been compared. */
};

static void drop_the_rest(struct showing *showing)
{
    opal_list_t *entries = &showing->win->super.s_info->super;
    while (showing->next != opal_list_get_end(entries)) {
        opal_list_item_t *dropped = showing->next;
        showing->next = opal_list_get_next(dropped);
        (void)opal_list_remove_item(entries, dropped);
        OBJ_RELEASE(dropped);
    }
}

/* Entries that are right already stay, as most do in the info of a module that is used again. */
static int show(const char *key, const char *value, void *context)
{
    struct showing *showing = context;
    opal_info_t *info = showing->win->super.s_info;
    const opal_info_entry_t *entry = (opal_info_entry_t *)showing->next;
    if (strcmp(key, NO_LOCKS) == 0)
        value = module_of(showing->win)->no_locks ? "true" : "false";
    if (showing->next != opal_list_get_end(&info->super) && strcmp(entry->ie_key, key) == 0 &&
        strcmp(entry->ie_value, value) == 0) {
        showing->next = opal_list_get_next(showing->next);
        return MPI_SUCCESS;
    }
    drop_the_rest(showing);
    return opal_info_set(info, key, value) ? out_of_memory() : MPI_SUCCESS;
}

static int show_all(ompi_win_t *win)
{
    struct showing showing = {win, opal_list_get_first(&win->super.s_info->super)};
    int error = info_visit(native_of(win), show, &showing);
    drop_the_rest(&showing);
    return error;
}

static void read_no_locks(struct module *module, const char *value)
{
    char word[sizeof "false" + 1];
    if (!value || sscanf(value, "%6s", word) != 1)
        return;
    if (strcasecmp(word, "true") == 0 || strcasecmp(word, "false") == 0)
        module->no_locks = tolower(word[0]) == 't';
}

/* Open MPI passes the key inside its entry, and that leads to the end of the list. */
static opal_info_t *info_around(char *key)
{
    opal_list_item_t *item = (void *)(key - offsetof(opal_info_entry_t, ie_key));
    const opal_class_t *entry_class = item->super.obj_class;
    while (item->super.obj_class == entry_class)
        item = (opal_list_item_t *)item->opal_list_next;
    return (void *)((char *)item - offsetof(opal_info_t, super.opal_list_sentinel));
}

static char *on_key(opal_infosubscriber_t *object, char *key, char *value)
{
    struct module *module = module_of((ompi_win_t *)object);
    if (!module->listening)
        return NULL;
    if (strcmp(key, NO_LOCKS) == 0)
        read_no_locks(module, value);
    else if (strstr(key, "accumulate_")) /* All the other keys that can change. */
        module->collective = true;
    if (!module->changing) {
        module->changing = info_around(key);
        OPAL_THREAD_LOCK(module->changing->i_lock);
        opal_list_append(&module->changing->super, &module->end.super);
    }
    return NULL;
}

static char *on_end(opal_infosubscriber_t *object, char *key, char *value)
{
    (void)key, (void)value;
    ompi_win_t *win = (ompi_win_t *)object;
    struct module *module = module_of(win);
    opal_info_t *info = module->changing;
    if (!info || key != module->end.ie_key)
        return NULL;
    (void)opal_list_remove_item(&info->super, &module->end.super);
    module->end.super.opal_list_next = opal_list_get_end(&info->super);
    OPAL_THREAD_UNLOCK(info->i_lock);
    int error = module->collective ? info_apply((MPI_Info)info, NO_LOCKS, module->native) : 0;
    module->changing = NULL, module->collective = false;
    int shown = show_all(win);
    if (finish(win, error ? error : shown))
        (void)PMPI_Win_call_errhandler(win, error ? error : shown);
    return NULL;
}

static int subscribe(ompi_win_t *win, const char *key, opal_key_interest_callback_t *callback)
{
    int failed = opal_infosubscribe_subscribe(&win->super, (char *)key, "", callback);
    return failed ? out_of_memory() : MPI_SUCCESS;
}

static int subscribe_key(const char *key, const char *value, void *win)
{
    (void)value;
    return strlen(key) <= LONGEST_KEY ? subscribe(win, key, on_key) : MPI_SUCCESS;
}

void info_trade(ompi_win_t *win)
{
    opal_infosubscriber_t *ours = &module_of(win)->subscriber;
    const opal_infosubscriber_t theirs = win->super;
    win->super.s_subscriber_table = ours->s_subscriber_table;
    win->super.s_info = ours->s_info;
    ours->s_subscriber_table = theirs.s_subscriber_table;
    ours->s_info = theirs.s_info;
}

static int subscribe_all(ompi_win_t *win)
{
    struct module *module = module_of(win);
    OBJ_CONSTRUCT(&module->end, opal_info_entry_t);
    memcpy(module->end.ie_key, END_KEY, sizeof END_KEY);
    module->end.ie_value = "";
    int error = info_visit(module->native, subscribe_key, win);
    if (!error && !(error = subscribe(win, END_KEY, on_end)))
        module->listening = true;
    return error;
}

int info_subscribe(ompi_win_t *win)
{
    struct module *module = module_of(win);
    char value[MPI_MAX_INFO_VAL + 1];
    int found, error = MPI_SUCCESS;
    module->no_locks = false;
    if (!opal_info_get(win->super.s_info, NO_LOCKS, MPI_MAX_INFO_VAL, value, &found) && found)
        read_no_locks(module, value);
    if (module->listening)
        info_trade(win);
    else
        error = subscribe_all(win);
    return error ? error : show_all(win);
}
