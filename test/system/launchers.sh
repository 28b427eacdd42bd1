#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# The same installed binaries run under every launcher that has PMIx, and refuse the others.
. "$(dirname "$0")/common.sh"

# A staged installation's binaries look for the library where it will be, not where it is.
make --silent install DESTDIR="$scratch" >/dev/null
prefix=$scratch$(sed -n 's/^prefix = //p' Makefile)
export LD_LIBRARY_PATH=$prefix/lib
cc -o "$scratch/ring" "$source_dir/test/system/ring.c" -I "$prefix/include" -L "$prefix/lib" -loriel

# runs REMOTE LAUNCHER...: REMOTE of four ranks are on another host than rank 0.
runs() {
    expect passes "^ring of 4, $1 remote" "${@:2}" -n 4 "$scratch/ring"
    expect fails '^leaving' "${@:2}" -n 4 "$scratch/ring" 'echo leaving; exit 3'
    expect passes put "${@:2}" -n 2 "$prefix/bin/oriel-bench" latency --sizes 8
}

refuses() {
    expect fails 'srun --mpi=pmix' "$@" -n 2 "$scratch/ring"
    ! grep 'ring of' "$scratch/output" || fail "ranks ran alone"
    expect fails 'srun --mpi=pmix' "$@" -n 2 "$prefix/bin/oriel-bench" latency
}

mpirun=(mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none)
runs 0 "$prefix/bin/oriel-run"
runs 0 "${mpirun[@]}"
refuses mpiexec.mpich

# shellcheck disable=SC2016 # The agent is known only on the test hosts.
runs 2 env UCX_NET_DEVICES=fabric0 "$hosts/two-hosts" \
    sh -c 'OMPI_MCA_plm_rsh_agent=$TWO_HOSTS_AGENT exec "$@"' - \
    "${mpirun[@]}" --host hosta,hostb --map-by node

runs 0 "$hosts/with-slurm" srun --mpi=pmix --kill-on-bad-exit
refuses "$hosts/with-slurm" srun
refuses "$hosts/with-slurm" srun --mpi=pmi2

"$source_dir/contrib/conda-prefix" conda/openmpi openmpi
runs 0 conda/openmpi/bin/prterun --allow-run-as-root --map-by :oversubscribe --bind-to none
