#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# The job tests' cases and oriel-bench pass over rc_verbs, where Oriel takes the RDMA path by itself.
. "$(dirname "$0")/common.sh"

# One guest runs all the jobs, since it is slow to boot.
if [[ ${1:-} != in-guest ]]; then
    "$hosts/soft-roce" "$0" in-guest
    exit
fi
seconds=400
export UCX_NET_DEVICES=rxe0:1 ORIEL_STATS=1

# job PATTERN COMMAND...: two ranks, which their host names set apart, so that they share no memory.
job() {
    # shellcheck disable=SC2016 # Each rank expands it.
    expect passes "$1" ./oriel-run -n 2 unshare --uts sh -c 'hostname host$PMIX_RANK && exec "$@"' - "${@:2}"
    ! grep -E 'UCX +(WARN|ERROR)' "$scratch/output" || fail "UCX complained"
}
took_rdma='^oriel: stats.* rdma=[1-9]'

# The other groups need gigabytes, settings of their own, or one host.
mapfile -t cases < <(test/job/cases --list |
    grep -Ev '^(large|growth|traffic|links|habits|contiguous_only|computing|departures|outbox|race|references|steps|views|spins|sharing)/' |
    grep -v '^sweeps/puts_to_a_distant')
job "$took_rdma" test/job/cases "${cases[@]}"
job "$took_rdma" test/job/cases --flavor dynamic 'transfer/*'
ORIEL_ATOMICS=ucp job "$took_rdma" test/job/cases --flavor create 'accumulate/*' 'counters/*'

job 'host1 +rdma +rdma +rdma +rc_verbs/rxe0:1 +emulated' ./oriel-bench info
job '^get .* rdma +rc_verbs' ./oriel-bench latency --op put,get --sizes 8,64K --time 5ms
job '^put .* rdma +rc_verbs' ./oriel-bench bandwidth --flavor dynamic --sizes 8,64K --time 5ms
