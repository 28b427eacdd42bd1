/* SPDX-License-Identifier: BSD-3-Clause */
/* Large copies between the ranks of a host, when the system refuses them. */
#include "support/window.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { BYTES = 1 << 20 };

/* What the two calls below, which the library finds before glibc's, fail with; or 0. */
static atomic_int refusal;
static atomic_long large_copies;

static ssize_t copy_across(long call, pid_t pid, const struct iovec *here, unsigned long heres,
                           const struct iovec *there, unsigned long theres, unsigned long flags)
{
    if (refusal || getenv("TEST_REFUSE_COPIES")) {
        errno = refusal ? refusal : EPERM;
        return -1;
    }
    large_copies += here->iov_len >= BYTES / 4;
    return syscall(call, pid, here, heres, there, theres, flags);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
ssize_t process_vm_readv(pid_t pid, const struct iovec *here, unsigned long heres,
                         const struct iovec *there, unsigned long theres, unsigned long flags)
{
    return copy_across(SYS_process_vm_readv, pid, here, heres, there, theres, flags);
}

ssize_t process_vm_writev(pid_t pid, const struct iovec *here, unsigned long heres,
                          const struct iovec *there, unsigned long theres, unsigned long flags)
{
    return copy_across(SYS_process_vm_writev, pid, here, heres, there, theres, flags);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static oriel_status_t move(const window_t *w, bool put, void *data)
{
    const ptrdiff_t at = byte_at(w, 1, 0);
    OK(put ? oriel_put(data, BYTES, ORIEL_BYTE, 1, at, BYTES, ORIEL_BYTE, w->win)
           : oriel_get(data, BYTES, ORIEL_BYTE, 1, at, BYTES, ORIEL_BYTE, w->win));
    return oriel_win_flush(1, w->win);
}

/* The first of each opens the ring. */
static void check_there_and_back(const window_t *w, void *data, uint64_t seed)
{
    for (int i = 0; rank == 0 && i < 3; i++) {
        void *sent = new_pattern(BYTES, seed + i);
        OK(move(w, true, sent));
        OK(move(w, false, data));
        CHECK_BYTES(data, sent, BYTES);
        free(sent);
    }
    barrier();
}

CASE(references, data_arrives_or_the_flush_says_that_it_has_not, .min_ranks = 2)
{
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = window_open_locked(BYTES, NULL);
    void *data = allocate(BYTES);
    check_there_and_back(&w, data, 10);
    const bool by_reference = sum_over_ranks(large_copies);
    refusal = EFAULT;
    barrier();
    for (int put = 0; rank == 0 && put < 2; put++) {
        if (by_reference)
            REFUSED(move(&w, put, data), ORIEL_ERR_TRANSPORT, "could not be read");
        else
            OK(move(&w, put, data));
    }
    barrier();
    refusal = 0;
    barrier();
    check_there_and_back(&w, data, 20);
    window_close_locked(&w);
    free(data);
}
