#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# make distcheck passes. It builds every test, but runs only some: the caller runs them all anyway.
. "$(dirname "$0")/common.sh"

make --silent --jobs "$(nproc)" distcheck DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0 \
    TESTS="test/unit/units test/system/reference.sh"
rm "oriel-$version.tar.gz"
