/* SPDX-License-Identifier: BSD-3-Clause */
#include "fault.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

double now(void)
{
    struct timespec time;
    CHECK_EQ(clock_gettime(CLOCK_MONOTONIC, &time), 0);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

double promised_seconds(void)
{
    const char *scale = getenv("TEST_TIME_SCALE");
    return 5 * (scale ? atof(scale) : 1);
}

size_t resident_bytes(void)
{
    size_t pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fscanf(file, "%*u %zu", &pages) == 1 && fclose(file) == 0);
    return pages * (size_t)getpagesize();
}

void survive(void)
{
    const oriel_status_t status = oriel_finalize();
    CHECK(status == ORIEL_OK || status == ORIEL_ERR_PEER_FAILED);
    printf("rank %d survived\n", rank);
    exit(0);
}

void window_abandon(window_t *w)
{
    REFUSED(oriel_win_free(&w->win), ORIEL_ERR_PEER_FAILED, "rank [0-9]");
    CHECK(w->win == NULL);
    if (flavor == ORIEL_FLAVOR_CREATE || flavor == ORIEL_FLAVOR_DYNAMIC)
        free(w->bytes);
    free(w->starts);
}

void require_test_host(void)
{
    if (!getenv("TWO_HOSTS_DIR"))
        FAIL("run this case in contrib/hosts/two-hosts");
}
