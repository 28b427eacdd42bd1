# SPDX-License-Identifier: BSD-3-Clause
AC_PREREQ([2.69])
AC_INIT([Oriel], [0.1.0], [], [oriel])
AC_CONFIG_SRCDIR([include/oriel.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_DEFINE([_GNU_SOURCE])
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

dnl ORIEL_DEPENDENCY(PREFIX, MODULES, [IF-MISSING]) is PKG_CHECK_MODULES, except that the
dnl headers escape our warnings, and the libraries are found without LD_LIBRARY_PATH.
AC_DEFUN([ORIEL_DEPENDENCY], [
    PKG_CHECK_MODULES([$1], [$2], [], [$3])
    $1_CFLAGS=$(echo " $$1_CFLAGS" | sed 's/ -I/ -isystem /g')
    $1_LIBS=$(echo " $$1_LIBS" | sed 's/ -L\(@<:@^ @:>@*\)/& -Wl,-rpath,\1/g')
])
ORIEL_DEPENDENCY([UCX], [ucx >= 1.13])
ORIEL_DEPENDENCY([PMIX], [pmix >= 4.2])
ORIEL_DEPENDENCY([HWLOC], [hwloc >= 2.0])
ORIEL_DEPENDENCY([JANSSON], [jansson])
# libtool does not pass a run path on from a convenience library, so every link gets these.
for flag in $UCX_LIBS $PMIX_LIBS $JANSSON_LIBS; do
    AS_CASE([$flag], [-Wl,-rpath,*], [LIBS="$LIBS $flag"])
done

AC_ARG_WITH([criterion], [AS_HELP_STRING([--with-criterion], [fail if the tests cannot be built])])
ORIEL_DEPENDENCY([CRITERION], [criterion], [
    AS_IF([test "$with_criterion" = yes], [AC_MSG_ERROR([the tests need Criterion])])
    with_criterion=no
])
AM_CONDITIONAL([HAVE_CRITERION], [test "$with_criterion" != no])
AC_ARG_ENABLE([slow-tests], [AS_HELP_STRING([--enable-slow-tests], [add them to make check])])
AM_CONDITIONAL([SLOW_TESTS], [test "$enable_slow_tests" = yes])

AC_ARG_VAR([DOXYGEN], [Doxygen, which makes the library's man pages])
AC_CHECK_PROG([DOXYGEN], [doxygen], [doxygen])
AM_CONDITIONAL([HAVE_DOXYGEN], [test -n "$DOXYGEN"])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
TEST_WARN_CFLAGS="-Wall -Wextra"
AS_IF([test "$enable_werror" = yes], [TEST_WARN_CFLAGS="$TEST_WARN_CFLAGS -Werror"])
AC_SUBST([TEST_WARN_CFLAGS])
AC_SUBST([WARN_CFLAGS], ["$TEST_WARN_CFLAGS -Wconversion"])

m4_include([src/mpi/mpi.m4])
m4_include([bench/bench.m4])

AC_CONFIG_FILES([Makefile oriel.pc:src/oriel.pc.in])
AC_OUTPUT
