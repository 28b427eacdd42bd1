/* SPDX-License-Identifier: BSD-3-Clause */
/* Starts MPI programs with MPI_RUN, on Open MPI's adapter if FOR_OMPI is defined or else MPICH's.
 */
#ifndef TEST_MPI_LAUNCH_H
#define TEST_MPI_LAUNCH_H

#include "support/job.h"

#include <stdio.h>

#ifdef FOR_OMPI
#define MPI "ompi"
#define ON_ONE_HOST                                                                                \
    "--allow-run-as-root --oversubscribe --bind-to none --mca mpi_yield_when_idle 1 "              \
    "--mca mca_base_component_path \"SYSTEM_DEFAULT:$PWD/.libs\" --mca osc oriel"
#define ON_TWO_HOSTS                                                                               \
    ON_ONE_HOST " --host hosta,hostb --map-by node --mca plm_rsh_agent \"$TWO_HOSTS_AGENT\""
#else
#define MPI "mpich"
#define ON_ONE_HOST "-genv LD_PRELOAD \"$PWD/.libs/liboriel_mpich.so\""
#define ON_TWO_HOSTS                                                                               \
    ON_ONE_HOST " -hosts hosta,hostb -ppn 1 -launcher ssh -launcher-exec \"$TWO_HOSTS_AGENT\""
#endif

#define STATS "^oriel: stats"

/* Takes a job as job_run() does, but starts it with the host MPI's launcher and the adapter. */
static inline job_result_t launch(job_t job, job_result_t (*run)(job_t))
{
    char command[2048];
    const char *options = job.hosts == 2 ? ON_TWO_HOSTS : ON_ONE_HOST;
    (void)snprintf(command, sizeof command,
                   "env LD_LIBRARY_PATH=\"$PWD/.libs\" ORIEL_STATS=1 %s %s -n %d %s", MPI_RUN,
                   job.options ? job.options : options, job.ranks, job.command);
    return run(
        (job_t){.command = command, .hosts = job.hosts, .env = job.env, .seconds = job.seconds});
}

#endif
