#!/usr/bin/env bash
# demo.sh PROGRAM [ADDRESS:PORT]: serves a lab that holds the bundled example and its fit, until
# Ctrl-C. The calls are those that any script would make.
set -euo pipefail
program=$1
listen=${2:-127.0.0.1:8470}
here=$(dirname "${BASH_SOURCE[0]}")
# Kept between runs, so that nothing uploaded while trying the dashboard is lost.
state=${ESCAPEMENT_DEMO_STATE:-$here/../../.cache/demo}
mkdir -p "$(dirname "$state")"

serve() {
    rm -f "$state/url"
    "$program" serve --state "$state" --listen "$1" 2>"$state.log" &
    daemon=$!
    until [[ -s $state/url ]]; do
        kill -0 "$daemon" 2>/dev/null || return 1
        sleep 0.05
    done
}

# The token goes by a pipe, since other users can read a command's arguments.
call() {
    curl -sS --fail-with-body --noproxy '*' "$(<"$state/url")$1" "${@:2}" \
        -H @<(echo "Authorization: Bearer $(<"$state/admin.token")")
}

trap 'kill "${daemon:-}" 2>/dev/null && wait' EXIT
trap 'exit 0' INT TERM
# If the usual port is taken, any will do.
if ! serve "$listen" && { (($# > 1)) || ! serve 127.0.0.1:0; }; then
    cat "$state.log" >&2
    exit 1
fi

dataset=$(call /v1/datasets/example.vcf.gz -T "$here/example.vcf.gz" | jq -r .id)
job=$(call /v1/jobs --json '{"name": "Example", "datasets": ["'"$dataset"'"],
                             "mutation_rate": 1.25e-8}' | jq -r .id)
call "/v1/jobs/$job?wait=300" >/dev/null
echo
call "/v1/jobs/$job/result?format=text"
cat <<END

The truth: 12,000 back to 1,000 generations ago, 3,000 back to 4,000, and 20,000 before that.

Dashboard: $("$program" users link admin --state "$state")
The link logs in once. Uploads and results are kept in $(realpath "$state"). Ctrl-C stops.
END
wait "$daemon"
