#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# The header, the library's exports, the man pages and the docs agree.
. "$(dirname "$0")/common.sh"
needs doxygen
cd "$source_dir"

name='\b(oriel|ORIEL)_[A-Za-z0-9_]*'

code_of() {
    cc -fpreprocessed -dD -E -P -w "$1"
}

undocumented() {
    (cd "$scratch" && HEADER=$1 doxygen "$source_dir/docs/Doxyfile" 2>&1)
    # Doxygen 1.9.4 is silent on enumerators, but gives only documented ones a paragraph.
    comm -23 <(code_of "$1" | grep -v '^#' | grep -Eo '\bORIEL_\w+' | sort -u) \
        <(sed -En 's/^.fB.fI(\w+) .*/\1/p' "$scratch"/man/man3/* | sort -u)
}

# Settings and info keys exist as strings in the source, and the man pages' topics as groups.
known_names() {
    local header
    for header in include/*.h; do
        basename "$header" .h
        code_of "$header" | grep -Eo "$name"
    done
    grep -Eo "defgroup $name" include/oriel.h | cut -d ' ' -f 2
    grep -rEoh --include '*.[ch]' "\"$name\"" src bench | tr -d '"'
}

# A name that ends in an underscore, as in ORIEL_ERR_*, stands for those that begin so.
unknown_names() {
    local found
    grep -EoH "$name" "$@" | sort -u | while read -r found; do
        [[ $found == *_ ]] && end= || end=\$
        grep -q "^${found##*:}$end" "$scratch/known" || echo "$found does not exist"
    done
}

none() {
    local found
    found=$("$@") || true
    [[ -z $found ]] || fail "$1:"$'\n'"$found"
}

known_names | sort -u >"$scratch/known"
code_of include/oriel.h | grep -Eo '\boriel_[a-z0-9_]+\(' | tr -d '(' | sort -u >"$scratch/declared"
nm -D --defined-only --without-symbol-versions "$build_dir/.libs/liboriel.so" |
    awk '$2 != "A" {print $3}' | sort >"$scratch/exported"
diff "$scratch/declared" "$scratch/exported" || fail "declared (<) and exported (>) names differ"

none undocumented "$source_dir/include/oriel.h"
while read -r function; do
    [[ -e $scratch/man/man3/$function.3 ]] || fail "$function has no man page"
done <"$scratch/exported"
mapfile -t docs < <(find README.md include docs src bench contrib -name '*.md' -o -name '*.1' -o -name oriel.h)
none unknown_names "${docs[@]}"

for standard in c99 c++11; do
    cc -x "${standard%%[0-9]*}" -std=$standard -Wall -Wextra -pedantic -Werror -fsyntax-only \
        -Iinclude test/system/ring.c
done

# The checks can fail.
for addition in 'int oriel_bare(void);' '#define ORIEL_BARE 1' '/** Set. */ enum set { ORIEL_BARE };'; do
    sed "/^const char \*oriel_version/a $addition" include/oriel.h >"$scratch/oriel.h"
    [[ $(undocumented "$scratch/oriel.h") == *[bB][aA][rR][eE]* ]] || fail "$addition went unnoticed"
done
echo 'oriel_put, oriel_pu, ORIEL_ERR_* and ORIEL_NONE_*' >"$scratch/doc.md"
[[ $(unknown_names "$scratch/doc.md" | wc -l) == 2 ]] || fail "names that do not exist went unnoticed"
