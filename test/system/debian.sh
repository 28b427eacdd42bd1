#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# The Debian packages build from the tarball, and what they hold runs.
. "$(dirname "$0")/common.sh"
needs dh

make_tarball
cd "$scratch"
tar -xf "$tarball"
cp -r "oriel-$version/contrib/debian" "oriel-$version"
(cd "oriel-$version" && DEB_BUILD_OPTIONS="nocheck noopt" dpkg-buildpackage --build=binary --no-sign)

for package in liboriel0 liboriel-dev oriel-bin oriel-mpi; do
    dpkg -x "${package}_$version"-*.deb root
done
LD_LIBRARY_PATH=$scratch/root/usr/lib/$(dpkg-architecture -q DEB_HOST_MULTIARCH)
export LD_LIBRARY_PATH
cc -o ring "$source_dir/test/system/ring.c" -I root/usr/include -L "$LD_LIBRARY_PATH" -loriel
expect passes 'ring of 2' root/usr/bin/oriel-run -n 2 ./ring
expect passes put root/usr/bin/oriel-run -n 2 root/usr/bin/oriel-bench latency --sizes 8
expect passes oriel_put man -M root/usr/share/man oriel_put
