# What the tests of an installation share. Sourcing it moves into an empty folder, which is HOME too.
# shellcheck shell=bash
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
checkout=$(realpath "$here/../../..")
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export XDG_CONFIG_HOME=${XDG_CONFIG_HOME:-$HOME/.config} XDG_CACHE_HOME=${XDG_CACHE_HOME:-$HOME/.cache}
export HOME=$scratch

fail() {
    echo "${0##*/} test failed: $*" >&2
    exit 1
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
    "$@" >"$scratch/printed" 2>&1 || fail "$* exited with $?: $(tail -n 40 "$scratch/printed")"
}

# documented TEXT: the one block of code in docs/install.md that holds TEXT.
documented() {
    awk -v text="$1" '
        /^```/ { if (inside && index(block, text)) { printf "%s", block; found++ }
                 inside = !inside; block = ""; next }
        { block = block $0 "\n" }
        END { exit found != 1 }' "$checkout/docs/install.md" ||
        fail "docs/install.md has no block with '$1', or more than one"
}

# as_documented TEXT: runs that block in this shell, up to the first command that fails.
as_documented() {
    local block line
    block=$(documented "$1")
    while read -r -u 9 line; do
        quietly eval "$line"
    done 9<<<"$block"
}

# Sets URL to a new repository of the working tree, so that a change is tested before its commit.
publish() {
    local git=(git --git-dir "$scratch/published.git" --work-tree "$checkout")
    git init --quiet --bare --initial-branch main "$scratch/published.git"
    "${git[@]}" add --all
    "${git[@]}" -c user.name=test -c user.email=test@example.invalid commit --quiet --message test
    export URL=file://$scratch/published.git
}

# passed FOLDER: it holds the reports of a run in which cases passed, and none failed.
passed() {
    [[ -s $1/report.html && -s $1/junit.xml ]] || fail "$1 lacks a report"
    quietly jq --exit-status '.summary | .pass > 0 and .fail + .crash + .timeout == 0' \
        "$1/report.json"
    rm -r "$1"
}

# check_suite PREFIX: the runner on PATH is that one, and passes a sample of all its cases.
check_suite() {
    [[ $(realpath "$(type -P conformance-runner)") == "$1/bin/conformance-runner" ]] ||
        fail "the runner on PATH is not that of $1"
    as_documented "--filter 'concat/*'"
    passed conformance-report
    quietly conformance-runner --backend openmp --shard 1/53 --require all
    passed conformance-report
}

# check_independent FOLDER: no file or link in it leads to the checkout, and so to the build folder.
check_independent() {
    local found
    found=$(find "$1" -type l
        grep --recursive --files-with-matches --perl-regexp "(?<![\w./-])\Q$checkout/\E" "$1" || true)
    [[ -z $found ]] || fail "these are links, or name $checkout: $found"
}

# check_cmake TEXT [CMAKE ARGUMENTS]: a vendor's project that gets the suite by the documented block.
check_cmake() {
    cp -r "$here/vendor" .
    documented "$1" >vendor/suite.cmake
    quietly cmake -S vendor -B vendor/build "${@:2}"
    quietly cmake --build vendor/build
    quietly ctest --test-dir vendor/build --output-on-failure
    grep -q ' 0 tests failed out of 2$' printed || fail "ctest ran others than its two: $(<printed)"
    passed vendor/build/report
    quietly cmake --install vendor/build --prefix vendor/installed
    [[ $(find vendor/installed -type f) == vendor/installed/lib/libmine.so ]] ||
        fail "the vendor's installation holds more or less than its library"
    rm -rf vendor
}

check_pkg_config() {
    cp "$here/vendor/mine.c" .
    as_documented pkg-config
    passed conformance-report
    [[ $("$(pkg-config --variable=runner tensor-conformance)" --version) == \
        "conformance-runner $(pkg-config --modversion tensor-conformance)" ]] ||
        fail "pkg-config and the runner give different versions"
}

check_python() {
    cp "$here/vendor/mine.py" .
    as_documented python:mine:Mine
    passed conformance-report
}
