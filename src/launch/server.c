/* SPDX-License-Identifier: BSD-3-Clause */
/* The host's side of a PMIx server whose clients are all local. Upcalls run on PMIx's thread. */
#include "launch/launch.h"

#include <err.h>
#include <inttypes.h>
#include <limits.h>
#include <pmix.h>
#include <pmix_server.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

static pmix_nspace_t job_name;

/* Written by upcalls and read by the main thread. Each stands alone, so relaxed order will do. */
static _Atomic client_state_t *client_states;
static atomic_bool has_clients;
static atomic_int abort_status;

static void require(pmix_status_t status, const char *what)
{
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
        errx(EXIT_LAUNCHER, "PMIx cannot %s: %s", what, PMIx_Error_string(status));
}

static void *allocated(void *memory)
{
    if (memory == NULL)
        errx(EXIT_LAUNCHER, "out of memory");
    return memory;
}

static pmix_status_t set_state(const pmix_proc_t *client, client_state_t state)
{
    atomic_store_explicit(&client_states[client->rank], state, memory_order_relaxed);
    atomic_store_explicit(&has_clients, true, memory_order_relaxed);
    return PMIX_OPERATION_SUCCEEDED;
}

#define UNUSED __attribute__((unused))

static pmix_status_t on_connect(const pmix_proc_t *client, UNUSED void *object,
                                UNUSED pmix_op_cbfunc_t done, UNUSED void *context)
{
    return set_state(client, CLIENT_CONNECTED);
}

static pmix_status_t on_finalize(const pmix_proc_t *client, UNUSED void *object,
                                 UNUSED pmix_op_cbfunc_t done, UNUSED void *context)
{
    return set_state(client, CLIENT_FINALIZED);
}

static pmix_status_t on_abort(const pmix_proc_t *client, UNUSED void *object, int status,
                              const char *message, UNUSED pmix_proc_t *victims, UNUSED size_t count,
                              pmix_op_cbfunc_t done, void *context)
{
    int none = 0;
    int exit_status = (status & 0xff) != 0 ? status & 0xff : EXIT_FAILURE;
    if (atomic_compare_exchange_strong_explicit(&abort_status, &none, exit_status,
                                                memory_order_relaxed, memory_order_relaxed))
        warnx("rank %u aborted the job with status %d: %s", client->rank, status,
              message != NULL ? message : "no reason given");
    done(PMIX_SUCCESS, context);
    return PMIX_SUCCESS;
}

/* PMIx completes local fences by itself, and passes on only those that have lost a member. */
static pmix_status_t on_fence(UNUSED const pmix_proc_t *members, UNUSED size_t count,
                              UNUSED const pmix_info_t *info, UNUSED size_t info_count, char *data,
                              UNUSED size_t size, pmix_modex_cbfunc_t done, void *context)
{
    free(data);
    done(PMIX_ERR_PARTIAL_SUCCESS, NULL, 0, context, NULL, NULL);
    return PMIX_SUCCESS;
}

/* A client must know the name to connect, so it is one that cannot be guessed. */
static void name_job(void)
{
    uint64_t secret[2];
    if (getentropy(secret, sizeof secret) != 0)
        err(EXIT_LAUNCHER, "cannot name the job");
    snprintf(job_name, sizeof job_name, "oriel-%016" PRIx64 "%016" PRIx64, secret[0], secret[1]);
}

/* Only some of PMIx's encodings of this list know ranges. */
static char *list_ranks(int ranks)
{
    char *list = allocated(malloc((size_t)ranks * sizeof ",65535"));
    char *end = list;
    for (int rank = 0; rank < ranks; rank++)
        end += sprintf(end, rank == 0 ? "%d" : ",%d", rank);
    return list;
}

