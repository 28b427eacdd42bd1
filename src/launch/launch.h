/* SPDX-License-Identifier: BSD-3-Clause */
/* What the parts of oriel-run share. */
#ifndef LAUNCH_H
#define LAUNCH_H

#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/* The launcher's own exit statuses; the last three are those of env(1) and timeout(1). */
enum { EXIT_USAGE = 2, EXIT_LAUNCHER = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

typedef struct options {
    int ranks;
    bool keep_going;
    bool bind;
    char **command;
} options_t;

/* options.c: exits after --help, --version or a mistake. */
options_t options_parse(int argc, char **argv);

/* job.c: runs the job for as long as `parent` lives, and returns its status. */
int job_run(const options_t *options, pid_t parent);

/* server.c: the PMIx server. It exits if it cannot be set up. */
typedef enum client_state { CLIENT_ABSENT, CLIENT_CONNECTED, CLIENT_FINALIZED } client_state_t;

void server_start(int ranks, bool keep_going);
char **server_environment(int rank);
void server_free_environment(char **environment);
client_state_t server_client_state(int rank);
bool server_has_clients(void);
int server_abort_status(void); /* 0 until a rank calls PMIx_Abort. */
void server_announce_end(int rank, bool failed);

/* binding.c: a CPU set for each rank, to be freed, or NULL if the ranks do not fit. */
typedef struct binding {
    cpu_set_t sets[16]; /* One alone ends at 1,024 CPUs. */
} binding_t;

binding_t *binding_plan(int ranks);

/* process.c */
void process_block_signals(void);
int process_next_signal(int milliseconds, bool *from_terminal); /* 0 if none came. */
pid_t process_spawn(char **command, char **environment, const binding_t *binding, bool has_input);
int process_exit_status(int wait_status);
void process_adopt_orphans(void);
void process_kill_descendants(void);

#endif
