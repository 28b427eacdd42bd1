# SPDX-License-Identifier: BSD-3-Clause
from spack.package import depends_on, license, requires, variant, version
from spack_repo.builtin.build_systems.autotools import AutotoolsPackage


class Oriel(AutotoolsPackage):
    """One-sided communication with MPI's RMA semantics, over UCX.

    Build it from a checkout or an unpacked tarball, with `spack dev-build oriel@0.1.0`.
    """

    license("BSD-3-Clause")
    build_directory = "build/spack"

    version("0.1.0")

    variant("mpich", default=False, description="Build the adapter for MPICH")
    # Spack builds Open MPI without its internal headers, so this needs an external one.
    variant("openmpi", default=False, description="Build the adapter for Open MPI 4.1")
    variant("verbs", default=True, description="Use a UCX that can drive RDMA devices")
    variant("man", default=False, description="Build the library's man pages")
    variant("report", default=False, description="Install what oriel-report needs")

    requires("platform=linux")

    depends_on("c", type="build")
    for tool in ("autoconf", "automake@1.16:", "libtool", "pkgconfig"):
        depends_on(tool, type="build")
    depends_on("doxygen", type="build", when="+man")
    depends_on("hwloc@2:")
    depends_on("jansson")
    depends_on("pmix@4.2:")
    depends_on("ucx@1.13: +cma")
    depends_on("ucx +verbs +rc +ud", when="+verbs")
    depends_on("mpich@4:", when="+mpich")
    depends_on("openmpi@4.1", when="+openmpi")
    depends_on("py-matplotlib", type="run", when="+report")

    def configure_args(self):
        adapters = {"mpich": "mpich", "openmpi": "ompi"}
        return [
            f"--with-{option}" if self.spec.satisfies(f"+{name}") else f"--without-{option}"
            for name, option in adapters.items()
        ]
