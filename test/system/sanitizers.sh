# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# How the tests run under a sanitizer.
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

options="log_path=$scratch/report allocator_may_return_null=1"
# Only the slow unwinder sees through libc to the library that leaked.
export ASAN_OPTIONS="$options fast_unwind_on_malloc=0 malloc_context_size=6"
export LSAN_OPTIONS="suppressions=$source_dir/test/system/leaks.supp print_suppressions=0"
export UBSAN_OPTIONS="$options print_stacktrace=1"
export TSAN_OPTIONS="$options suppressions=$source_dir/test/system/races.supp"
# UCX's hooks on memory and signals get in the way of the sanitizer's.
export UCX_MEM_EVENTS=no UCX_HANDLE_ERRORS=none
export TEST_TIME_SCALE=5

# sanitized PROGRAM ARGUMENT...: fails on a report from any process, even from one that is meant to fail.
sanitized() {
    local status=0
    # GCC 12's sanitizers cannot cope with as much randomness as newer kernels give addresses.
    setarch --addr-no-randomize "$@" --verbose || status=$?
    ! grep -s -h -A 60 -E 'ERROR|WARNING: Thread|runtime error' "$scratch"/report.* ||
        fail "a sanitizer made the reports above"
    return $status
}
