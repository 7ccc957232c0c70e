#!/usr/bin/env bash
# Builds, runs, tests and packs the suite. Each command installs the packages that it lacks.
set -euo pipefail

root=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
build=$root/build
# shellcheck source=.ci/packages.sh
source "$root/.ci/packages.sh"

export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

usage() {
    cat <<'EOF'
usage: ./build.sh [COMMAND]

  (none)           build everything into build/
  run [ARGUMENTS]  build what conformance-runner needs for these arguments, and run it;
                   without --backend it takes cuda where there is a GPU, else openmp
  test             build with warnings as errors; run every test, and try the packages
  sanitize         run the C tests and the suite under ASan and UBSan, in build-sanitize/,
                   and the autograd engine's threads under TSan
  crosscheck [paddle|torch]
                   install the real frameworks into a cache, and run the suite on them
  fuzz-parsers [SECONDS [cases|reports|protocol|npy]...]
                   run libFuzzer on the runner's own readers, in build-fuzz/; 600 s each by default
  detect [ARGUMENTS]
                   print which planted faults the suite catches, and that no variant fails
  lint             run clang-format, clang-tidy, shellcheck, ruff and mypy
  package [deb|tarball|wheel]...
                   make these packages, or all, in build/, and print their paths
  bundle           make the tarball for an offline GPU machine: it must have the cuda backend
  aarch64 [N]      cross-build in build-aarch64/, and run 1 in N quick cases (7) under qemu-user
EOF
}

# configure PRESET [CMAKE ARGUMENTS]. Like `compile`, it leaves standard output to the runner.
configure() {
    local thorough=OFF
    [[ ! -v TC_THOROUGH ]] || thorough=ON
    cmake -S "$root" --preset "$@" -DTC_THOROUGH=$thorough >&2 ||
        die "CMake could not configure the build" 3
}

configure_once() {
    [[ -f $build/build.ninja || -f $build/Makefile ]] || configure default
}

# compile FOLDER [TARGETS]
compile() {
    cmake --build "$1" ${2:+--target} "${@:2}" >&2
}

# The backends that this machine can build, which depends on its CUDA toolkit.
buildable_backends() {
    cmake --build "$1" --target help | sed -nE 's/^(\.\.\. )?backend-([a-z0-9-]+)(: .*)?$/\2/p'
}

can_build() {
    buildable_backends "$1" | grep -Fx -- "$2" >/dev/null
}

default_backend() {
    if ! nvidia-smi -L 2>/dev/null | grep '^GPU ' >/dev/null; then
        say "found no GPU, so the backend is openmp"
        echo openmp
    elif ! can_build "$build" cuda; then
        say "found a GPU, but the build has no nvcc or has TC_CUDA off, so the backend is openmp"
        echo openmp
    else
        say "found a GPU, so the backend is cuda"
        echo cuda
    fi
}

# The value of --backend among the runner's arguments, if there is one.
named_backend() {
    while (($#)); do
        case $1 in
        --backend) echo "${2-}" && return ;;
        --backend=*) echo "${1#*=}" && return ;;
        esac
        shift
    done
}

# run_tests FOLDER [CTEST ARGUMENTS]. A test may skip for lack of hardware, but not of a tool.
run_tests() {
    local results=$1/ctest.xml
    ctest --test-dir "$@" --output-on-failure --no-tests=error --output-junit "$results" \
        --parallel "$CMAKE_BUILD_PARALLEL_LEVEL"
    if grep -o 'skipped: cannot find .*' "$results" >&2; then
        die "a test that lacks its tools counts as a failure"
    fi
}

command_build() {
    need "${build_packages[@]}"
    configure default
    compile "$build"
}

command_run() {
    need "${build_packages[@]}"
    configure_once
    local backend targets=(conformance-runner)
    backend=$(named_backend "$@")
    case ${1-} in
    -h | --help | --version) ;;
    backends) mapfile -t -O 1 targets < <(buildable_backends "$build" | sed 's/^/backend-/') ;;
    '' | -*)
        if [[ -z $backend ]]; then
            backend=$(default_backend)
            set -- --backend "$backend" "$@"
        fi
        ;;
    esac
    if [[ -n $backend ]] && can_build "$build" "$backend"; then
        targets+=("backend-$backend")
    fi
    # Exit status 1 would say that a case failed.
    compile "$build" "${targets[@]}" || die "the build failed" 3
    exec "$build/bin/conformance-runner" "$@"
}

command_test() {
    need "${build_packages[@]}" "${test_packages[@]}" "${install_test_packages[@]}"
    configure strict
    if ! compile "$build"; then
        configure default -DTC_WERROR=OFF # or a new compiler's warning would stop `run` as well
        die "the build failed"
    fi
    run_tests "$build"
    "$root/runner/package/tests/all" "$build"
}

sanitize_threads() {
    local build=$root/build-sanitize-threads launcher=()
    configure sanitize-threads
    compile "$build" test-engine-threads
    # TSan cannot start where addresses are very random, and not every container lets that change.
    if setarch --addr-no-randomize true 2>/dev/null; then
        launcher=(setarch --addr-no-randomize)
    fi
    TSAN_OPTIONS=${TSAN_OPTIONS:-halt_on_error=1} "${launcher[@]}" "$build/tests/test-engine-threads"
}

