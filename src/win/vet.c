/* SPDX-License-Identifier: BSD-3-Clause */
/* Whether the caller's memory can be part of a window. */
#include "win/window.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* The program's static data and the heap behind them, where no device is ever mapped. */
static bool is_in_data_segment(uintptr_t start, size_t size)
{
    static _Atomic uintptr_t known_end; /* relaxed: any end that the heap has had will do */
    /* Stacks and mappings lie far above, and need not pay for asking where the heap ends. */
    if (start - getauxval(AT_PHDR) > (uintptr_t)1 << 40)
        return false;
    if (start + size <= atomic_load_explicit(&known_end, memory_order_relaxed))
        return true;
    /* UCX's hook for sbrk(0) sets the end too, and could undo another thread's malloc. */
    const uintptr_t end = (uintptr_t)syscall(SYS_brk, 0);
    atomic_store_explicit(&known_end, end, memory_order_relaxed);
    return start + size <= end;
}

/* Device memory is not mapped for the CPU. The kernel can find that out without a crash. */
oriel_status_t memory_vet(const void *base, size_t size)
{
    char ends[2];
    if (!size)
        return ORIEL_OK;
    REQUIRE(base);
    if (size > PTRDIFF_MAX || (uintptr_t)base + size < size)
        return FAIL(ORIEL_ERR_ARG, "%zu bytes at %p do not fit the address space", size, base);
    if (is_in_data_segment((uintptr_t)base, size))
        return ORIEL_OK;
    const struct iovec into = {ends, 2}, from[] = {{(void *)base, 1}, {(char *)base + size - 1, 1}};
    const ssize_t read = process_vm_readv(worker.process, &into, 1, from, 2, 0);
    if (read == 1 || (read < 0 && errno == EFAULT))
        return FAIL(ORIEL_ERR_UNSUPPORTED,
                    "the CPU cannot read the %zu bytes at %p; device memory is not supported", size,
                    base);
    return ORIEL_OK;
}
