/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Agreement on info keys. PMIx keeps every value for good, so a set of values is published once,
 * under its digest, and a group that has met with the same digests before skips PMIx's fence.
 */
#include "win/info.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>

static void *known; /* a tsearch tree: digests that are published, and hashes of meetings */

static bool is_known(uint64_t hash)
{
    return tfind(&hash, &known, by_key);
}

/* Forgetting only costs another round. */
static void remember(uint64_t hash)
{
    uint64_t *copy = is_known(hash) ? NULL : malloc(sizeof *copy);
    if (copy)
        *copy = hash;
    if (copy && !tsearch(copy, &known, by_key))
        free(copy);
}

void agreements_release(void)
{
    tdestroy(known, free);
    known = NULL;
}

struct name {
    char text[32];
};

static struct name name_of(uint64_t digest)
{
    struct name name;
    (void)snprintf(name.text, sizeof name.text, "info.%" PRIx64, digest);
    return name;
}

static oriel_status_t await_fence(void *port)
{
    static THREAD_LOCAL unsigned spins;
    worker_wait(&spins);
    return port_watch(port);
}

static uint64_t meeting_of(const struct roster *roster, const void *summaries, size_t stride)
{
    uint64_t meeting = 0;
    for (int rank = 0; rank < roster->size; rank++) {
        const uint64_t seat[] = {roster_id(roster, rank),
                                 summary_at(summaries, stride, rank)->digest};
        meeting = hash_bytes(meeting, seat, sizeof seat);
    }
    return meeting;
}

/* `*fresh` tells whether any rank has not been in this meeting before. */
static oriel_status_t meet_in_pmix(struct port *port, const struct info *info, uint64_t digest,
                                   uint64_t meeting, bool *fresh)
{
    const struct roster *roster = port->roster;
    struct {
        struct vote vote;
        uint64_t is_fresh;
    } mine = {.is_fresh = !is_known(meeting)}, *all = NULL;
    const oriel_status_t status =
        is_known(digest) ? ORIEL_OK : boot_publish(name_of(digest).text, info, sizeof *info);
    if (status == ORIEL_OK)
        remember(digest);
    TRY(agree(port, status, &mine.vote, sizeof mine, &all));
    for (int rank = 0; rank < roster->size; rank++)
        *fresh |= all[rank].is_fresh;
    free(all);
    if (*fresh)
        TRY(boot_fence(roster->ids, roster->size, await_fence, port));
    remember(meeting);
    return ORIEL_OK;
}

static oriel_status_t look_up(const struct roster *roster, int rank, uint64_t digest,
                              struct info *info)
{
    void *value = NULL;
    size_t bytes = 0;
    TRY(boot_lookup((int)roster_id(roster, rank), name_of(digest).text, &value, &bytes));
    memcpy(info, value, MIN(bytes, sizeof *info));
    free(value);
    return ORIEL_OK;
}

static oriel_status_t settle(struct info *info, const struct info *all, int ranks)
{
    bool strict = false;
    for (int rank = 0; rank < ranks; rank++)
        strict |= all[rank].value[KEY_MISMATCH] == MISMATCH_ERROR;
    memcpy(info, all, KEYS_AGREED * sizeof *info->value);
    for (int rank = 1; rank < ranks; rank++)
        TRY(info_merge(info, &all[rank], rank, strict));
    return ORIEL_OK;
}

oriel_status_t info_agree(struct port *port, struct info *info, const void *summaries,
                          size_t stride)
{
    const struct roster *roster = port->roster;
    const uint64_t digest = summary_at(summaries, stride, roster->rank)->digest;
    bool equal = true, plain = true, fresh = false;
    for (int rank = 0; rank < roster->size; rank++) {
        const struct info_summary *summary = summary_at(summaries, stride, rank);
        equal &= summary->digest == digest;
        plain &= summary->is_plain != 0;
    }
    if (equal && (plain || settings.hosted || roster->size == 1))
        return ORIEL_OK;
    if (!settings.hosted)
        TRY(meet_in_pmix(port, info, digest, meeting_of(roster, summaries, stride), &fresh));
    if (equal && !fresh)
        return ORIEL_OK;
    struct info *all = malloc_vital((size_t)roster->size * sizeof *all);
    if (!all)
        return OUT_OF_MEMORY("a collective call");
    oriel_status_t status =
        settings.hosted ? port_allgather(port, info, all, sizeof *info) : ORIEL_OK;
    for (int rank = 0; !settings.hosted && rank < roster->size && status == ORIEL_OK; rank++)
        status = look_up(roster, rank, summary_at(summaries, stride, rank)->digest, &all[rank]);
    if (status == ORIEL_OK)
        status = settle(info, all, roster->size);
    free(all);
    return status;
}
