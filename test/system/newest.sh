#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# The tests pass on conda-forge's newest UCX and PMIx.
. "$(dirname "$0")/common.sh"

newest=$build_dir/conda/newest
"$source_dir/contrib/conda-prefix" "$newest" ucx libpmix
more_programs=(test/system/launch test/system/client test/system/ring)
# That PMIx comes without headers; its binary interface is that of the system's.
rebuild newest CFLAGS=-O1 PKG_CONFIG_PATH="$newest/lib/pkgconfig" \
    PMIX_CFLAGS="$(pkg-config --cflags pmix)" PMIX_LIBS="-L$newest/lib -lpmix"
expect passes "$newest/lib/libucp" ldd test/job/cases
expect passes "$newest/lib/libpmix" ldd test/job/cases
expect passes "$newest/lib/libpmix" ldd oriel-run

expect passes '' ./oriel-run -n 2 ./oriel-bench info
expect passes put ./oriel-run -n 2 ./oriel-bench bandwidth --time 5ms
test/system/launch
# These settings differ in their use of UCX.
test/job/jobs --verbose --filter "${JOB_TESTS:-@(rdma|message|atomics|hosts*|examples)/*}"
