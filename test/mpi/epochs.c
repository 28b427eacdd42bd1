/* SPDX-License-Identifier: BSD-3-Clause */
/* Progress, locks, flushes and post/start/complete/wait. */
#include "cases.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <ucp/api/ucp.h>
#include <unistd.h>

/* A rank that polls its own word with Fetch_and_op and flush_local sees its peers' updates.
 * Beyond the standard: progress is promised only to blocked calls, but clients rely on this. */
CASE(poll_own_word, 3)
{
    enum { EACH = 10 };
    int *word, one = 1, seen = 0;
    MPI_Win shared, win;
    MPI_Aint address;
    MPI_Comm host;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, me, MPI_INFO_NULL, &host);
    MPI_Win_allocate_shared(sizeof *word, sizeof *word, MPI_INFO_NULL, host, &word, &shared);
    *word = 0;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_attach(win, word, sizeof *word);
    MPI_Get_address(word, &address);
    MPI_Bcast(&address, 1, MPI_AINT, 0, WORLD);
    MPI_Win_lock_all(0, win);
    MPI_Barrier(WORLD);
    if (me == 0) {
        int want = EACH * (np - 1);
        while (seen < want) {
            MPI_Fetch_and_op(NULL, &seen, MPI_INT, 0, address, MPI_NO_OP, win);
            MPI_Win_flush_local(0, win);
        }
        check(seen == want, "polling saw %d of %d updates", seen, want);
    } else {
        nap(50);
        for (int i = 0; i < EACH; i++) {
            MPI_Accumulate(&one, 1, MPI_INT, 0, address, 1, MPI_INT, MPI_SUM, win);
            MPI_Win_flush(0, win);
        }
    }
    MPI_Win_unlock_all(win);
    MPI_Barrier(WORLD);
    MPI_Win_detach(win, word);
    MPI_Win_free(&win);
    MPI_Win_free(&shared);
    MPI_Comm_free(&host);
}

/* A lock_all that meets a peer's exclusive lock lets that peer finish and unlock, then
 * succeeds and sees the peer's last write. */
CASE(lock_all_after_exclusive, 2)
{
    int first = 1, last = 2, got = -1;
    MPI_Win win;
    int *mem = open_window(1, sizeof *mem, NULL, &win);
    if (me == 1) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        MPI_Put(&first, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
        MPI_Win_flush(0, win);
        MPI_Barrier(WORLD);
        dawdle(100);
        MPI_Put(&last, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
        MPI_Win_unlock(0, win);
    } else {
        MPI_Barrier(WORLD);
        MPI_Win_lock_all(0, win);
        MPI_Get(&got, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
        MPI_Win_unlock_all(win);
        check(got == last, "read %d, not %d", got, last);
    }
    close_window(&win, mem);
}

/* lock_all(NOCHECK) takes no lock: peers still get exclusive locks, and exclude each other.
 * Beyond the standard: the assertion is false and the owner polls by load, as coarray events do. */
CASE(nocheck_with_exclusive, 3)
{
    enum { EVENTS, COUNTER, WORDS = 4, EACH = 20 };
    int one = 1, counter, want = EACH * (np - 1);
    MPI_Win win;
    int *mem = open_window(WORDS, sizeof *mem, NULL, &win);
    if (me == 0) {
        volatile int *events = &mem[EVENTS];
        MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
        MPI_Barrier(WORLD);
        while (*events < want) {
            MPI_Win_flush(0, win);
            MPI_Win_sync(win);
        }
        check(*events == want, "saw %d of %d events", *events, want);
        MPI_Win_unlock_all(win);
    } else {
        MPI_Barrier(WORLD);
        nap(50);
        for (int i = 0; i < EACH; i++) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
            MPI_Get(&counter, 1, MPI_INT, 0, COUNTER, 1, MPI_INT, win);
            MPI_Win_flush(0, win);
            counter++;
            MPI_Put(&counter, 1, MPI_INT, 0, COUNTER, 1, MPI_INT, win);
            MPI_Accumulate(&one, 1, MPI_INT, 0, EVENTS, 1, MPI_INT, MPI_SUM, win);
            MPI_Win_unlock(0, win);
        }
    }
    settle(win);
    check(me != 0 || mem[COUNTER] == want, "counter is %d, not %d", mem[COUNTER], want);
    close_window(&win, mem);
}

/* All ranks run on one kernel, also on the test hosts, so they share this clock. */
static double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

/* Stops this whole process for a while. Gives a time at which `word` lacked `value`, or 0. */
static double missing_while_stopped(const int *word, int value, int ms)
{
    int memory = open("/proc/self/mem", O_RDONLY), report[2], seen = 0;
    double when = 0;
    if (memory < 0 || pipe(report))
        abort();
    pid_t self = getpid(), watcher = fork();
    if (watcher == 0) {
        kill(self, SIGSTOP);
        nap(ms);
        when = now();
        bool readable = pread(memory, &seen, sizeof seen, (off_t)word) == sizeof seen;
        when = seen == value ? 0 : when;
        kill(self, SIGCONT);
        _exit(!readable || write(report[1], &when, sizeof when) < 0);
    }
    close(report[1]);
    check(read(report[0], &when, sizeof when) == sizeof when, "the watcher failed");
    waitpid(watcher, NULL, 0);
    close(memory), close(report[0]);
    return when;
}

/* A flush or unlock that has returned means that the data is in the target's memory, not
 * just on its way: with the target stopped, the call waits or the data arrives. */
CASE(flush_means_arrived, 2)
{
    enum { ACCUMULATE = 1, UNLOCK = 2, FORMS = 4, STOP_MS = 100 };
    MPI_Win win;
    int *mem = open_window(4, sizeof *mem, NULL, &win);
    for (int round = 0; round < 2 * FORMS; round++) { /* the first FORMS rounds warm up */
        int value = round + 1;
        double returned = 0, missing = 0;
        if (me == 0) {
            MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
            MPI_Win_flush(1, win);
        }
        MPI_Barrier(WORLD);
        if (me == 0) {
            nap(STOP_MS / 4);
            if (round & ACCUMULATE)
                MPI_Accumulate(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_REPLACE, win);
            else
                MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, win);
            round &UNLOCK ? MPI_Win_unlock(1, win) : MPI_Win_flush(1, win);
            returned = now();
            if (!(round & UNLOCK))
                MPI_Win_unlock(1, win);
        } else if (round >= FORMS) {
            missing = missing_while_stopped(mem, value, STOP_MS);
        }
        MPI_Bcast(&returned, 1, MPI_DOUBLE, 0, WORLD);
        check(missing < returned, "form %d returned before the data arrived", round % FORMS);
    }
    close_window(&win, mem);
}

