/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * starved allocations|descriptors init|windows: rank 1 runs out at each point of the call in turn.
 * Every rank must get the same answer, a retry must work, and in the end nothing may be left.
 *
 * The linker's --wrap sends the library's calls here. UCX and PMIx keep their own allocators.
 */
#include "support/check.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucp/api/ucp.h>
#include <unistd.h>

enum { VICTIM = 1, RANKS_MOST = 8, BLOCKS_MOST = 4096, DESCRIPTORS_FOR_PMIX = 16 };

static atomic_long countdown; /* The allocation that brings it to 0 fails. */
static atomic_long live;

static bool runs_out(void)
{
    if (--countdown)
        return false;
    errno = ENOMEM;
    return true;
}

/* PMIx's macros free what its library allocated, so counting calls is not enough. */
static void *replace_block(void *old, void *new)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static void *blocks[BLOCKS_MOST];
    size_t i = 0;
    pthread_mutex_lock(&mutex);
    while (i < BLOCKS_MOST && blocks[i] != old)
        i++;
    CHECK(old || i < BLOCKS_MOST);
    if (i < BLOCKS_MOST) {
        blocks[i] = new;
        live += (new != NULL) - (old != NULL);
    }
    pthread_mutex_unlock(&mutex);
    return new;
}

#define COUNTED(memory) replace_block(NULL, memory)
#define MOVED(memory) (replace_block(old, NULL), COUNTED(memory))
#define WRAP(type, name, failure, then, parameters, ...)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return runs_out() ? failure : then(__real_##name(__VA_ARGS__));                            \
    }
WRAP(void *, malloc, NULL, COUNTED, (size_t size), size)
WRAP(void *, calloc, NULL, COUNTED, (size_t count, size_t size), count, size)
WRAP(void *, aligned_alloc, NULL, COUNTED, (size_t unit, size_t size), unit, size)
WRAP(void *, realloc, NULL, MOVED, (void *old, size_t size), old, size)
WRAP(FILE *, open_memstream, NULL, , (char **text, size_t *size), text, size)
WRAP(void *, tsearch, NULL, , (const void *key, void **root, __compar_fn_t by), key, root, by)
WRAP(void *, mmap, MAP_FAILED, , (void *at, size_t size, int access, int flags, int fd, off_t from),
     at, size, access, flags, fd, from)
WRAP(int, posix_fallocate, ENOSPC, , (int fd, off_t from, off_t size), fd, from, size)
WRAP(int, pthread_create, EAGAIN, ,
     (pthread_t * thread, const pthread_attr_t *attr, void *(*run)(void *), void *data), thread,
     attr, run, data)
WRAP(ucs_status_t, ucp_mem_map, UCS_ERR_NO_MEMORY, ,
     (ucp_context_h context, const ucp_mem_map_params_t *params, ucp_mem_h *memory), context,
     params, memory)

void __real_free(void *memory);
void __wrap_free(void *memory)
{
    replace_block(memory, NULL);
    __real_free(memory);
}

static bool of_descriptors;
static int rank, ranks;

static int descriptors_open(void)
{
    int count = 0;
    for (int fd = 0; fd < 1024; fd++)
        count += fcntl(fd, F_GETFD) != -1;
    return count;
}

