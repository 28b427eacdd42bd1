#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# The job tests' cases and oriel-bench pass over rc_verbs, where Oriel takes the RDMA path by itself.
. "$(dirname "$0")/common.sh"

# One guest runs all the jobs, since it is slow to boot.
[[ -e /sys/class/infiniband/rxe0 ]] || {
    "$hosts/soft-roce" "$0"
    exit
}
seconds=600
export UCX_NET_DEVICES=rxe0:1 ORIEL_STATS=1
took_rdma='^oriel: stats.* rdma=[1-9]'

expect passes "$took_rdma" ./oriel-run -n 2 test/job/cases --flavor dynamic 'paths/*' 'dynamic/*'