/* Posts match by rank: rank 2's early post does not open the epoch on rank 1, which posts
 * late, and is still there for the epoch on rank 2 that follows. */
CASE(post_matches_by_rank, 3)
{
    enum { INBOX, OUTBOX, WORDS = 4 };
    MPI_Win win;
    int *mem = open_window(WORDS, sizeof *mem, NULL, &win);
    if (me == 0) {
        MPI_Barrier(WORLD);
        for (int target = 1; target <= 2; target++) {
            int value = 10 + target, got = -1;
            MPI_Group group = group_of(target);
            MPI_Win_start(group, 0, win);
            MPI_Put(&value, 1, MPI_INT, target, INBOX, 1, MPI_INT, win);
            MPI_Get(&got, 1, MPI_INT, target, OUTBOX, 1, MPI_INT, win);
            MPI_Win_complete(win);
            MPI_Group_free(&group);
            check(got == 20 + target, "read %d from rank %d, not %d", got, target, 20 + target);
        }
    } else {
        MPI_Group group = group_of(0);
        if (me == 1) {
            MPI_Barrier(WORLD);
            dawdle(200); /* a premature put would land now */
        }
        mem[INBOX] = -1;
        mem[OUTBOX] = 20 + me;
        MPI_Win_post(group, 0, win);
        if (me == 2)
            MPI_Barrier(WORLD);
        MPI_Win_wait(win);
        MPI_Group_free(&group);
        check(mem[INBOX] == 10 + me, "inbox is %d, not %d", mem[INBOX], 10 + me);
    }
    close_window(&win, mem);
}

