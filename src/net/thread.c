/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The progress thread. While the application polls and messages flow, it only looks in now and
 * then, since arming the worker would make every sender pay for a wake-up; and steady polls put
 * even that off. Otherwise it sleeps until a message comes.
 */
#include "net/ucx.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    NAP_NS = 700000,      /* the longest that a request waits after the application's last poll */
    POSTPONE_NS = 600000, /* into a nap */
    CHORE_NS = 100000,    /* some work waits for a word in memory, which wakes nobody */
    SLEEP_NS = 50000000,  /* deaths are learned from PMIx, which does not wake this thread either */
    RECENT_NS = 100000,
    SEQUEL_NS =
        1500, /* for a neighbour to follow a reply up; another wake-up takes ten times that */
    QUIET_NAPS = 16,
    POLLS_PER_TURN = 64,
    SLICE_NS = 100000,
};

static pthread_t thread;
static bool started;
static atomic_bool stopping;
static struct pollfd alarms[2] = {{.fd = -1}, {.fd = -1}};
static _Atomic uint64_t nap_began; /* or 0; relaxed: at worst the alarm is set twice */

/*
 * Each change of a core's next deadline can take 10 µs on a virtual machine. Moving one timer makes
 * two changes; setting a second before the first is stopped makes one.
 */
static bool alarm_set(uint64_t now)
{
    static atomic_bool being_set; /* a lock that nobody waits for */
    static bool next;
    if (atomic_exchange_explicit(&being_set, true, memory_order_acquire))
        return false;
    atomic_store_explicit(&nap_began, now, memory_order_relaxed);
    const bool is_set = !timerfd_settime(alarms[next].fd, 0,
                                         &(struct itimerspec){.it_value.tv_nsec = NAP_NS}, NULL) &&
                        !timerfd_settime(alarms[!next].fd, 0, &(struct itimerspec){0}, NULL);
    next ^= is_set;
    atomic_store_explicit(&being_set, false, memory_order_release);
    return is_set;
}

/* Asked about once a nap. Where messages are rare, a wake-up for each costs less than the naps. */
static bool has_traffic(void)
{
    static unsigned quiet_naps;
    const bool quiet = !worker.traffic && !worker.in_flight && list_empty(&worker.chores);
    worker.traffic = false;
    quiet_naps = quiet ? MIN(quiet_naps + 1, QUIET_NAPS) : 0;
    return quiet_naps < QUIET_NAPS;
}

/* Moving the alarm costs far less than a look, which takes the core and the worker. */
void thread_postpone(uint64_t now)
{
    const uint64_t began = atomic_load_explicit(&nap_began, memory_order_relaxed);
    if (began && now > began + POSTPONE_NS &&
        !atomic_load_explicit(&stopping, memory_order_relaxed) && has_traffic())
        (void)alarm_set(now); /* or else it rings early */
}

/* However it ends, another turn follows. */
static void rest(long time_ns, bool armed)
{
    struct pollfd events = {.fd = ucx.events, .events = POLLIN};
    if (time_ns == NAP_NS && alarm_set(clock_ns()))
        (void)ppoll(alarms, LENGTH(alarms), NULL, NULL);
    else
        (void)ppoll(&events, armed, &(struct timespec){.tv_nsec = time_ns}, NULL);
    atomic_store_explicit(&nap_began, 0, memory_order_relaxed);
}

static void note_awake(void)
{
    worker.thread_asleep = false;
    worker_set_lull(0);
}

void worker_signal(void)
{
    ucs_status_t code = ucp_worker_signal(ucx.worker);
    if (code != UCS_OK)
        warn("ucp_worker_signal: %s", ucs_status_string(code));
}

void worker_wake_thread(void)
{
    note_awake();
    worker_signal();
}

/* Linux 6.12 and later let a thread with a short time slice preempt one that computes. */
static void ask_for_short_slices(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attr = {0};
    if (syscall(SYS_sched_getattr, 0, &attr, sizeof attr, 0) == 0 && attr.policy == SCHED_OTHER) {
        attr.runtime = SLICE_NS;
        (void)syscall(SYS_sched_setattr, 0, &attr, 0); /* only a wish */
    }
}

