/* SPDX-License-Identifier: BSD-3-Clause */
#include "clock.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

static _Thread_local struct timespec last;
static _Thread_local bool is_stopped;
static _Thread_local long step_ns;
static atomic_int seconds_ahead;
static atomic_long alarms;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    static _Thread_local int (*real)(clockid_t, struct timespec *);
    if (!real)
        real = dlsym(RTLD_NEXT, "clock_gettime");
    if (clock != CLOCK_MONOTONIC)
        return real(clock, time);
    const int error = is_stopped ? 0 : real(clock, &last);
    last.tv_nsec += step_ns;
    last.tv_sec += last.tv_nsec / 1000000000, last.tv_nsec %= 1000000000;
    *time = (struct timespec){last.tv_sec + seconds_ahead, last.tv_nsec};
    return error;
}

int timerfd_settime(int timer, int flags, const struct itimerspec *next, struct itimerspec *old)
{
    alarms++;
    return (int)syscall(SYS_timerfd_settime, timer, flags, next, old);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

long clock_alarms(void)
{
    return alarms;
}

void clock_stop(void)
{
    (void)clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0});
    is_stopped = true;
}

void clock_step(long ns)
{
    step_ns = 0;
    clock_stop();
    step_ns = ns;
}

void clock_resume(void)
{
    is_stopped = false;
    step_ns = 0;
}

void clock_run_ahead(void)
{
    seconds_ahead = 1;
}
