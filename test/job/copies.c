/* SPDX-License-Identifier: BSD-3-Clause */
#include "copies.h"

#include "support/board.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

atomic_int refusal, copy_delay_ms;
atomic_bool unpinnable, tears_reads;
atomic_long tiny_copies, small_copies, medium_copies, large_copies, large_bytes;

static ssize_t copy_across(long call, pid_t pid, const struct iovec *here, unsigned long heres,
                           const struct iovec *there, unsigned long theres, unsigned long flags)
{
    if (refusal || getenv("TEST_REFUSE_COPIES")) {
        errno = refusal ? refusal : EPERM;
        return -1;
    }
    if (unpinnable && call == SYS_process_vm_readv && here->iov_len > MEDIUM) {
        errno = EFAULT;
        return -1;
    }
    if (copy_delay_ms)
        pause_ms(copy_delay_ms);
    tiny_copies += here->iov_len <= TINY;
    small_copies += here->iov_len == SMALL;
    medium_copies += here->iov_len == MEDIUM;
    large_copies += here->iov_len > MEDIUM;
    large_bytes += here->iov_len > MEDIUM ? (long)here->iov_len : 0;
    const ssize_t copied = syscall(call, pid, here, heres, there, theres, flags);
    if (tears_reads && call == SYS_process_vm_readv)
        ++*(unsigned char *)here->iov_base;
    return copied;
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

bool system_allows_copies(void)
{
    struct process {
        pid_t id;
        struct iovec itself;
    } mine = {getpid(), {&mine, sizeof mine}}, *all = allocate(ranks * sizeof mine);
    OK(oriel_team_allgather(&mine, all, sizeof mine, world));
    const struct iovec into = {&all[rank], sizeof mine};
    const bool allows = process_vm_readv(all[right].id, &into, 1, &all[right].itself, 1, 0) > 0;
    barrier();
    free(all);
    return allows;
}

void start(const window_t *w, bool put, void *data)
{
    const ptrdiff_t at = byte_at(w, right, 0);
    OK(put ? oriel_put(data, w->size, ORIEL_BYTE, right, at, w->size, ORIEL_BYTE, w->win)
           : oriel_get(data, w->size, ORIEL_BYTE, right, at, w->size, ORIEL_BYTE, w->win));
}

oriel_status_t move(const window_t *w, bool put, void *data)
{
    start(w, put, data);
    return oriel_win_flush(right, w->win);
}

void check_there_and_back(const window_t *w, void *data, uint64_t seed)
{
    for (int i = 0; rank == 0 && i < 3; i++) {
        void *sent = new_pattern(w->size, seed + i);
        OK(move(w, true, sent));
        OK(move(w, false, data));
        CHECK_BYTES(data, sent, w->size);
        free(sent);
    }
    barrier();
}

window_t open_with_rings(size_t bytes)
{
    flavor = ORIEL_FLAVOR_CREATE;
    window_t w = window_open_locked(bytes, NULL);
    for (int i = 0; rank == 0 && i < 200 * (ranks - 1); i++)
        (void)read_word(&w, 1 + i % (ranks - 1), 0);
    board_reset();
    return w;
}

window_t open_in_reach(oriel_flavor_t wanted, void *data)
{
    flavor = wanted;
    window_t w = window_open_locked(MEDIUM, NULL);
    medium_copies = 0;
    for (int i = 0; i < 30 && !sum_over_ranks(medium_copies); i++)
        check_there_and_back(&w, data, 3 * i);
    medium_copies = 0;
    check_there_and_back(&w, data, 100);
    if (system_allows_copies() && rank == 0)
        CHECK_EQ(medium_copies, 6);
    return w;
}
