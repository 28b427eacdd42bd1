# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# What the shell tests share. make check runs them in the build folder.
set -eu -o pipefail

source_dir=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build_dir=$PWD
hosts=$source_dir/contrib/hosts
scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
# The builds that tests make are their own.
unset MAKEFLAGS MAKELEVEL MFLAGS LD_LIBRARY_PATH
export UCX_NET_DEVICES=lo UCX_WARN_UNUSED_ENV_VARS=n CRITERION_JOBS=1 hosts build_dir

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

skip() {
    echo "skipped: $*" >&2
    exit 77
}

needs() {
    command -v "$1" >/dev/null || skip "there is no $1"
}

# expect passes|fails PATTERN COMMAND...: runs it under a time limit, and checks what it prints.
expect() {
    local wanted=$1 pattern=$2 status=0 outcome=fails
    shift 2
    echo "\$ $*"
    timeout -k 5 "${seconds:-120}" "$@" </dev/null 2>&1 | tee "$scratch/output" || status=$?
    case $status in
    0) outcome=passes ;;
    77) skip "see above" ;;
    124 | 137) outcome="runs out of time" ;;
    esac
    [[ $outcome == "$wanted" ]] || fail "it $outcome (status $status)"
    grep -Eq "$pattern" "$scratch/output" || fail "its output lacks /$pattern/"
}

# compile_against PREFIX: builds $scratch/ring as a user would, with pkg-config's flags alone.
compile_against() {
    local flags
    read -ra flags < <(PKG_CONFIG_PATH=$1/lib/pkgconfig pkg-config --cflags --libs oriel)
    cc -o "$scratch/ring" "$source_dir/test/system/ring.c" "${flags[@]}"
}

# build_in FOLDER SOURCES CONFIGURE-ARGUMENT...
build_in() {
    mkdir -p "$1"
    (cd "$1" && "$2/configure" --quiet --disable-dependency-tracking "${@:3}")
    make -C "$1" --silent --jobs "$(nproc)" >/dev/null
}

# rebuild NAME CONFIGURE-ARGUMENT...: builds the library, its job tests and $more_programs anew in
# variants/NAME, and goes there.
more_programs=()
rebuild() {
    local folder=$build_dir/variants/$1
    rm -rf "$folder"
    build_in "$folder" "$source_dir" --without-ompi --without-mpich --with-criterion DOXYGEN= "${@:2}"
    cd "$folder"
    make --silent --jobs "$(nproc)" job-test-programs "${more_programs[@]}" >/dev/null
}

# make_tarball: leaves $scratch/oriel-VERSION.tar.gz, and names it in $tarball.
make_tarball() {
    make -C "$build_dir" --silent dist >/dev/null
    tarball=$scratch/oriel-$version.tar.gz
    mv "$build_dir/${tarball##*/}" "$tarball"
}

version=$(sed -n 's/^VERSION = //p' "$build_dir/Makefile")
