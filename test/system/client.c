/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A plain PMIx client, for the tests of oriel-run. It takes the steps that its arguments name:
 * exchange, watch (for events), await (one), abort, kill, leave (without finalizing) and hang.
 */
#include <err.h>
#include <errno.h>
#include <pmix.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static pmix_proc_t self;
static sem_t events;

/* PMIx takes a client's word for its user id, so the test of the launcher's own check sets it. */
uid_t geteuid(void)
{
    const char *claimed = getenv("CLAIMED_UID");
    return (uid_t)(claimed ? atol(claimed) : syscall(SYS_geteuid));
}

static void require(pmix_status_t status, const char *what)
{
    if (status < 0)
        errx(EXIT_FAILURE, "%s: %s", what, PMIx_Error_string(status));
}

static uint32_t get_number(pmix_rank_t rank, const char *key)
{
    pmix_proc_t owner;
    pmix_value_t *value = NULL;
    PMIX_LOAD_PROCID(&owner, self.nspace, rank);
    require(PMIx_Get(&owner, key, NULL, 0, &value), key);
    uint32_t number = value->data.uint32;
    PMIX_VALUE_RELEASE(value);
    return number;
}

static void exchange(void)
{
    pmix_info_t collect = {.key = PMIX_COLLECT_DATA, .value = {PMIX_BOOL, {.flag = true}}};
    pmix_value_t mine = {PMIX_UINT32, {.uint32 = 100 + self.rank}};
    require(PMIx_Put(PMIX_GLOBAL, "number", &mine), "put");
    require(PMIx_Commit(), "commit");
    require(PMIx_Fence(NULL, 0, &collect, 1), "fence");
    uint32_t size = get_number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE);
    printf("rank %u of %u got %u\n", self.rank, size, get_number((self.rank + 1) % size, "number"));
}

static void on_event(size_t handler, pmix_status_t code, const pmix_proc_t *source,
                     pmix_info_t info[], size_t count, pmix_info_t results[], size_t result_count,
                     pmix_event_notification_cbfunc_fn_t done, void *context)
{
    (void)handler, (void)source, (void)results, (void)result_count;
    for (size_t i = 0; i < count; i++)
        if (PMIX_CHECK_KEY(&info[i], PMIX_EVENT_AFFECTED_PROC))
            printf("rank %u heard that %u %s\n", self.rank, info[i].value.data.proc->rank,
                   code == PMIX_ERR_PROC_ABORTED ? "failed" : "finished");
    done(PMIX_SUCCESS, NULL, 0, NULL, NULL, context);
    sem_post(&events);
}

static void take_step(const char *step)
{
    static pmix_status_t endings[] = {PMIX_ERR_PROC_ABORTED, PMIX_EVENT_PROC_TERMINATED};
    if (strcmp(step, "exchange") == 0)
        exchange();
    else if (strcmp(step, "watch") == 0)
        require(PMIx_Register_event_handler(endings, 2, NULL, 0, on_event, NULL, NULL), step);
    else if (strcmp(step, "await") == 0)
        TEMP_FAILURE_RETRY(sem_wait(&events));
    else if (strcmp(step, "abort") == 0)
        require(PMIx_Abort(42, "on purpose", NULL, 0), step);
    else if (strcmp(step, "kill") == 0)
        raise(SIGKILL);
    else if (strcmp(step, "leave") == 0)
        _exit(EXIT_SUCCESS);
    else if (strcmp(step, "hang") == 0)
        pause();
    else
        errx(EXIT_FAILURE, "there is no step %s", step);
}

int main(int argc, char **argv)
{
    setlinebuf(stdout);
    sem_init(&events, 0, 0);
    require(PMIx_Init(&self, NULL, 0), "cannot join");
    for (int i = 1; i < argc; i++)
        take_step(argv[i]);
    require(PMIx_Finalize(NULL, 0), "finalize");
    return EXIT_SUCCESS;
}
