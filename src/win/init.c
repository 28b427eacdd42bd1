/* SPDX-License-Identifier: BSD-3-Clause */
/* Joining and leaving the job. */
#include "win/window.h"

#include <time.h>

#define STATUS_KEY "status"

static atomic_bool initialised;

const char *oriel_version(void)
{
    return PACKAGE_VERSION;
}

/* Only a death counts: at the end of a job, ranks that have left close their links. */
static oriel_status_t await_pmix(void *unused)
{
    (void)unused;
    for (int rank = 0; boot_failures() && rank < boot.size; rank++)
        if (atomic_load_explicit(&boot.dead[rank], memory_order_relaxed))
            return peer_error(NULL, rank);
    if (!oriel_progress())
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    return ORIEL_OK;
}

/* Publishes this rank's address, or why it has none, and fails if any rank has failed. */
static oriel_status_t wire_up(oriel_status_t status)
{
    if (status == ORIEL_OK)
        status = boot_publish(CARD_KEY, own_card, own_card->bytes);
    if (boot.size == 1)
        return status;
    const struct complaint mine = complaint_of(status);
    TRY(boot_publish(STATUS_KEY, &mine, status == ORIEL_OK ? sizeof mine.vote : sizeof mine));
    /* PMIx gives a fence up when a rank is just leaving its last oriel_init(), to come back. */
    status = ORIEL_ERR_PEER_FAILED;
    for (int tries = 0; tries < boot.size && status == ORIEL_ERR_PEER_FAILED; tries++) {
        TRY(tries ? await_pmix(NULL) : ORIEL_OK); /* a dead rank will not */
        status = boot_fence(NULL, boot.size, await_pmix, NULL);
    }
    TRY(status);
    for (int rank = 0; rank < boot.size; rank++) {
        struct complaint *theirs = NULL;
        size_t bytes = 0;
        TRY(boot_lookup(rank, STATUS_KEY, (void **)&theirs, &bytes));
        status = bytes == sizeof *theirs ? complaint_report(theirs, rank) : ORIEL_OK;
        free(theirs);
        TRY(status);
    }
    return ORIEL_OK;
}

static oriel_status_t start_here(const oriel_init_params_t *params)
{
    TRY(settings_read(params->flags));
    TRY(worker_start(params));
    if (settings.hosted)
        return ORIEL_OK;
    worker_enter();
    return worker_leave_with(team_open_world());
}

static void stop_here(void)
{
    if (atomic_load_explicit(&worker.running, memory_order_relaxed)) {
        worker_enter();
        windows_release();
        teams_release();
        worker_release();
        worker_stop();
    }
    segments_release();
    agreements_release();
    paths_release();
    reserve_release();
}

static oriel_status_t start(const oriel_init_params_t *params)
{
    const bool hosted = params->flags & ORIEL_INIT_HOSTED;
    reserve_renew();
    oriel_status_t status = hosted ? ORIEL_OK : boot_start();
    const bool booted = !hosted && status == ORIEL_OK;
    if (status == ORIEL_OK)
        status = start_here(params);
    if (booted)
        status = wire_up(status);
    if (status == ORIEL_OK)
        return status;
    stop_here();
    if (booted)
        (void)boot_stop(); /* the first error is the one to report */
    return status;
}

oriel_status_t oriel_init(const oriel_init_params_t *params)
{
    const unsigned known = ORIEL_INIT_ONE_THREAD | ORIEL_INIT_CONTIGUOUS_ONLY | ORIEL_INIT_HOSTED;
    oriel_init_params_t ours = {0};
    if (params)
        TRY(struct_read(&ours, sizeof ours, params));
    if (ours.flags & ~known)
        return FAIL(ORIEL_ERR_ARG, "flags %#x are not ORIEL_INIT_ flags", ours.flags & ~known);
    /* Acquire and release: one life of the library follows the last. */
    if (atomic_exchange_explicit(&initialised, true, memory_order_acquire))
        return FAIL(ORIEL_ERR_STATE, "Oriel is initialised already");
    const oriel_status_t status = start(&ours);
    if (status != ORIEL_OK)
        atomic_store_explicit(&initialised, false, memory_order_release);
    return status;
}

oriel_status_t oriel_finalize(void)
{
    if (!atomic_load_explicit(&initialised, memory_order_acquire))
        return FAIL(ORIEL_ERR_STATE, "Oriel is not initialised");
    oriel_status_t status = settings.hosted ? ORIEL_OK : oriel_team_barrier(oriel_team_world());
    /* Past this fence, nobody waits for a message that closing a link would lose. */
    if (!settings.hosted && status == ORIEL_OK)
        status = boot_fence(NULL, boot.size, await_pmix, NULL);
    stop_here();
    if (status != ORIEL_OK)
        (void)boot_desert(); /* the first error is the one to report */
    if (!settings.hosted)
        status = first_error(status, boot_stop());
    atomic_store_explicit(&initialised, false, memory_order_release);
    return status;
}
