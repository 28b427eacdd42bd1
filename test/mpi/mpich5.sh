#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# MPICH's adapter builds and passes against conda-forge's MPICH 5, with that one's UCX and mpi4py.
# shellcheck source=test/system/common.sh
. "$(dirname "$0")/../system/common.sh"

mpich=$build_dir/conda/mpich5
folder=$build_dir/variants/mpich5
"$source_dir/contrib/conda-prefix" "$mpich" mpich=5 mpi4py gfortran
export MPICH_FC=$mpich/bin/gfortran # The system's cannot read this MPICH's modules.
rm -rf "$folder"
build_in "$folder" "$source_dir" --without-ompi --with-mpich="$mpich" --with-criterion DOXYGEN= \
    CFLAGS=-O1 PKG_CONFIG_PATH="$mpich/lib/pkgconfig"
cd "$folder"
make --silent --jobs "$(nproc)" test/mpi/{mpich,cases-mpich,linked-mpich,ring-mpich-{mpif,mpi,f08}}
expect passes "$mpich/lib/libmpi" ldd .libs/liboriel_mpich.so
test/mpi/mpich
