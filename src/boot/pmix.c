/* SPDX-License-Identifier: BSD-3-Clause */
#include "boot/client.h"

#include <stdio.h>

struct boot boot;
pmix_proc_t boot_self;
static unsigned starts;
static pmix_status_t death_handler = -1;

/* PMIx remembers keys for the whole job, so each start of the library has its own. */
static void qualify(pmix_key_t qualified, const char *key)
{
    (void)snprintf(qualified, sizeof(pmix_key_t), "oriel.%u.%s", starts, key);
}

/* An event of Oriel's own, on which no launcher acts. A late one must not reach the next start. */
static pmix_status_t desertion(void)
{
    return PMIX_EXTERNAL_ERR_BASE - 4096 - (pmix_status_t)(starts % 1024);
}

/* A launcher without PMIx starts each rank as a job of one; only its variables give it away. */
static oriel_status_t refuse_foreign_launcher(void)
{
    static const struct {
        const char *name;
        bool is_count;
    } signs[] = {{"PMIX_NAMESPACE", false},
                 {"PMI_PORT", false},
                 {"PMI_SIZE", true},
                 {"MPI_LOCALNRANKS", true},
                 {"SLURM_STEP_NUM_TASKS", true}};
    for (size_t i = 0; i < LENGTH(signs); i++) {
        const char *value = getenv(signs[i].name);
        if (value && (!signs[i].is_count || strtol(value, NULL, 10) > 1))
            return FAIL(ORIEL_ERR_LAUNCHER,
                        "a launcher started this process (%s is set), but no PMIx server answers; "
                        "use oriel-run, Open MPI's mpirun, prterun or srun --mpi=pmix",
                        signs[i].name);
    }
    return ORIEL_OK;
}

/* Runs on PMIx's thread. */
static void on_death(size_t handler, pmix_status_t code, const pmix_proc_t *source,
                     pmix_info_t info[], size_t count, pmix_info_t results[], size_t result_count,
                     pmix_event_notification_cbfunc_fn_t done, void *context)
{
    (void)handler, (void)source, (void)results, (void)result_count;
    /* A normal ending matters only to ranks that a failure has left waiting for one another. */
    if (code == PMIX_EVENT_PROC_TERMINATED && !boot_failures())
        count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!PMIX_CHECK_KEY(&info[i], PMIX_EVENT_AFFECTED_PROC) || info[i].value.type != PMIX_PROC)
            continue;
        const pmix_proc_t *who = info[i].value.data.proc;
        if (PMIX_CHECK_NSPACE(who->nspace, boot_self.nspace) &&
            who->rank < (pmix_rank_t)boot.size) {
            atomic_store_explicit(&boot.dead[who->rank], true, memory_order_relaxed);
            atomic_fetch_add_explicit(&boot.failures, 1, memory_order_release);
        }
    }
    if (done)
        done(PMIX_SUCCESS, NULL, 0, NULL, NULL, context);
}

static oriel_status_t read_job(void)
{
    pmix_proc_t job;
    pmix_value_t *size = NULL, *recoverable = NULL;
    PMIX_LOAD_PROCID(&job, boot_self.nspace, PMIX_RANK_WILDCARD);
    pmix_status_t code = PMIx_Get(&job, PMIX_JOB_SIZE, NULL, 0, &size);
    if (code != PMIX_SUCCESS)
        return PMIX_FAIL("PMIx_Get of the job's size", code);
    boot.rank = (int)boot_self.rank;
    boot.size = (int)size->data.uint32;
    PMIX_VALUE_RELEASE(size);
    const pmix_info_t optional = {.key = PMIX_OPTIONAL,
                                  .value = {.type = PMIX_BOOL, .data.flag = true}};
    if (PMIx_Get(&job, PMIX_JOB_RECOVERABLE, &optional, 1, &recoverable) == PMIX_SUCCESS) {
        boot.recoverable = recoverable->type == PMIX_BOOL && recoverable->data.flag;
        PMIX_VALUE_RELEASE(recoverable);
    }
    return ORIEL_OK;
}

