/* SPDX-License-Identifier: BSD-3-Clause */
#include "info.h"

#include <oriel_mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pair_text {
    char key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
};

int info_read(MPI_Info info, const char *except, oriel_info_t **list)
{
    int count = 0, found, code = MPI_SUCCESS;
    *list = NULL;
    if (info != MPI_INFO_NULL && (code = PMPI_Info_get_nkeys(info, &count)))
        return from_host(code);
    if (count == 0)
        return MPI_SUCCESS;
    oriel_info_t *pair = malloc(((size_t)count + 1) * (sizeof *pair + sizeof(struct pair_text)));
    if (!(*list = pair))
        return out_of_memory();
    struct pair_text *text = (struct pair_text *)(pair + count + 1);
    for (int i = 0; i < count; i++, text++) {
        if ((code = PMPI_Info_get_nthkey(info, i, text->key)) ||
            (code = PMPI_Info_get(info, text->key, MPI_MAX_INFO_VAL, text->value, &found)))
            break;
        if (found && !(except && strcmp(text->key, except) == 0))
            *pair++ = (oriel_info_t){text->key, text->value};
    }
    *pair = (oriel_info_t){NULL, NULL};
    return from_host(code);
}

int info_apply(MPI_Info info, const char *except, oriel_win_t win)
{
    oriel_info_t *list;
    int error = info_read(info, except, &list);
    if (!error)
        error = from_oriel(oriel_win_set_info(win, list));
    free(list);
    return error;
}

int info_visit(oriel_win_t win, info_visitor_t *visit, void *context)
{
    const oriel_info_t *pair = NULL;
    int error = from_oriel(oriel_win_get_info(win, &pair));
    for (; !error && pair->key; pair++)
        error = visit(pair->key, pair->value, context);
    char handle[ORIEL_MPI_HANDLE_LENGTH];
    (void)snprintf(handle, sizeof handle, "%p", (void *)win);
    return error ? error : visit(ORIEL_MPI_HANDLE_KEY, handle, context);
}