/* After a nap, any poll since the last look is recent. After a sleep it may be long past. */
static bool has_polled_lately(void)
{
    return worker.polled && (!worker.thread_asleep || clock_ns() - worker.polled_at < RECENT_NS);
}

/* Returns how long to sleep, and whether a message should end the sleep. */
static long take_turn(bool *armed)
{
    const bool application_polls = has_polled_lately();
    unsigned polls = 0;
    worker.polled = false;
    note_awake();
    while (worker_poll() || (polls && !application_polls && rings_await(SEQUEL_NS)))
        if (++polls == POLLS_PER_TURN ||
            atomic_load_explicit(&worker.contenders, memory_order_relaxed))
            return application_polls ? NAP_NS : 0;
    if (application_polls && has_traffic())
        return NAP_NS;
    if (!rings_arm())
        return 0;
    ucs_status_t code = ucp_worker_arm(ucx.worker);
    if (code != UCS_OK) /* busy: a message has just come, or a send waits for room */
        return code == UCS_ERR_BUSY && !worker.in_flight ? 0 : CHORE_NS;
    *armed = true;
    worker.thread_asleep = list_empty(&worker.chores);
    return worker.thread_asleep ? SLEEP_NS : CHORE_NS;
}

static void *run(void *unused)
{
    ask_for_short_slices();
    while (!atomic_load_explicit(&stopping, memory_order_relaxed)) {
        long time_ns = NAP_NS;
        bool armed = false;
        if (!atomic_load_explicit(&worker.contenders, memory_order_relaxed) && worker_try()) {
            time_ns = take_turn(&armed);
            worker.thread_listens = armed;
            worker_release();
        }
        if (time_ns)
            rest(time_ns, armed);
    }
    return unused;
}

oriel_status_t thread_start(void)
{
    if (settings.progress == SETTING_OFF)
        return ORIEL_OK;
    pthread_attr_t attr;
    sigset_t signals;
    cpu_set_t cores;
    sigfillset(&signals); /* they are the application's */
    atomic_store_explicit(&stopping, false, memory_order_relaxed);
    int error = 0;
    for (size_t i = 0; i < LENGTH(alarms) && !error; i++) {
        alarms[i] = (struct pollfd){timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), POLLIN, 0};
        error = alarms[i].fd < 0 ? errno : 0;
    }
    if (!error && !(error = pthread_attr_init(&attr))) {
        error = pthread_attr_setsigmask_np(&attr, &signals);
        if (!error && settings.progress != SETTING_AUTO) {
            CPU_ZERO(&cores);
            CPU_SET(settings.progress, &cores);
            error = pthread_attr_setaffinity_np(&attr, sizeof cores, &cores);
        }
        error = error ? error : pthread_create(&thread, &attr, run, NULL);
        pthread_attr_destroy(&attr);
    }
    if (error == EINVAL)
        return FAIL(ORIEL_ERR_SETTING,
                    "ORIEL_PROGRESS names core %d, which this process may not use",
                    (int)settings.progress);
    if (error)
        return FAIL(ORIEL_ERR_NO_MEMORY, "cannot start the progress thread: %s", strerror(error));
    started = true;
    (void)pthread_setname_np(thread, "oriel-progress");
    return ORIEL_OK;
}

void thread_stop(void)
{
    if (started) {
        atomic_store_explicit(&stopping, true, memory_order_relaxed); /* the join orders the rest */
        worker_enter();
        worker_wake_thread();
        worker_release();
        pthread_join(thread, NULL);
    }
    for (size_t i = 0; i < LENGTH(alarms); i++) {
        if (alarms[i].fd >= 0)
            close(alarms[i].fd);
        alarms[i].fd = -1;
    }
    started = worker.thread_listens = false;
    note_awake();
}
