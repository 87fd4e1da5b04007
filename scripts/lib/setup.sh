# shellcheck shell=bash
# Set-up that scripts/run, scripts/test and scripts/lint share. It prints to standard error only
# and leaves standard input alone, so that scripts/run works in a pipe.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck disable=SC2034  # for the scripts that source this one
build="$root/build"
system_python=$(PATH=/usr/bin:$PATH command -v python3 || echo /usr/bin/python3)
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

say() { echo "gpureco: $*" >&2; }

is_debian_12() {
  grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release
}

# Prints the packages of the groups named in scripts/packages.txt that are not known to be there.
missing_packages() {
  local group package _
  while read -r group package _; do
    [[ " $* " == *" $group "* ]] || continue
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || echo "$package"
  done <"$root/scripts/packages.txt"
}

# Where it cannot install, it lists: the build may well succeed with the machine's own versions.
install_packages() {
  local missing as_root=()
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  if ! is_debian_12; then
    say "this is not Debian 12, so nothing is installed. If the build fails, install this"
    say "system's equivalents of: ${missing[*]}"
    return 0
  fi
  if ((EUID != 0)); then
    as_root=(sudo)
    command -v sudo >/dev/null || {
      say "there is no sudo. If the build fails, run as root: apt-get install ${missing[*]}"
      return 0
    }
  fi
  say "installing ${missing[*]}"
  "${as_root[@]}" apt-get -qq update </dev/null >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install --no-install-recommends "${missing[@]}" </dev/null >&2
}

a_device_takes_spirv() {
  clinfo --raw 2>/dev/null | grep 'CL_DEVICE_IL_VERSION.*SPIR-V' >/dev/null
}

# Debian's PoCL runs source only. Only the tests look into .deps/pocl.
install_spirv_runtime() {
  local prefix="$root/.deps/pocl" conda
  [[ -e "$prefix/etc/OpenCL/vendors/pocl.icd" ]] && return 0
  a_device_takes_spirv && return 0
  for conda in micromamba mamba conda; do
    command -v "$conda" >/dev/null || continue
    say "installing conda-forge's PoCL in .deps/pocl for the SPIR-V tests"
    "$conda" create -q -y -p "$prefix" --override-channels -c conda-forge pocl-cpu=7.1 \
      </dev/null >&2 && return 0
    say "$conda could not install it"
  done
  say "no OpenCL device takes SPIR-V, so those tests will skip; micromamba, mamba or conda can"
  say "provide one"
}

# Debian has neither uproot nor pyarrow. Only tests look into .deps/analysis, whose Python is of the
# system's version so that it imports the same build of the package.
install_analysis_tools() {
  local prefix="$root/.deps/analysis" conda version
  [[ -x "$prefix/bin/python" ]] && return 0
  version=$("$system_python" -c 'import sys; print("%d.%d" % sys.version_info[:2])') || return 0
  for conda in micromamba mamba conda; do
    command -v "$conda" >/dev/null || continue
    say "installing conda-forge's uproot, pyarrow, pandas and matplotlib in .deps/analysis"
    "$conda" create -q -y -p "$prefix" --override-channels -c conda-forge "python=$version" \
      uproot=5 pyarrow-core=25 libparquet=25 pandas=3 matplotlib-base=3 </dev/null >&2 && return 0
  done
  say "there is no uproot, so the tests with ROOT and Parquet files will skip; micromamba, mamba or"
  say "conda can provide it"
}

# Runs a command and shows what it printed only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1 </dev/null) || {
    echo "$output" >&2
    return 1
  }
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
  local folder=$1 generator=()
  shift
  if [[ ! -e "$folder/CMakeCache.txt" ]] && command -v ninja >/dev/null; then
    generator=(-G Ninja)
  fi
  quietly cmake -S "$root" -B "$folder" "${generator[@]}" "$@"
}

# compile FOLDER [TARGET...]
compile() {
  local folder=$1
  shift
  cmake --build "$folder" --parallel "$jobs" --target "${@:-all}" </dev/null >&2
}

# run_tests FOLDER [CTEST_OPTION...]
run_tests() {
  ctest --test-dir "$1" --parallel "$jobs" --output-on-failure --no-tests=error "${@:2}"
}
