/* SPDX-License-Identifier: BSD-3-Clause */
/* Gives a window its tally: see rma/fence.c. It is only a short cut, so it may be missing. */
#include "win/team.h"
#include "win/window.h"

static void tally_make(struct oriel_win *win)
{
    const size_t bytes = sizeof *win->tally + (size_t)win->hub.ranks * sizeof *win->tally->due;
    if (segment_is_cheap(bytes) &&
        segment_alloc(bytes, CACHE_LINE, true, &win->tally_segment) == ORIEL_OK)
        memset(win->tally_segment.memory, 0, bytes);
}

oriel_status_t tally_open(struct oriel_win *win, struct port *team)
{
    if (win->hub.rank == 0)
        tally_make(win);
    struct {
        struct vote vote;
        struct place place;
    } mine = {.place = win->tally_segment.place}, *all = NULL;
    TRY(agree(team, ORIEL_OK, &mine.vote, sizeof mine, &all));
    char *memory = place_in_arena(&all[0].place);
    mine.place = memory ? all[0].place : (struct place){0};
    free(all);
    TRY(agree(team, ORIEL_OK, &mine.vote, sizeof mine, &all));
    for (int rank = 0; rank < win->hub.ranks; rank++)
        memory = all[rank].place.stretch.length ? memory : NULL;
    free(all);
    win->tally = (struct tally *)(void *)memory;
    return ORIEL_OK;
}
