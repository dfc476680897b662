# shellcheck shell=bash
# What scripts/run, scripts/test and .ci/run share: packages, and the build in build/.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build

say() { printf 'bulkhead: %s\n' "$*" >&2; }

apt_options=()

# Installs those of the named apt packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "this system has no apt; assuming that it has the equivalents of: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      say "there is no sudo here; as root, run: apt-get install ${missing[*]}"
      return 1
    fi
    as_root=(sudo)
  fi
  say "installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq || say "some package lists could not be updated; trying those at hand"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    "${apt_options[@]}" "${missing[@]}"
}

# The same, but their services are neither started nor enabled: the tools that would do so are hidden from dpkg.
install_packages_without_services() (
  stubs=$(mktemp -d)
  trap 'rm -r "$stubs"' EXIT
  for tool in invoke-rc.d update-rc.d deb-systemd-invoke deb-systemd-helper; do ln -s /bin/true "$stubs/$tool"; done
  apt_options=(-o "DPkg::Path=$stubs:/usr/sbin:/usr/bin:/sbin:/bin")
  install_packages "$@"
)

# Installs what the build needs, and any further packages named.
install_build_packages() {
  local boost=1.83
  # Debian 12's unversioned Boost, 1.74, is too old.
  if grep -qs '^VERSION_CODENAME=bookworm' /etc/os-release; then boost=1.81; fi
  install_packages g++ cmake ninja-build "libboost$boost-dev" "libboost-context$boost-dev" libspdlog-dev libfmt-dev \
    libyaml-cpp-dev libcli11-dev libxxhash-dev "$@"
}

# Installs what the build and its tests need, and any further packages named.
install_test_packages() {
  install_build_packages libgtest-dev libgmock-dev nlohmann-json3-dev python3-pytest python3-numpy \
    python3-jsonschema python3-yaml groff-base "$@"
}

# Prints how many compilers fit: one a core, and one for each 1.5 GiB of memory that is free to this container.
parallel_jobs() {
  local free_kib limit cores jobs
  free_kib=$(awk '/^MemAvailable:/ { print $2 }' /proc/meminfo)
  limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null || true)
  if [[ $limit =~ ^[0-9]+$ ]] && ((limit / 1024 < free_kib)); then free_kib=$((limit / 1024)); fi
  cores=$(nproc)
  jobs=$((free_kib / (1536 * 1024)))
  echo $((jobs < 1 ? 1 : jobs > cores ? cores : jobs))
}

# Has new builds of the checkout in this folder share their objects with those of any other, if there is a ccache.
use_ccache() {
  command -v ccache >/dev/null || return 0
  export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$1 CCACHE_NOHASHDIR=1
}

built_with_cuda() { grep -q 'BULKHEAD_HAS_CUDA=1' "$build/compile_commands.json"; }

# Configures with the given CMake options, and builds.
build_project() {
  cmake -S "$root" --preset release --log-level=WARNING "$@"
  built_with_cuda || say "no CUDA toolkit (12.4 or later) was found, so only the cpu device is built and used"
  cmake --build "$build" --parallel "$(parallel_jobs)"
}
