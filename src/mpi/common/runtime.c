/* SPDX-License-Identifier: BSD-3-Clause */
#include "runtime.h"

#include "datatypes.h"
#include "host.h"
#include "requests.h"

#include <limits.h>
#include <pthread.h>

static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool running;
static int team_key = MPI_KEYVAL_INVALID;

bool runtime_is_running(void)
{
    return atomic_load_explicit(&running, memory_order_acquire);
}

static int release_team(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)state;
    oriel_team_t team = value;
    return runtime_is_running() ? from_oriel(oriel_team_free(&team)) : MPI_SUCCESS;
}

static int start(MPI_Comm comm)
{
    oriel_init_params_t params = {
        .struct_size = sizeof params,
        .flags = ORIEL_INIT_HOSTED | (host_has_threads() ? 0 : ORIEL_INIT_ONE_THREAD),
        .host_progress = host_progress,
    };
    requests_start(host_has_threads());
    int error = datatypes_start();
    if (!error)
        error = from_host(
            PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, release_team, &team_key, NULL));
    if (error || (error = from_oriel(oriel_init(&params))))
        return error;
    if ((error = host_start(comm)))
        (void)oriel_finalize();
    atomic_store_explicit(&running, !error, memory_order_release);
    return error;
}

static int start_once(MPI_Comm comm)
{
    pthread_mutex_lock(&starting);
    int error = runtime_is_running() ? MPI_SUCCESS : start(comm);
    pthread_mutex_unlock(&starting);
    return error;
}

int runtime_stop(void)
{
    bool was_running = atomic_exchange_explicit(&running, false, memory_order_acq_rel);
    repeats_stop();
    requests_stop();
    return was_running ? from_oriel(oriel_finalize()) : MPI_SUCCESS;
}

static int allgather(const void *mine, void *all, size_t bytes, void *comm)
{
    return bytes > INT_MAX ||
           PMPI_Allgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, *(MPI_Comm *)comm);
}

/* A rank that could not start Oriel must not leave the others waiting for it. */
static int agree_on_start(MPI_Comm comm, int rank, int error)
{
    int mine = error ? rank : -1, failed;
    int code = PMPI_Allreduce(&mine, &failed, 1, MPI_INT, MPI_MAX, comm);
    if (error || code)
        return error ? error : from_host(code);
    return failed < 0 ? MPI_SUCCESS : refuse(MPI_ERR_OTHER, "rank %d cannot start Oriel", failed);
}

static int make_team(MPI_Comm comm, int start_error, oriel_team_t *team)
{
    oriel_host_team_t host = {.struct_size = sizeof host, .allgather = allgather, .context = &comm};
    int error;
    if ((error = from_host(PMPI_Comm_rank(comm, &host.rank))) ||
        (error = from_host(PMPI_Comm_size(comm, &host.size))) ||
        (error = agree_on_start(comm, host.rank, start_error)) ||
        (error = from_oriel(oriel_team_from_host(&host, team))))
        return error;
    if ((error = from_host(PMPI_Comm_set_attr(comm, team_key, *team))))
        (void)oriel_team_free(team);
    return error;
}

int runtime_team(MPI_Comm comm, oriel_team_t *team)
{
    int found = 0, error = start_once(comm);
    if (!error)
        error = from_host(PMPI_Comm_get_attr(comm, team_key, team, &found));
    return found ? MPI_SUCCESS : make_team(comm, error, team);
}
