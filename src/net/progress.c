/* SPDX-License-Identifier: BSD-3-Clause */
/* Progress by the application's threads: polling, and waiting without hogging a shared core. */
#include "net/ucx.h"

#include <sched.h>
#include <sys/resource.h>

enum {
    SPINS_PER_HOST = 128,
    CROWDED_SPINS_PER_HOST = 32,
    SPINS_PER_CLOCK = 32,
    SPIN_NS = 3000,
    SPINS_PER_POLL = 32,
    POLLS_PER_CLOCK = 16,
    POLLS_PER_CATCH_UP = 64,
    POLLS_PER_YIELD = 8, /* among nudges */
    WAITS_PER_YIELD = 8, /* among those that doze at once */
    YIELDS_PER_COUNT = 4,
    /* Linux ignores many yields in a row where ranks are in different sessions. */
    CROWDED_COUNTS = 8,
    LULL_POLLS = 1024,
    CALLS_PER_LULL_POLL = 16,
};

THREAD_LOCAL int nudges_left;
THREAD_LOCAL bool waits_may_doze;
/* Nonzero while the core is shared with another thread, so that every turn of a wait yields. */
static THREAD_LOCAL unsigned crowded;
static THREAD_LOCAL unsigned idle_turns;
static THREAD_LOCAL bool in_host;

/* Counts switches, not time: an idle yield on one machine is as slow as a switch on another. */
static void yield(void)
{
    static THREAD_LOCAL unsigned yields;
    static THREAD_LOCAL long switches;
    struct rusage usage;
    sched_yield();
    if (++yields % YIELDS_PER_COUNT || getrusage(RUSAGE_THREAD, &usage))
        return;
    const long more = usage.ru_nivcsw - switches;
    if (more >= YIELDS_PER_COUNT / 2)
        crowded = crowded ? 2 * CROWDED_COUNTS : CROWDED_COUNTS;
    else if (crowded && !more)
        crowded--;
    /* It takes two counts: the first may span a long time, and the progress thread's visits. */
    waits_may_doze = crowded > CROWDED_COUNTS;
    switches = usage.ru_nivcsw;
}

static void serve_host(void)
{
    if (worker.host_progress && !in_host) {
        in_host = true;
        worker.host_progress(worker.host_context);
        in_host = false;
    }
}

enum { RELAX_HOST = 1, RELAX_YIELD = 2 };

/*
 * Counts an idle turn, and says whom to let run. `spins` starts again with every message, but the
 * host is served however many of those come. Yields go by time, since a poll may be a system call.
 */
static unsigned relaxation(unsigned *spins)
{
    static THREAD_LOCAL uint64_t since;
    const unsigned host =
        ++idle_turns % (crowded ? CROWDED_SPINS_PER_HOST : SPINS_PER_HOST) ? 0 : RELAX_HOST;
    if (++*spins % SPINS_PER_CLOCK || crowded)
        return host | (crowded ? RELAX_YIELD : 0);
    const uint64_t now = clock_ns();
    if (*spins > SPINS_PER_CLOCK && now - since < SPIN_NS)
        return host;
    since = now;
    return host | (*spins > SPINS_PER_CLOCK ? RELAX_YIELD : 0);
}

static void relax(unsigned how)
{
    if (how & RELAX_HOST)
        serve_host();
    if (how & RELAX_YIELD)
        yield();
}

static void run_chores(void)
{
    /* Marks the end of this round, since a chore may schedule others, or itself. */
    struct list end;
    list_append(&worker.chores, &end);
    for (struct list *node; (node = list_take(&worker.chores)) != &end;) {
        struct chore *chore = OWNER(node, struct chore, link);
        if (chore->run(chore))
            chore_schedule(chore);
    }
}

unsigned worker_poll(void)
{
    static unsigned turns;
    /* One message at a time: a look at the next slot would stall on a line that is not there. */
    unsigned events = rings_poll(1);
    if (!events || ++turns % 8 == 0)
        events += ucp_worker_progress(ucx.worker);
    if (UNLIKELY(boot_failures()))
        port_announce_failures();
    if (!list_empty(&worker.chores))
        run_chores();
    events += port_deliver_postponed();
    worker.traffic |= events != 0;
    return events;
}

