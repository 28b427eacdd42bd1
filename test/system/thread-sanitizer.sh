#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# The job tests pass under TSan. Criterion cannot run under it, so only the jobs do.
. "$(dirname "$0")/sanitizers.sh"

rebuild thread CC="gcc -fsanitize=thread" CFLAGS="-O1 -g" \
    CRITERION_CFLAGS="$(pkg-config --cflags criterion) -fno-sanitize=thread"
# Each path once, and the examples. The arithmetic of accumulates and layouts takes long here.
sanitized test/job/jobs --filter \
    "${JOB_TESTS:-@(direct|rdma|message|hosts_rdma|examples)/!(accumulate|layouts)}"
