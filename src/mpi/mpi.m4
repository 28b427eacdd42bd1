dnl SPDX-License-Identifier: BSD-3-Clause
dnl ORIEL_ADAPTER(PREFIX, OPTION, MODULES, TITLE) sets have_OPTION and the conditional HAVE_PREFIX.
dnl --with-OPTION insists on the adapter, and --with-OPTION=DIR takes the MPI installed there.
AC_DEFUN([ORIEL_ADAPTER], [
    AC_ARG_WITH([$2], [AS_HELP_STRING([--with-$2@<:@=DIR@:>@],
        [build the adapter for $4 @<:@default: if pkg-config finds it@:>@])])
    have_$2=no
    AS_IF([test "$with_$2" != no], [
        saved_path=$PKG_CONFIG_PATH
        AS_CASE([$with_$2], [/*], [
            test -d "$with_$2/lib/pkgconfig" || AC_MSG_ERROR([$with_$2 has no lib/pkgconfig])
            export PKG_CONFIG_PATH="$with_$2/lib/pkgconfig:$PKG_CONFIG_PATH"
            $1_BIN=$with_$2/bin
        ], [yes | ""], [], [AC_MSG_ERROR([--with-$2 takes an absolute path])])
        have_$2=yes
        ORIEL_DEPENDENCY([$1], [$3], [have_$2=no])
        PKG_CONFIG_PATH=$saved_path
        AS_IF([test $have_$2 = no && test -n "$with_$2"], [AC_MSG_ERROR([$$1_PKG_ERRORS])])
    ])
])

dnl ORIEL_MPI_TOOLS(PREFIX, DEBIAN-SUFFIX, VENDOR) finds the programs that an adapter's tests use:
dnl PREFIX_RUN, PREFIX_FORTRAN and PREFIX_PYTHON. The last two are empty unless they work.
AC_DEFUN([ORIEL_MPI_TOOLS], [
    AC_PATH_PROGS([$1_RUN], [mpiexec.$2 mpiexec], [mpiexec], [${$1_BIN:-$PATH}])
    AC_PATH_PROGS([$1_FORTRAN], [mpifort.$2 mpifort], [], [${$1_BIN:-$PATH}])
    "$$1_FORTRAN" --version >/dev/null 2>&1 || $1_FORTRAN=
    AC_PATH_PROG([$1_PYTHON], [python3], [], [${$1_BIN:-/usr/bin}])
    "$$1_PYTHON" -c 'import mpi4py; mpi4py.rc.initialize = False
from mpi4py import MPI; assert "$3" in MPI.get_vendor()' >/dev/null 2>&1 || $1_PYTHON=
])

ORIEL_ADAPTER([OMPI], [ompi], [ompi-c >= 4.1 ompi-c < 4.2], [Open MPI 4.1])
AS_IF([test $have_ompi = yes], [
    saved_flags=$CPPFLAGS
    CPPFLAGS="$CPPFLAGS $OMPI_CFLAGS"
    AC_CHECK_HEADER([ompi/mca/osc/osc.h], [], [
        have_ompi=no
        test -z "$with_ompi" || AC_MSG_ERROR([this Open MPI was built without --with-devel-headers])
    ], [#include <ompi_config.h>])
    CPPFLAGS=$saved_flags
    ORIEL_MPI_TOOLS([OMPI], [openmpi], [Open MPI])
])
AM_CONDITIONAL([HAVE_OMPI], [test $have_ompi = yes])

ORIEL_ADAPTER([MPICH], [mpich], [mpich >= 4.0], [MPICH 4.0 or later])
AS_IF([test $have_mpich = yes], [
    dnl mpich.pc also names what MPICH itself links, which need not be installed for linking.
    MPICH_LIBS=$(printf '%s\n' $MPICH_LIBS | grep -E '^-(L|Wl,-rpath,|lmpi)' | tr '\n' ' ')
    saved_libs=$LIBS
    LIBS="$MPICH_LIBS $LIBS"
    AC_CHECK_FUNCS([MPIX_Async_start MPIX_Win_create_errhandler_x])
    LIBS=$saved_libs
    ORIEL_MPI_TOOLS([MPICH], [mpich], [MPICH])
])
AM_CONDITIONAL([HAVE_MPICH], [test $have_mpich = yes])

AC_MSG_NOTICE([adapter for Open MPI: $have_ompi; for MPICH: $have_mpich])
