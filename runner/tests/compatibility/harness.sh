# Sourced by the tests that take RUNNER and BUILD_FOLDER. It leaves them in a scratch folder with the
# frozen files and backends, under the names that the frozen reports' commands use.
# shellcheck shell=bash
set -euo pipefail
export LC_ALL=C

runner=$1 built=$2
frozen=$(realpath "$(dirname "${BASH_SOURCE[0]}")/frozen")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp -r "$frozen"/format-1/* "$built"/lib{first,second,witness}.so .

fail() {
    echo "$*" >&2
    exit 1
}

# exits STATUS ARGUMENT...: runs the runner, with its output in `log`.
exits() {
    local status=0
    "$runner" "${@:2}" >log 2>&1 || status=$?
    ((status == $1)) || fail "${*:2}: exit status $status, not $1: $(tail -n 30 log)"
}

# holds FILE JQ_CONDITION
holds() {
    jq --exit-status "$2" "$1" >/dev/null || fail "$1: it is not so that $2"
}

# agrees OLD NEW JQ_FILTER: both files give the same.
agrees() {
    jq --exit-status --sort-keys --compact-output "$3" "$1" >old.txt || fail "$1 has no $3"
    jq --sort-keys --compact-output "$3" "$2" | diff old.txt - >&2 || fail "$2 differs from $1"
}

# same_verdicts OLD NEW: the same cases with the same results. The release defined `waiver` only
# for a case that did not pass.
same_verdicts() {
    agrees "$1" "$2" '.cases | sort_by(.id)[] | {id, status, modes, checked_by, uses, elements}
        + if .status == "pass" then {} else {waiver} end
        + (.failure | {diagnosis, step, rule}) + (.failure.mismatch | {index, actual})'
}

# The options of the frozen reports `whole` and `shard-*`. Their runner shipped only these cases.
# shellcheck disable=SC2034
faulty=(--backend ./libsecond.so --option faults=on --known-failures known-failures.json
    --tier huge --jobs 1 --cases cases)
