# shellcheck shell=bash
# Installs what ./run needs and lacks. Sourced at the top of the checkout.

fail() {
    echo "run: $*" >&2
    exit 1
}

need_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "run: this is not Debian, so assuming that you have: $*" >&2
        return
    fi
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q)
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    echo "run: installing ${missing[*]}" >&2
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "as root, first run: apt-get install ${missing[*]}"
        apt=(sudo "${apt[@]}")
    fi
    # One broken source among several fails the update, and need not stop the install.
    "${apt[@]}" update || true
    "${apt[@]}" -o DPkg::Lock::Timeout=300 install -y --no-install-recommends "${missing[@]}"
}

# install_from_conda_forge PREFIX DESCRIPTION PACKAGE: for programs that Debian has too old.
install_from_conda_forge() {
    command -v micromamba >/dev/null || fail "install $2, or micromamba so that ./run can fetch it"
    micromamba create -q -y -p "$1" --override-channels -c conda-forge "$3"
}

has_c23_compiler() {
    local -a compiler
    read -ra compiler <<<"${CC:-cc}"
    "${compiler[@]}" -E - >/dev/null 2>&1 <<<$'#if __GNUC__ < 16 && __clang_major__ < 22\n#error\n#endif'
}

# conda-forge's GCC must use Debian's headers and libraries, so a wrapper named cc sets its sysroot.
need_compiler() {
    has_c23_compiler && return
    [[ -z ${CC:-} ]] || fail "CC is $CC, but GCC 16 or clang 22 is required"
    local prefix=$PWD/.cache/gcc machine
    machine=$(uname -m)
    export PATH=$prefix/wrapper:$PATH
    has_c23_compiler && return
    install_from_conda_forge "$prefix" "GCC 16" 'gcc>=16'
    mkdir -p "$prefix/wrapper"
    printf '#!/usr/bin/env bash\nexec %q --sysroot=/ -B/usr/lib/%s -idirafter /usr/include/%s "$@"\n' \
        "$prefix/bin/gcc" "$machine-linux-gnu" "$machine-linux-gnu" >"$prefix/wrapper/cc"
    chmod +x "$prefix/wrapper/cc"
    hash -r
}

# The list is the Debian package's.
need_build_packages() {
    local packages
    mapfile -t packages < <(sed -En '/^Build-Depends:/,/^[^ ]/ s/^ ([^ ,]+).*/\1/p' debian/control |
        grep -Ev '^(debhelper|dh-)')
    need_packages build-essential "${packages[@]}"
    need_compiler
}

need_test_packages() {
    need_packages bcftools curl jq openssl systemd python3-jsonschema python3-numpy python3-pytest
    # Slurm's and nginx's packages start daemons of their own, which nobody wants on a workstation.
    # Their tests run wherever they are installed, and always in CI.
    [[ ${CI:-} != true ]] || need_packages munge nginx slurm-client slurmctld slurmd
    need_python
}

create_python() {
    rm -rf "$1"
    if command -v micromamba >/dev/null; then
        micromamba create -q -y -p "$1" --override-channels -c conda-forge -f packaging/python.txt \
            python=3.11 && return
        rm -rf "$1"
    fi
    need_packages python3-venv
    /usr/bin/python3 -m venv "$1" && "$1/bin/pip" install -q -r packaging/python.txt
}

# Sets `python` to an interpreter with the packages in python.txt, some of which Debian lacks.
# shellcheck disable=SC2034
need_python() {
    local home=$PWD/.cache/python
    python=${ESCAPEMENT_PYTHON:-$home/bin/python}
    if [[ -n ${ESCAPEMENT_PYTHON:-} ]] || cmp -s packaging/python.txt "$home/python.txt"; then
        return
    elif create_python "$home"; then
        cp packaging/python.txt "$home/python.txt"
    elif [[ ${CI:-} == true ]]; then
        fail "could not install the packages in packaging/python.txt"
    else
        echo "run: could not install packaging/python.txt, so tests that need msprime will skip" >&2
        python=/usr/bin/python3
    fi
}

has_node_26() {
    command -v npm >/dev/null && node -e 'process.exit(+(parseInt(process.versions.node) < 26))'
}

need_node_26() {
    has_node_26 && return
    local prefix=$PWD/.cache/node
    export PATH=$prefix/bin:$PATH
    has_node_26 && return
    install_from_conda_forge "$prefix" "Node.js 26" 'nodejs>=26'
}

need_node() {
    need_node_26
    command -v chromium >/dev/null || need_packages chromium
    command -v firefox-esr >/dev/null || command -v firefox >/dev/null || need_packages firefox-esr
    [[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci --no-audit --no-fund
}
