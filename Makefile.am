# SPDX-License-Identifier: BSD-3-Clause
ACLOCAL_AMFLAGS = -I build-aux
AM_CPPFLAGS = -I$(top_srcdir)/include -I$(top_srcdir)/src
AM_CFLAGS = -std=gnu11 -pthread

include_HEADERS = include/oriel.h
pkgconfig_DATA = oriel.pc

# The fragments below add to these lists.
lib_LTLIBRARIES =
pkglib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
bin_SCRIPTS =
dist_bin_SCRIPTS =
dist_check_SCRIPTS =
noinst_HEADERS =
man1_MANS =
dist_man1_MANS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST =
TESTS =
AM_TESTS_ENVIRONMENT =

include docs/docs.am
include src/library.am
include src/launch/launch.am
include src/mpi/mpi.am
include bench/bench.am
include test/test.am
include test/mpi/mpi.am
include test/random/random.am
include test/fault/fault.am
include test/fuzz/fuzz.am
include test/model/model.am
include test/system/system.am

EXTRA_DIST += test/.clang-tidy .ci .clang-format .clang-tidy .mypy.ini .ruff.toml \
	contrib/check contrib/conda-prefix contrib/debian contrib/hosts contrib/lint contrib/packages \
	contrib/setup.sh contrib/spack contrib/try
