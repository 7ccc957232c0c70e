# The system packages that each job needs, and how they get installed. Sourced by build.sh.
# shellcheck shell=bash disable=SC2034

# Each entry is a Debian 12 package, then a command that succeeds on any system that has its like.
build_packages=(
    'build-essential: hash cc c++'
    'cmake: hash cmake'
    'ninja-build: hash ninja'
    'pkg-config: hash pkg-config'
    'check: pkg-config check'
    'libcjson-dev: pkg-config libcjson'
    'libmpfr-dev: pkg-config mpfr'
    'librandom123-dev: has_header Random123/philox.h'
    'libsleef-dev: pkg-config sleef'
    'libopenblas-openmp-dev: pkg-config openblas'
    'libdnnl-dev: true' # optional, so no other system is asked for it
    'zlib1g-dev: true'  # optional too: it keeps a large report.html small
    'libboost-context-dev: has_header boost/context/fiber.hpp'
)
mpi_packages=(
    'libopenmpi-dev: pkg-config ompi-c'
    'openmpi-bin: hash mpirun'
)
detect_packages=(
    'jq: hash jq'
)
test_packages=(
    "${mpi_packages[@]}"
    "${detect_packages[@]}"
    'chromium: has_any chromium chromium-browser google-chrome'
    'chromium-driver: hash chromedriver'
    'graphviz: hash dot'
    'pahole: hash pdwtags'
    'locales: test -e /usr/share/i18n/locales/de_DE'
    'python3-jsonschema: has_module jsonschema'
    'python3-numpy: has_module numpy'
    'python3-selenium: has_module selenium'
)
crosscheck_packages=(
    'python3-venv: has_module ensurepip'
)
lint_packages=(
    "${mpi_packages[@]}"
    'clang-format: hash clang-format'
    'clang-tidy: hash clang-tidy'
    'libomp-dev: has_header omp.h'
    'jq: hash jq'
    'shellcheck: hash shellcheck'
    'python3-venv: has_module ensurepip'
)
fuzz_packages=(
    'clang: hash clang'
    'libclang-rt-dev: has_libfuzzer'
    'libomp-dev: has_header omp.h'
)
bundle_packages=(
    'patchelf: hash patchelf'
)
deb_packages=(
    'dpkg-dev: hash dpkg-shlibdeps'
    'file: hash file'
)
wheel_packages=(
    'python3-venv: has_module ensurepip'
)
install_test_packages=(
    "${bundle_packages[@]}"
    "${deb_packages[@]}"
    "${wheel_packages[@]}"
    'git: hash git'
    'libopenblas0: true' # which the .deb depends on, so that its test leaves nothing behind
    'mandoc: hash mandoc'
)
aarch64_packages=(
    'g++-aarch64-linux-gnu: hash aarch64-linux-gnu-g++'
    'qemu-user: hash qemu-aarch64'
)
# Unpacked for arm64 into a folder, and never installed.
sysroot_packages=(check libboost-context-dev libc6-dev libcjson-dev libdnnl-dev libmpfr-dev
    libopenblas-openmp-dev librandom123-dev libsleef-dev)

say() {
    echo "build.sh: $*" >&2
}

# die MESSAGE [STATUS]
die() {
    say "$1"
    exit "${2:-1}"
}

has_any() {
    [[ -n $(command -v "$@") ]]
}

has_header() {
    c++ -E -include "$1" -x c++ /dev/null
}

has_module() {
    PATH=/usr/bin:$PATH python3 -c "import $1"
}

has_libfuzzer() {
    clang -fsanitize=fuzzer -x c -o /dev/null - <<<'int LLVMFuzzerTestOneInput(void) { return 0; }'
}

is_debian() {
    grep -qsx 'ID=debian' /etc/os-release
}

# On Debian the very package counts: another OpenBLAS, for one, has threads of its own.
is_installed() {
    if is_debian; then
        dpkg-query --show --showformat '${db:Status-Status}\n' "${1%%:*}" | grep -x installed
    else
        eval "${1#*:}"
    fi
} >/dev/null 2>&1

# need ENTRIES: installs those that are missing, or names them and exits.
need() {
    local entry missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q)
    for entry; do
        is_installed "$entry" || missing+=("${entry%%:*}")
    done
    ((${#missing[@]})) || return 0

    is_debian || die "install your system's equivalents of these Debian packages: ${missing[*]}" 3
    if ((EUID != 0)); then
        has_any sudo || die "as root, run: apt-get install ${missing[*]}" 3
        apt=(sudo "${apt[@]}")
    fi
    say "installing ${missing[*]}"
    "${apt[@]}" update >&2 || say "could not update the lists of packages; trying those at hand"
    "${apt[@]}" install --yes --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}" \
        >&2 || die "could not install ${missing[*]}" 3
}