/* A group is used twice and freed. The next, of another size, may get the same handle. */
CASE(groups_come_and_go, 3)
{
    MPI_Win win;
    MPI_Group world, origins, targets;
    int *mem = open_window(np, sizeof *mem, NULL, &win), *ranks = zeroed(2 * np, sizeof *ranks);
    MPI_Comm_group(WORLD, &world);
    for (int round = 1; round <= 2 * np; round++) {
        const int size = round % np;
        for (int i = 0; i < size; i++)
            ranks[i] = (me + 1 + i) % np, ranks[np + i] = (me + np - 1 - i) % np;
        MPI_Group_incl(world, size, ranks, &targets);
        MPI_Group_incl(world, size, ranks + np, &origins);
        for (int value = 2 * round; value < 2 * round + 2; value++) {
            MPI_Win_post(origins, 0, win);
            MPI_Win_start(targets, 0, win);
            for (int i = 0; i < size; i++)
                MPI_Put(&value, 1, MPI_INT, ranks[i], me, 1, MPI_INT, win);
            MPI_Win_complete(win);
            MPI_Win_wait(win);
            for (int i = 0; i < size; i++)
                check(mem[ranks[np + i]] == value, "no %d from rank %d", value, ranks[np + i]);
        }
        if (size)
            MPI_Group_free(&origins), MPI_Group_free(&targets);
    }
    MPI_Group_free(&world);
    free(ranks);
    close_window(&win, mem);
}

/* A refused group is refused again, and leaves nothing behind for the next. */
CASE(group_outside_the_window, 2)
{
    MPI_Win win;
    MPI_Group own = group_of(me), other = group_of(right);
    int *mem = open_on(MPI_COMM_SELF, MPI_INFO_NULL, 1, sizeof *mem, NULL, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    for (int round = 1; round <= 2; round++) {
        FAILS(MPI_Win_post(own, 0, win), MPI_SUCCESS);
        FAILS(MPI_Win_start(other, 0, win), MPI_ERR_GROUP);
        FAILS(MPI_Win_start(other, 0, win), MPI_ERR_GROUP);
        FAILS(MPI_Win_start(own, 0, win), MPI_SUCCESS);
        MPI_Put(&round, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
        MPI_Win_complete(win);
        MPI_Win_wait(win);
        check(*mem == round, "the window holds %d, not %d", *mem, round);
    }
    MPI_Group_free(&own), MPI_Group_free(&other);
    close_window(&win, mem);
}

/* With no progress thread, only the host's blocking call can serve the origin. */
CASE(host_serves_oriel, 2)
{
    int one = 1, old = -1, token = 0;
    MPI_Win win;
    int *mem = open_window(1, sizeof *mem, NULL, &win);
    for (int round = 0; round < 2; round++) {
        if (me == 0) {
            nap(20);
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
            MPI_Fetch_and_op(&one, &old, MPI_INT, 1, 0, MPI_SUM, win);
            MPI_Win_unlock(1, win);
            check(old == round, "round %d fetched %d", round, old);
        }
        if (round == 0)
            MPI_Barrier(WORLD);
        else if (me == 0)
            MPI_Send(&token, 1, MPI_INT, 1, 1, WORLD);
        else
            MPI_Recv(&token, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
    }
    close_window(&win, mem);
}

/* Run first, this polls a worker before the host has polled its own. */
CASE(host_serves_oriel_beside_another_worker, 2)
{
    const ucp_params_t params = {.field_mask = UCP_PARAM_FIELD_FEATURES,
                                 .features = UCP_FEATURE_AM};
    ucp_context_h context;
    ucp_worker_h worker = NULL;
    if (ucp_init(&params, NULL, &context) ||
        ucp_worker_create(context, &(ucp_worker_params_t){0}, &worker))
        MPI_Abort(WORLD, 1);
    ucp_worker_progress(worker);
    host_serves_oriel();
    ucp_worker_destroy(worker);
    ucp_cleanup(context);
}

/* A synchronous send ends only if the receiver's MPI runs, and the receiver waits in Oriel. */
CASE(oriel_serves_host, 2)
{
    int token = 5 * me;
    MPI_Win win;
    MPI_Group other = group_of(right);
    int *mem = open_window(1, sizeof *mem, NULL, &win);
    if (me == 0) {
        MPI_Request request;
        MPI_Irecv(&token, 1, MPI_INT, 1, 1, WORLD, &request);
        MPI_Win_post(other, 0, win);
        MPI_Win_wait(win);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        check(token == 5 && *mem == 5, "received %d, and the window holds %d", token, *mem);
    } else {
        MPI_Win_start(other, 0, win);
        nap(20);
        MPI_Ssend(&token, 1, MPI_INT, 0, 1, WORLD);
        MPI_Put(&token, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
        MPI_Win_complete(win);
    }
    MPI_Group_free(&other);
    close_window(&win, mem);
}
