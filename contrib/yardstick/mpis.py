# SPDX-License-Identifier: BSD-3-Clause
"""The MPI configurations that the yardstick compares, and how to start a job on each."""

import argparse
import os
import re
import shlex
import signal
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

TWO_HOSTS = [str(Path(__file__).resolve().parents[1] / "hosts" / "two-hosts")]
ONE_HOST = shlex.split(
    "unshare --net --ipc --pid --fork --kill-child --mount-proc env TMPDIR=/dev/shm sh -c "
    "'mount -t sysfs none /sys; mount -t tmpfs none /dev/shm; ip link set lo up; \"$@\"' sh"
)
OVER_UCX = "--mca pml ucx --mca opal_common_ucx_tls any --mca opal_common_ucx_devices any"
AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


@dataclass
class Outcome:
    status: int | None  # None: killed at the time limit
    out: str
    err: str


@dataclass(frozen=True)
class Library:
    """An installed MPI. The compiler and the launcher are shell text."""

    compiler: str
    launcher: str
    is_open_mpi: bool

    def build(self, inputs: list[str], binary: Path) -> None:
        subprocess.run(
            [*shlex.split(self.compiler), "-O2", "-pthread", *inputs, "-o", str(binary)],
            check=True,
            env={**os.environ, "OMPI_CC": "gcc", "MPICH_CC": "gcc"},
        )

    def placement(self, ranks: int, hosts: int) -> str:
        """Ranks alternate between the hosts; on one host, two ranks get a core each."""
        agent = '"$TWO_HOSTS_AGENT"'
        core = "core" if hosts == 1 and ranks <= 2 else "none"
        if not self.is_open_mpi:
            across = f"-hosts hosta,hostb -ppn 1 -launcher ssh -launcher-exec {agent}"
            return f"-bind-to {core} {across if hosts == 2 else ''}"
        across = f"--host hosta,hostb --map-by node --mca plm_rsh_agent {agent}"
        crowded = "--oversubscribe --mca mpi_yield_when_idle 1"
        return f"--bind-to {core} {across if hosts == 2 else ''} {crowded if ranks > 2 else ''}"


@dataclass
class Entry:
    """A library with the options that choose its one-sided code."""

    name: str
    library: Library
    options: str = ""
    env: dict[str, str] = field(default_factory=dict)

    def run(self, program: list[str], ranks: int, hosts: int, seconds: float) -> Outcome:
        """Runs one job in namespaces of its own: nothing outlives it or leaves the machine."""
        env = {**os.environ, **self.env, **AS_ROOT}
        if hosts == 2:
            env["UCX_TLS"] = "tcp,self"
        sandbox = ONE_HOST if hosts == 1 else TWO_HOSTS
        if ranks > 2:
            two_cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
            sandbox = ["taskset", "-c", two_cores, *sandbox]
        placement = self.library.placement(ranks, hosts)
        launch = f'exec {self.library.launcher} -n {ranks} {placement} {self.options} "$@"'
        with subprocess.Popen(
            [*sandbox, "sh", "-c", launch, "sh", *program],
            env=env,
            text=True,
            errors="replace",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as job:
            try:
                out, err = job.communicate(timeout=seconds)
                return Outcome(job.returncode, out, err)
            except subprocess.TimeoutExpired:
                os.killpg(job.pid, signal.SIGKILL)
                return Outcome(None, *job.communicate())
            except KeyboardInterrupt:
                os.killpg(job.pid, signal.SIGKILL)
                raise


def existing(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).resolve()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for option, meaning in {
        "--osc-dir": "the folder that holds mca_osc_oriel.so",
        "--preload": "liboriel_mpich.so, built for Debian's MPICH",
        "--ompi5": "the prefix of conda-forge's openmpi 5, with ucx",
        "--mpich5": "the prefix of conda-forge's mpich 5",
    }.items():
        parser.add_argument(option, type=existing, metavar="PATH", help=meaning)
    parser.add_argument("--only", default="", help="a pattern that the entries' names must match")


def under(prefix: Path, launcher: str, is_open_mpi: bool) -> Library:
    compiler = shlex.join([f"{prefix}/bin/mpicc", f"-Wl,-rpath,{prefix}/lib"])
    return Library(compiler, shlex.quote(f"{prefix}/bin/{launcher}"), is_open_mpi)


def entries(args: argparse.Namespace) -> list[Entry]:
    ompi = Library("mpicc.openmpi", "mpirun.openmpi", is_open_mpi=True)
    mpich = Library("mpicc.mpich", "mpiexec.mpich", is_open_mpi=False)
    found = [
        Entry("ompi4/rdma", ompi, "--mca osc sm,rdma"),
        Entry("ompi4/pt2pt", ompi, "--mca osc sm,pt2pt"),
        Entry("ompi4/ucx", ompi, f"--mca osc sm,ucx {OVER_UCX}"),
        Entry("mpich4", mpich),
    ]
    if args.ompi5:
        new = under(args.ompi5, "mpirun", is_open_mpi=True)
        found.append(Entry("ompi5", new, "--mca osc ^ucx"))
        found.append(Entry("ompi5/ucx", new, f"--mca osc ucx {OVER_UCX}"))
    if args.mpich5:
        new = under(args.mpich5, "mpiexec", is_open_mpi=False)
        over_ofi = {"MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER": "tcp"}
        found += [Entry("mpich5/ucx", new), Entry("mpich5/ofi", new, env=over_ofi)]
    if args.osc_dir:
        path = shlex.quote(f"SYSTEM_DEFAULT:{args.osc_dir}")
        options = f"--mca mca_base_component_path {path} --mca osc oriel"
        found.append(Entry("oriel/osc", ompi, options))
    if args.preload:
        options = f"-genv LD_PRELOAD {shlex.quote(str(args.preload))}"
        found.append(Entry("oriel/pmpi", mpich, options))
    return [entry for entry in found if re.search(args.only, entry.name)]
