#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# A tarball and a clone each install outside the checkout, and run there with their sources gone.
. "$(dirname "$0")/common.sh"
needs git

check_installation() {
    local sources=$1 prefix=$scratch/prefix command
    build_in "$scratch/build" "$sources" --prefix "$prefix" CFLAGS=-O0
    make -C "$scratch/build" --silent install >/dev/null
    rm -rf "$sources" "$scratch/build"

    compile_against "$prefix"
    expect passes 'ring of 3' "$prefix/bin/oriel-run" -n 3 "$scratch/ring"
    c++ -o "$scratch/ring" -x c++ "$source_dir/test/system/ring.c" -I "$prefix/include" \
        -L "$prefix/lib" -Wl,-rpath,"$prefix/lib" -loriel
    expect passes 'ring of 1' "$scratch/ring"
    expect passes put "$prefix/bin/oriel-run" -n 2 "$prefix/bin/oriel-bench" latency --sizes 8
    for command in "$prefix"/bin/*; do
        expect passes '[Uu]sage' "$command" --help
        expect passes SYNOPSIS man -M "$prefix/share/man" "${command##*/}"
    done
    expect passes "Writes the origin's data" man -M "$prefix/share/man" oriel_put
    rm -rf "$prefix"
}

make_tarball
tar -C "$scratch" -xf "$tarball"
cd "$scratch"
if [[ -e $source_dir/.git ]]; then
    git -C "$source_dir" ls-files | grep -vx .gitignore | while read -r file; do
        [[ -e oriel-$version/$file ]] || fail "the tarball lacks $file"
    done
fi
check_installation "$scratch/oriel-$version"

[[ -e $source_dir/.git ]] || skip "the tarball passed, and there is no repository to clone"
git clone --quiet "file://$source_dir" clone
(cd clone && autoreconf --install 2>/dev/null)
check_installation "$scratch/clone"
