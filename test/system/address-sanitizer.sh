#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# The tests pass under ASan and UBSan. The same run measures line coverage, into coverage/.
. "$(dirname "$0")/sanitizers.sh"
needs gcovr

more_programs=(test/unit/units test/system/launch test/system/client test/system/ring)
rebuild address CC="gcc -fsanitize=address,undefined -fno-sanitize-recover=all" CFLAGS="-O1 -g --coverage"
sanitized test/unit/units
sanitized test/system/launch
# Large and growth would measure the sanitizer's memory; eight ranks only take long.
sanitized test/job/jobs --filter "${JOB_TESTS:-!(large|growth|crowd)/*}"

mkdir -p "$build_dir/coverage"
gcovr --root "$source_dir" --filter "$source_dir/src/" --gcov-ignore-parse-errors \
    --txt "$build_dir/coverage/lines.txt" --html-details "$build_dir/coverage/index.html" src
grep -E '^TOTAL +[1-9][0-9]* +[1-9]' "$build_dir/coverage/lines.txt"
