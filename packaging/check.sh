#!/usr/bin/env bash
# check.sh DIRECTORY: builds the Debian package and the tarball from HEAD, into DIRECTORY. Installs
# from each, and from a clone, under a temporary root; removes every source tree; then has each
# installation fit the example, by itself and through the service.
set -euo pipefail
packages=$1
repository=file://$(git rev-parse --show-toplevel)
work=$(mktemp -d)
trap 'kill "${daemon:-}" 2>/dev/null && wait; rm -rf "$work"' EXIT
mkdir -p "$packages" "$work/sources"
cd "$work/sources"

install_from() {
    meson setup "$1/build" "$1" --prefix "$2" -Dtests=disabled
    meson install -C "$1/build" --quiet
}

call() {
    curl -sS --fail-with-body --noproxy '*' "$(<"$state/url")$1" "${@:2}" \
        -H @<(echo "Authorization: Bearer $(<"$state/admin.token")")
}

# try PREFIX CONFIGURATION
try() {
    local program=$1/bin/escapement example=$1/share/doc/escapement/example/example.vcf.gz
    local state=$1.state dataset job
    test -s "$1"/share/man/man1/escapement.1*
    "$program" fit "$example" --mutation-rate 1.25e-8 --format tsv -o "$work/alone.tsv"

    "$program" serve --config "$2" --state "$state" --listen 127.0.0.1:0 &
    daemon=$!
    until [[ -s $state/url ]]; do
        kill -0 "$daemon"
        sleep 0.05
    done
    dataset=$(call /v1/datasets/example -T "$example" | jq -r .id)
    job=$(call /v1/jobs --json '{"datasets": ["'"$dataset"'"], "mutation_rate": 1.25e-8}' | jq -r .id)
    call "/v1/jobs/$job?wait=300" | jq -e '.state == "succeeded"' >/dev/null
    call "/v1/jobs/$job/result?format=tsv" | cmp - "$work/alone.tsv"
    [[ $(call /) == *"<title>"*Escapement* ]]
    call /main.js -o /dev/null
    kill "$daemon"
    wait "$daemon"
    echo "ok: ${1#"$work"/}"
}

git clone -q "$repository" clone
install_from clone "$work/clone"

meson dist -C clone/build --no-tests
cp clone/build/meson-dist/*.tar.xz "$packages"
mkdir tarball debian
tar -xf clone/build/meson-dist/*.tar.xz -C tarball --strip-components 1
tar -xf clone/build/meson-dist/*.tar.xz -C debian --strip-components 1
install_from tarball "$work/tarball"

(cd debian && DEB_BUILD_OPTIONS=nocheck dpkg-buildpackage --build=binary --no-sign)
cp escapement_*.deb "$packages"
apt-get install --simulate -qq ./escapement_*.deb >/dev/null
dpkg-deb --extract escapement_*.deb "$work/debian"

cd "$work"
rm -rf sources
try "$work/clone" clone/etc/escapement/escapement.conf
try "$work/tarball" tarball/etc/escapement/escapement.conf
try "$work/debian/usr" debian/etc/escapement/escapement.conf
ls -l "$packages"