static void register_job(int ranks, bool keep_going)
{
    char host[HOST_NAME_MAX + 1];
    char *all_ranks = list_ranks(ranks);
    char *node_map = NULL;
    char *rank_map = NULL;
    if (gethostname(host, sizeof host) != 0)
        err(EXIT_LAUNCHER, "cannot read the host's name");
    require(PMIx_generate_regex(host, &node_map), "describe the host");
    require(PMIx_generate_ppn(all_ranks, &rank_map), "describe the ranks");

    uint32_t size = (uint32_t)ranks;
    pmix_info_t info[6];
    require(PMIx_Info_load(&info[0], PMIX_JOB_SIZE, &size, PMIX_UINT32), "describe the job");
    require(PMIx_Info_load(&info[1], PMIX_UNIV_SIZE, &size, PMIX_UINT32), "describe the job");
    require(PMIx_Info_load(&info[2], PMIX_MAX_PROCS, &size, PMIX_UINT32), "describe the job");
    require(PMIx_Info_load(&info[3], PMIX_NODE_MAP, node_map, PMIX_REGEX), "describe the job");
    require(PMIx_Info_load(&info[4], PMIX_PROC_MAP, rank_map, PMIX_REGEX), "describe the job");
    require(PMIx_Info_load(&info[5], PMIX_JOB_RECOVERABLE, &keep_going, PMIX_BOOL),
            "describe the job");
    size_t count = sizeof info / sizeof *info;
    require(PMIx_server_register_nspace(job_name, ranks, info, count, NULL, NULL),
            "register the job");
    for (size_t i = 0; i < count; i++)
        PMIX_INFO_DESTRUCT(&info[i]);
    free(all_ranks);
    free(node_map);
    free(rank_map);
}

static pmix_proc_t client_of(int rank)
{
    pmix_proc_t client;
    PMIX_LOAD_PROCID(&client, job_name, (pmix_rank_t)rank);
    return client;
}

void server_start(int ranks, bool keep_going)
{
    static pmix_server_module_t upcalls = {
        .client_connected = on_connect,
        .client_finalized = on_finalize,
        .abort = on_abort,
        .fence_nb = on_fence,
    };
    client_states = allocated(calloc((size_t)ranks, sizeof *client_states));
    name_job();
    /* PMIx's other stores keep files, which a killed launcher would leave behind. */
    if (setenv("PMIX_MCA_gds", "hash", 1) != 0)
        err(EXIT_LAUNCHER, "cannot set up PMIx");
    require(PMIx_server_init(&upcalls, NULL, 0), "start its server");
    register_job(ranks, keep_going);
    for (int rank = 0; rank < ranks; rank++) {
        pmix_proc_t client = client_of(rank);
        require(PMIx_server_register_client(&client, geteuid(), getegid(), NULL, NULL, NULL),
                "register a rank");
    }
}

char **server_environment(int rank)
{
    size_t count = 0;
    while (environ[count] != NULL)
        count++;
    char **environment = allocated(calloc(count + 1, sizeof *environment));
    for (size_t i = 0; i < count; i++)
        environment[i] = allocated(strdup(environ[i]));
    pmix_proc_t client = client_of(rank);
    require(PMIx_server_setup_fork(&client, &environment), "prepare a rank");
    return environment;
}

void server_free_environment(char **environment)
{
    for (char **entry = environment; *entry != NULL; entry++)
        free(*entry);
    free(environment);
}

client_state_t server_client_state(int rank)
{
    return atomic_load_explicit(&client_states[rank], memory_order_relaxed);
}

bool server_has_clients(void)
{
    return atomic_load_explicit(&has_clients, memory_order_relaxed);
}

int server_abort_status(void)
{
    return atomic_load_explicit(&abort_status, memory_order_relaxed);
}

static void on_announced(UNUSED pmix_status_t status, void *context)
{
    pmix_info_t *affected = context;
    PMIX_INFO_DESTRUCT(affected);
    free(affected);
}

/* PMIx keeps the event for ranks that have yet to ask for it. */
void server_announce_end(int rank, bool failed)
{
    pmix_proc_t client = client_of(rank);
    pmix_info_t *affected = allocated(calloc(1, sizeof *affected));
    require(PMIx_Info_load(affected, PMIX_EVENT_AFFECTED_PROC, &client, PMIX_PROC),
            "describe a rank");
    require(PMIx_Notify_event(failed ? PMIX_ERR_PROC_ABORTED : PMIX_EVENT_PROC_TERMINATED, &client,
                              PMIX_RANGE_LOCAL, affected, 1, on_announced, affected),
            "tell the ranks that one has ended");
}
