# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# What contrib/try, contrib/check and .ci/run share. They run from the top of the source tree.

# install_packages LEVEL...: installs what is missing of those levels in contrib/packages.
install_packages() {
    local level package missing=() sudo=()
    while read -r level package; do
        if [[ " $* " == *" $level "* &&
            $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
            missing+=("$package")
        fi
    done < <(grep '^[a-z]' contrib/packages | sort -u)
    ((${#missing[@]} > 0)) || return 0

    ((EUID == 0)) || sudo=(sudo)
    if ! command -v apt-get >/dev/null || ! "${sudo[@]}" true 2>/dev/null; then
        echo "$0: cannot install packages here. It needs these, by their Debian names:" >&2
        echo "    ${missing[*]}" >&2
        echo "Going on, in case they came from elsewhere." >&2
        return 0
    fi
    echo "Installing ${missing[*]}"
    "${sudo[@]}" apt-get -qq update
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

folder=build

# configure_build [CONFIGURE-ARGUMENT...]
configure_build() {
    local top
    echo "Building under $folder/"
    mkdir -p "$folder"
    if ! autoreconf --install >"$folder/autoreconf.log" 2>&1; then
        cat "$folder/autoreconf.log" >&2
        return 1
    fi
    top=$(realpath --relative-to "$folder" .)
    (cd "$folder" && "$top/configure" --quiet "$@")
}

# build [TARGET...]
build() {
    make -C "$folder" --silent --no-print-directory --jobs "$(nproc)" "$@"
}