void worker_note_poll(void)
{
    const uint64_t now = clock_ns();
    thread_postpone(now);
    rings_note_poll(now);
    worker.polled_at = now;
}

static unsigned poll_for_application(void)
{
    static unsigned idle_polls, busy_polls; /* in a row */
    worker.polled = true;
    const unsigned events = worker_poll();
    /* The first idle poll is the best time to lose: the other side has just been given work. */
    idle_polls = events ? 0 : idle_polls + 1;
    busy_polls = events ? busy_polls + 1 : 0;
    if (events ? busy_polls % POLLS_PER_CLOCK == 0 : idle_polls % POLLS_PER_CLOCK == 1)
        worker_note_poll();
    return events;
}

void worker_contend(void)
{
    /* Sequentially consistent for an owner that dozes. To others the count is only a hint. */
    atomic_fetch_add(&worker.contenders, 1);
    doze_interrupt();
    for (unsigned spins = 1;
         atomic_load_explicit(&worker.owned, memory_order_relaxed) || !worker_try(); spins++)
        spin_turn(spins);
    atomic_fetch_sub_explicit(&worker.contenders, 1, memory_order_relaxed);
}

void worker_wait(unsigned *spins)
{
    const bool contended = atomic_load_explicit(&worker.contenders, memory_order_relaxed);
    worker.traffic = true;
    /* Within a host, an answer takes less time than a wake-up. */
    const bool is_overdue =
        UNLIKELY(waits_may_doze) && *spins && worker.sent_by_tcp && doze_for_message();
    const bool idle = !poll_for_application();
    if (!idle)
        *spins = 0;
    const unsigned relaxes = (idle ? relaxation(spins) : 0) | (is_overdue ? RELAX_HOST : 0);
    if (!contended && !relaxes)
        return;
    worker_release();
    if (contended)
        sched_yield();
    relax(relaxes);
    worker_enter();
}

void worker_catch_up(void)
{
    for (unsigned idle = 0, polls = 0; !idle && polls < POLLS_PER_CATCH_UP; polls++)
        worker_wait(&idle);
    worker_note_poll();
}

/* Polls slow the host's own messages, and in a lull the progress thread would wake for Oriel's. */
static bool may_skip_poll(void)
{
    static THREAD_LOCAL unsigned calls;
    return worker_lull() == LULL_POLLS && ++calls % CALLS_PER_LULL_POLL;
}

int oriel_progress(void)
{
    /* Relaxed looks first, so that a host's idle loop does not fight over the word. */
    if (may_skip_poll() || !atomic_load_explicit(&worker.running, memory_order_relaxed) ||
        atomic_load_explicit(&worker.owned, memory_order_relaxed) || !worker_try())
        return 0;
    unsigned events = 0;
    if (atomic_load_explicit(&worker.running, memory_order_acquire)) {
        events = poll_for_application();
        if (UNLIKELY(worker.thread_asleep) && events)
            worker_wake_thread();
        else if (worker.thread_asleep)
            worker_set_lull(MIN(worker_lull() + 1, LULL_POLLS));
    }
    worker_release();
    return events != 0;
}

void worker_wait_outside(unsigned *spins, bool by_message)
{
    if (by_message || crowded || *spins % SPINS_PER_POLL == SPINS_PER_POLL - 1) {
        if (oriel_progress()) {
            *spins = 0;
            return;
        }
    } else {
        cpu_pause();
    }
    relax(relaxation(spins));
}

/* In a lull, a message wakes the progress thread. Only yields show when a crowd has gone. */
void worker_doze(struct bell *bell, unsigned goal, unsigned spins)
{
    static THREAD_LOCAL unsigned waits;
    if (waits_may_doze && worker_lull() && (spins || ++waits % WAITS_PER_YIELD) &&
        doze_for_bell(bell, goal))
        serve_host();
}

oriel_status_t worker_nudge_now(void)
{
    static THREAD_LOCAL unsigned polls;
    nudges_left = NUDGES_PER_POLL;
    oriel_progress();
    serve_host();
    if (++polls % POLLS_PER_YIELD == 0)
        yield();
    return ORIEL_OK;
}
