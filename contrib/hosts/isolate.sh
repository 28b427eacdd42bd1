# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash

# isolate VARIABLE ARGUMENT...: runs the calling script again in new namespaces, with a scratch
# folder named by VARIABLE, and returns only there. The PID namespace ends every process with it.
isolate() {
    local variable=$1 reason child
    local unshare=(unshare --net --uts --ipc --mount --pid --fork --kill-child --mount-proc)
    shift
    [[ -z ${!variable:-} ]] || return 0
    if (($# == 0)); then
        echo "usage: $0 COMMAND..." >&2
        exit 2
    fi
    if ! reason=$("${unshare[@]}" true 2>&1); then
        echo "${0##*/}: namespaces are not allowed here: $reason" >&2
        exit 77
    fi
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    # Launchers name their files by host and pid, which are the same in every run here.
    env "$variable=$scratch" TMPDIR="$scratch" setpriv --pdeathsig KILL "${unshare[@]}" \
        env --default-signal=INT,QUIT "$0" "$@" <&0 &
    child=$!
    # unshare ignores gentler signals.
    trap 'kill -KILL $child' INT TERM HUP
    wait "$child" 2>/dev/null
    exit
}