static oriel_status_t join(void)
{
    TRY(boot.alone ? refuse_foreign_launcher() : read_job());
    boot.dead = malloc_vital((size_t)boot.size * sizeof *boot.dead);
    if (!boot.dead)
        return OUT_OF_MEMORY("the list of ranks");
    for (int i = 0; i < boot.size; i++)
        atomic_init(&boot.dead[i], false);
    starts++;
    if (boot.alone)
        return ORIEL_OK;
    pmix_status_t deaths[] = {PMIX_ERR_PROC_ABORTED, PMIX_ERR_PROC_ABORTED_BY_SIG,
                              PMIX_ERR_PROC_TERM_WO_SYNC, PMIX_EVENT_PROC_TERMINATED, desertion()};
    death_handler =
        PMIx_Register_event_handler(deaths, LENGTH(deaths), NULL, 0, on_death, NULL, NULL);
    return death_handler < 0 ? PMIX_FAIL("PMIx_Register_event_handler", death_handler) : ORIEL_OK;
}

oriel_status_t boot_start(void)
{
    TRY(descriptors_check(16, "PMIx"));
    pmix_status_t code = PMIx_Init(&boot_self, NULL, 0);
    if (code != PMIX_SUCCESS && code != PMIX_ERR_UNREACH)
        return PMIX_FAIL("PMIx_Init", code);
    boot.rank = 0;
    boot.size = 1;
    boot.alone = code == PMIX_ERR_UNREACH;
    oriel_status_t status = join();
    if (status != ORIEL_OK)
        (void)boot_stop(); /* the first error is the one to report */
    return status;
}

oriel_status_t boot_stop(void)
{
    /* PMIx lives on if the program uses it too. */
    const pmix_status_t left =
        death_handler < 0 ? PMIX_SUCCESS
                          : PMIx_Deregister_event_handler((size_t)death_handler, NULL, NULL);
    const pmix_status_t code = PMIx_Finalize(NULL, 0);
    death_handler = -1;
    free(boot.dead);
    boot.dead = NULL;
    atomic_store_explicit(&boot.failures, 0, memory_order_relaxed); /* the handler is gone */
    if (left != PMIX_SUCCESS && left != PMIX_OPERATION_SUCCEEDED)
        return PMIX_FAIL("PMIx_Deregister_event_handler", left);
    return code == PMIX_SUCCESS ? ORIEL_OK : PMIX_FAIL("PMIx_Finalize", code);
}

oriel_status_t boot_desert(void)
{
    const pmix_info_t info[] = {
        {.key = PMIX_EVENT_AFFECTED_PROC, .value = {.type = PMIX_PROC, .data.proc = &boot_self}},
        {.key = PMIX_EVENT_NON_DEFAULT, .value = {.type = PMIX_BOOL, .data.flag = true}},
        {.key = PMIX_EVENT_DO_NOT_CACHE, .value = {.type = PMIX_BOOL, .data.flag = true}}};
    const pmix_status_t code = PMIx_Notify_event(desertion(), &boot_self, PMIX_RANGE_LOCAL, info,
                                                 LENGTH(info), NULL, NULL);
    return code == PMIX_SUCCESS || code == PMIX_OPERATION_SUCCEEDED
               ? ORIEL_OK
               : PMIX_FAIL("PMIx_Notify_event", code);
}

oriel_status_t boot_publish(const char *key, const void *value, size_t bytes)
{
    pmix_value_t blob = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)value, bytes}};
    if (boot.size == 1)
        return ORIEL_OK;
    pmix_key_t name;
    qualify(name, key);
    pmix_status_t code = PMIx_Put(PMIX_GLOBAL, name, &blob);
    if (code == PMIX_SUCCESS)
        code = PMIx_Commit();
    return code == PMIX_SUCCESS ? ORIEL_OK : PMIX_FAIL("PMIx_Put", code);
}

oriel_status_t boot_lookup(int rank, const char *key, void **value, size_t *bytes)
{
    pmix_proc_t owner;
    pmix_value_t *blob = NULL;
    PMIX_LOAD_PROCID(&owner, boot_self.nspace, (pmix_rank_t)rank);
    pmix_key_t name;
    qualify(name, key);
    pmix_status_t code = PMIx_Get(&owner, name, NULL, 0, &blob);
    if (code != PMIX_SUCCESS)
        return PMIX_FAIL("PMIx_Get", code);
    *bytes = blob->type == PMIX_BYTE_OBJECT ? blob->data.bo.size : 0;
    *value = *bytes ? malloc_vital(*bytes) : NULL;
    if (*value)
        memcpy(*value, blob->data.bo.bytes, *bytes);
    PMIX_VALUE_RELEASE(blob);
    return *value ? ORIEL_OK : OUT_OF_MEMORY(key);
}
