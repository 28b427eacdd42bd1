/* SPDX-License-Identifier: BSD-3-Clause */
/* Progress in both directions, and the end of the job. */
#include "mpi/common/host.h"
#include "mpi/common/requests.h"
#include "mpi/common/runtime.h"
#include "pmpi.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { IDLE_POLLS_PER_YIELD = 4 };

static atomic_bool finalizing, all_have_met; /* Relaxed: the thread that sets them ends MPI. */
static bool crowded;

/* A preloaded library replaces calls in any program, also one whose handles are not MPICH's. */
__attribute__((constructor)) static void refuse_other_libraries(void)
{
    if (!dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world") &&
        !dlopen("libmpi_abi.so.1", RTLD_LAZY | RTLD_NOLOAD))
        return;
    (void)fprintf(stderr, "oriel: liboriel_mpich.so needs a program linked with MPICH's own ABI; "
                          "with Open MPI, use the osc component\n");
    _exit(EXIT_FAILURE);
}

static bool has_world(void)
{
    int initialized = 0;
    return !PMPI_Initialized(&initialized) && initialized;
}

bool host_has_threads(void)
{
    int level;
    return !has_world() || PMPI_Query_thread(&level) || level == MPI_THREAD_MULTIPLE;
}

/* MPICH never yields, so with more ranks than cores it would keep the rank it waits for out. */
void serve(void)
{
    static _Thread_local unsigned idle;
    if (!oriel_progress() && crowded && ++idle % IDLE_POLLS_PER_YIELD == 0)
        (void)sched_yield();
}

#ifdef HAVE_MPIX_ASYNC_START

static int serve_until_finalize(MPIX_Async_thing thing)
{
    (void)thing;
    serve();
    return atomic_load_explicit(&finalizing, memory_order_relaxed) ? MPIX_ASYNC_DONE
                                                                   : MPIX_ASYNC_NOPROGRESS;
}

/* MPICH does not end before its hooks do, and only MPI_Finalize tells us when. */
static int hook_progress(void)
{
    if (!has_world() || atomic_load_explicit(&finalizing, memory_order_relaxed))
        return MPI_SUCCESS;
    return from_host(PMPIX_Async_start(serve_until_finalize, NULL, MPIX_STREAM_NULL));
}

static void poll_host(void)
{
    (void)PMPIX_Stream_progress(MPIX_STREAM_NULL);
}

#else

/*
 * Older versions have no hook, but over UCX each turn of their progress loop calls this function.
 * Oriel's own calls pass through it too, so MPICH's worker is found by turning that loop once.
 */
typedef unsigned worker_progress_t(void *worker);
EXPORTED worker_progress_t ucp_worker_progress;

/* Relaxed: nothing else is handed over by it. */
static void *_Atomic host_worker;
static _Thread_local bool seeks_host_worker;

unsigned ucp_worker_progress(void *worker)
{
    const void *host = atomic_load_explicit(&host_worker, memory_order_relaxed);
    if (worker == host)
        serve();
    else if (!host && seeks_host_worker)
        atomic_store_explicit(&host_worker, worker, memory_order_relaxed);
    return HOST(ucp_worker_progress)(worker);
}

/* Asking after an unfinished request turns that loop once, and needs no communicator. */
static MPI_Request unfinished;

static void poll_host(void)
{
    int done;
    (void)HOST(PMPI_Request_get_status)(unfinished, &done, MPI_STATUS_IGNORE);
}

static int hook_progress(void)
{
    int error = request_make_endless(&unfinished);
    if (error)
        return error;
    seeks_host_worker = true;
    poll_host();
    seeks_host_worker = false;
    return MPI_SUCCESS;
}

#endif

/* The parent may be a script or a profiler. Hydra has made the socket that it gives each rank. */
static pid_t launcher(void)
{
    struct ucred maker;
    socklen_t bytes = sizeof maker;
    const char *socket = getenv("PMI_FD");
    return socket && !getsockopt((int)strtol(socket, NULL, 10), SOL_SOCKET, SO_PEERCRED, &maker,
                                 &bytes)
               ? maker.pid
               : getppid();
}

/* A rank may be bound to one core, so the job's cores are taken from the launcher. */
static bool has_more_ranks_than_cores(void)
{
    cpu_set_t cores;
    const char *ranks_here = getenv("MPI_LOCALNRANKS");
    return ranks_here && !sched_getaffinity(launcher(), sizeof cores, &cores) &&
           strtol(ranks_here, NULL, 10) > CPU_COUNT(&cores);
}

int host_start(MPI_Comm comm)
{
    crowded = has_more_ranks_than_cores();
    int error = request_find_completed(comm);
    return error ? error : hook_progress();
}

void host_progress(void *context)
{
    (void)context;
    if (runtime_is_running() && !atomic_load_explicit(&all_have_met, memory_order_relaxed))
        poll_host();
}

#if MPICH_NUMVERSION < 40200000

/*
 * These versions flush each endpoint, and then stop polling to wait for the other ranks. Over TCP
 * a flush needs an answer, so a rank hangs if its peer was quicker. But once all ranks have met,
 * there is nothing left to deliver, and the endpoints can go with their worker.
 */
typedef void *disconnect_t(void *endpoint);
EXPORTED disconnect_t ucp_disconnect_nb;

void *ucp_disconnect_nb(void *endpoint)
{
    return atomic_load_explicit(&all_have_met, memory_order_relaxed)
               ? NULL
               : HOST(ucp_disconnect_nb)(endpoint);
}

#endif

/* All ranks come here, also those that made no window. */
static int wait_for_the_job(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    MPI_Request barrier;
    int done = 0, code = PMPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    while (!code && !done) {
        serve();
        code = PMPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
    }
    atomic_store_explicit(&all_have_met, true, memory_order_relaxed);
    requests_sweep();
    return code;
}

/* Callbacks on MPI_COMM_SELF may still use windows; those on MPI_COMM_WORLD run after them. */
ENTRY(Finalize, void)
{
    int key, code;
    atomic_store_explicit(&finalizing, true, memory_order_relaxed);
    if ((code = PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, wait_for_the_job, &key, NULL)) ||
        (code = PMPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL)) ||
        (code = PMPI_Comm_free_keyval(&key)))
        return code;
    code = HOST(PMPI_Finalize)();
    int error = runtime_stop();
    if (error)
        (void)fprintf(stderr, "oriel: %s\n", error_message());
    return code ? code : error;
}