static void limit_descriptors(rlim_t most)
{
    struct rlimit limit;
    CHECK_EQ(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = most;
    CHECK_EQ(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

/* The `point`th allocation from now, or descriptor, is not to be had. */
static void starve(int point)
{
    check_note("point %d", point);
    if (rank != VICTIM)
        return;
    int end = 0;
    for (int unused = 0; of_descriptors && (unused += fcntl(end, F_GETFD) == -1) < point;)
        end++;
    if (of_descriptors)
        limit_descriptors((rlim_t)end);
    else
        countdown = point;
}

typedef struct {
    int status;
    int more; /* A later point may fail too. */
} outcome_t;

static outcome_t relent(oriel_status_t status)
{
    const bool reached = rank == VICTIM && atomic_exchange(&countdown, 0) <= 0;
    limit_descriptors(1024);
    if (status != ORIEL_OK) {
        const bool by_ucx = status == ORIEL_ERR_TRANSPORT;
        REFUSED(status, by_ucx ? status : ORIEL_ERR_NO_MEMORY, "^rank 1: .*[a-z]");
    }
    if (status != ORIEL_OK && rank == 0)
        printf("%s\n", oriel_last_error());
    return (outcome_t){(int)status, of_descriptors ? status != ORIEL_OK : reached};
}

static bool all_agree_to_go_on(outcome_t mine)
{
    outcome_t all[RANKS_MOST];
    OK(oriel_team_allgather(&mine, all, sizeof mine, oriel_team_world()));
    for (int other = 0; other < ranks; other++)
        CHECK_EQ(all[other].status, mine.status);
    return all[VICTIM].more;
}

static oriel_status_t make(oriel_flavor_t flavor, size_t size, const oriel_info_t *info,
                           oriel_win_t *win)
{
    static char memory[64];
    void *base = NULL;
    switch (flavor) {
    case ORIEL_FLAVOR_CREATE:
        return oriel_win_create(memory, sizeof memory - (size_t)rank, 1, info, oriel_team_world(),
                                win);
    case ORIEL_FLAVOR_ALLOCATE:
        return oriel_win_allocate(size + (size_t)rank, 1, info, oriel_team_world(), &base, win);
    case ORIEL_FLAVOR_SHARED:
        return oriel_win_allocate_shared(size, 1, info, oriel_team_world(), &base, win);
    default:
        return oriel_win_create_dynamic(info, oriel_team_world(), win);
    }
}

static void use_and_free(oriel_win_t win, oriel_flavor_t flavor)
{
    const int right = (rank + 1) % ranks;
    const size_t count = flavor != ORIEL_FLAVOR_DYNAMIC;
    int64_t sent = 1000 + rank, back = count ? 0 : sent;
    OK(oriel_win_fence(0, win));
    OK(oriel_put(&sent, count, ORIEL_INT64, right, 0, count, ORIEL_INT64, win));
    OK(oriel_win_fence(0, win));
    OK(oriel_get(&back, count, ORIEL_INT64, right, 0, count, ORIEL_INT64, win));
    OK(oriel_win_fence(0, win));
    CHECK_EQ(back, sent);
    OK(oriel_win_free(&win));
}

static void starve_window(oriel_flavor_t flavor, size_t size, const char *key, const char *value)
{
    static int agreements; /* A new value each time makes the ranks agree anew. */
    for (int point = 1, more = true; more; point++) {
        char counters[16];
        (void)snprintf(counters, sizeof counters, "%d", agreements++);
        const oriel_info_t info[] = {{"oriel_counters", counters}, {key, value}, {NULL, NULL}};
        oriel_win_t win = NULL;
        starve(point);
        const outcome_t outcome = relent(make(flavor, size, info, &win));
        more = all_agree_to_go_on(outcome);
        CHECK((win == NULL) == (outcome.status != ORIEL_OK));
        if (!win)
            OK(make(flavor, 8, info, &win));
        use_and_free(win, flavor);
    }
}

static void starve_windows(void)
{
    OK(oriel_init(NULL));
    /* A rank that has no descriptor for its first link to the others cannot tell them so. */
    oriel_win_t first = NULL;
    if (of_descriptors) {
        OK(make(ORIEL_FLAVOR_DYNAMIC, 0, (oriel_info_t[]){{"oriel_atomics", "ucp"}, {0}}, &first));
        use_and_free(first, ORIEL_FLAVOR_DYNAMIC);
    }
    for (oriel_flavor_t flavor = ORIEL_FLAVOR_CREATE; flavor <= ORIEL_FLAVOR_SHARED; flavor++) {
        starve_window(flavor, 2 << 20, "oriel_atomics", "ucp");
        starve_window(flavor, 100, "oriel_memory_model", "separate");
        starve_window(flavor, 2 << 20, "no_locks", "true");
    }
    OK(oriel_finalize());
}

static void starve_init(void)
{
    int point = 1;
    /* Without PMIx a rank cannot tell the others, which go on waiting for its retry. */
    for (; of_descriptors && point <= DESCRIPTORS_FOR_PMIX; point++) {
        starve(point);
        if (rank == VICTIM)
            REFUSED(oriel_init(NULL), ORIEL_ERR_NO_MEMORY, "descriptors.*ulimit -n");
    }
    for (bool more = true; more; point++) {
        oriel_win_t win = NULL;
        starve(point);
        const outcome_t outcome = relent(oriel_init(NULL));
        if (outcome.status != ORIEL_OK)
            OK(oriel_init(NULL));
        more = all_agree_to_go_on(outcome);
        OK(make(ORIEL_FLAVOR_ALLOCATE, 8, NULL, &win));
        use_and_free(win, ORIEL_FLAVOR_ALLOCATE);
        OK(oriel_finalize());
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    of_descriptors = strcmp(argv[1], "descriptors") == 0;
    (void)snprintf(check_case, sizeof check_case, "%s %s", argv[1], argv[2]);
    /* A first life, since the libraries below keep some things for good; and an error message. */
    OK(oriel_init(NULL));
    rank = oriel_team_rank(oriel_team_world());
    ranks = oriel_team_size(oriel_team_world());
    CHECK(ranks > VICTIM && ranks <= RANKS_MOST);
    OK(oriel_finalize());
    REFUSED(oriel_finalize(), ORIEL_ERR_STATE, ".");
    const long live_before = live;
    const int descriptors_before = descriptors_open();

    strcmp(argv[2], "init") == 0 ? starve_init() : starve_windows();
    CHECK_EQ(live, live_before);
    CHECK_EQ(descriptors_open(), descriptors_before);
    return 0;
}