command_sanitize() {
    need "${build_packages[@]}" "${test_packages[@]}"
    local build=$root/build-sanitize
    configure sanitize
    compile "$build"
    export UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}
    run_tests "$build" --label-exclude python
    sanitize_threads
}

command_crosscheck() {
    (($#)) || set -- paddle torch
    local framework
    for framework; do
        [[ $framework =~ ^(paddle|torch)$ ]] ||
            die "crosscheck takes paddle or torch, not '$framework'" 2
    done
    need "${build_packages[@]}" "${crosscheck_packages[@]}"
    configure_once
    compile "$build" conformance-runner
    "$root/.ci/crosscheck" "$build" "$@"
}

# fuzz_parser FOLDER TARGET SECONDS. The corpus grows from run to run.
fuzz_parser() {
    local corpus=$1/corpus/$2 findings=$1/findings/$2/
    mkdir -p "$corpus" "$findings"
    "$build/tests/write-seeds" "$2" "$corpus" || return
    find "$root/runner/tests/fuzzers/findings" -path "*/findings/$2/*" -exec cp -t "$corpus" {} +
    # The entropic schedule would take a quarter of the time.
    "$1/fuzz-$2" "$corpus" -max_total_time="$3" -artifact_prefix="$findings" -timeout=30 \
        -max_len=32768 -entropic=0 -print_funcs=0 -print_final_stats=1
}

command_fuzz_parsers() {
    local folder=$root/build-fuzz seconds=${1:-600} targets=("${@:2}") target failed=()
    [[ $seconds =~ ^[1-9][0-9]{0,6}$ ]] || die "fuzz-parsers takes seconds, not '$seconds'" 2
    ((${#targets[@]})) || targets=(cases reports protocol npy)
    for target in "${targets[@]}"; do
        [[ $target =~ ^(cases|reports|protocol|npy)$ ]] ||
            die "the targets are cases, reports, protocol and npy, not '$target'" 2
    done
    need "${build_packages[@]}" "${fuzz_packages[@]}"
    configure default -DBUILD_TESTING=ON
    compile "$build" write-seeds
    configure fuzz
    compile "$folder" "${targets[@]/#/fuzz-}"
    export UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}
    for target in "${targets[@]}"; do
        fuzz_parser "$folder" "$target" "$seconds" || failed+=("$target")
    done
    ((${#failed[@]} == 0)) || die "fuzzing failed for: ${failed[*]}; see $folder/findings"
}

command_detect() {
    need "${build_packages[@]}" "${detect_packages[@]}"
    configure default -DBUILD_TESTING=ON
    compile "$build" conformance-runner tolerance-runner backend-faulty list-quirks
    "$root/backends/faulty/detect" "$build" "$@"
}

command_lint() {
    need "${build_packages[@]}" "${lint_packages[@]}"
    configure default -DBUILD_TESTING=ON
    "$root/.ci/lint" "$build"
}

command_package() {
    (($#)) || set -- deb tarball wheel
    local kind tools=()
    for kind; do
        case $kind in
        deb) tools+=("${build_packages[@]}" "${deb_packages[@]}") ;;
        tarball) tools+=("${build_packages[@]}" "${bundle_packages[@]}") ;;
        wheel) tools+=("${wheel_packages[@]}") ;;
        *) die "package takes deb, tarball or wheel, not '$kind'" 2 ;;
        esac
    done
    need "${tools[@]}"
    if [[ $* != wheel ]]; then
        configure default
        compile "$build"
    fi
    "$root/runner/package/pack" "$build" "$@"
}

command_bundle() {
    need "${build_packages[@]}"
    configure default
    can_build "$build" cuda || die "a bundle needs the cuda backend: put nvcc on PATH"
    command_package tarball
}

command_aarch64() {
    local cross=$root/build-aarch64 every=${1:-7} targets=(conformance-runner print-digests)
    [[ $# -le 1 && $every =~ ^[1-9][0-9]{0,2}$ ]] ||
        die "aarch64 takes one number from 1 to 999, not '$*'" 2
    is_debian || die "aarch64 takes its libraries from Debian, so it runs only there" 3
    need "${build_packages[@]}" "${aarch64_packages[@]}"
    "$root/.ci/sysroot" "$cross/sysroot" arm64 "${sysroot_packages[@]}" >&2
    configure default -DBUILD_TESTING=ON
    compile "$build" "${targets[@]}"
    configure aarch64
    compile "$cross" "${targets[@]}" backend-openmp backend-cuda-sim
    "$root/.ci/aarch64" "$build" "$cross" "$every"
}

case ${1:-build} in
run | crosscheck | detect | package | aarch64) "command_$1" "${@:2}" ;;
fuzz-parsers) command_fuzz_parsers "${@:2}" ;;
build | test | sanitize | lint | bundle)
    (($# <= 1)) || die "$1 takes no arguments" 2
    "command_${1:-build}"
    ;;
help | -h | --help) usage ;;
*)
    usage >&2
    die "there is no command '$1'" 2
    ;;
esac
