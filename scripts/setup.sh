#!/usr/bin/env bash
# Checks for the CUDA toolkit, and installs the Debian or Ubuntu packages that are missing.
# For the tests it also puts nvdisasm into .tools/, if the toolkit came without it.
#
# usage: scripts/setup.sh [tests] [lint]
set -euo pipefail

fail() {
  echo "$1" >&2
  exit 1
}

# PACKAGE:COMMAND where a copy from elsewhere serves as well.
wanted=(g++:g++ cmake:cmake ninja-build:ninja libcli11-dev libspdlog-dev libfmt-dev
  nlohmann-json3-dev libsimdjson-dev libzstd-dev liblz4-dev libxxhash-dev libiberty-dev libdw-dev)
for purpose in "$@"; do
  case $purpose in
    tests) wanted+=(libgtest-dev libgmock-dev python3-pytest python3-pytest-xdist
      python3-jsonschema jq:jq openmpi-bin:mpirun binutils:readelf
      python3-pandas dpkg-dev:dpkg-shlibdeps file:file man-db:man zsh:zsh bash-completion) ;;
    lint) wanted+=(clang-format:clang-format clang-tidy:clang-tidy flake8:flake8 mypy:mypy
      shellcheck:shellcheck node-typescript:tsc) ;;
    *) fail "usage: $0 [tests] [lint]" ;;
  esac
done

# The one that CMake will choose, so that nvcc need not be on PATH.
find_nvcc() {
  local candidate versioned
  mapfile -t versioned < <(printf '%s\n' /usr/local/cuda-*/bin/nvcc | sort -rV)
  for candidate in "${CUDAToolkit_ROOT:+$CUDAToolkit_ROOT/bin/nvcc}" "$(command -v nvcc)" \
    "${CUDA_PATH:+$CUDA_PATH/bin/nvcc}" /usr/local/cuda/bin/nvcc "${versioned[@]}"; do
    [[ -x $candidate ]] && echo "$candidate" && return
  done
  return 1
}
nvcc=$(find_nvcc) ||
  fail "No CUDA toolkit found: install it from developer.nvidia.com, or put its nvcc on PATH."
needed=12.4 needs="cudatap needs"
[[ $# -eq 0 ]] || needed=13.0 needs="The tests need"
if [[ $("$nvcc" --version) =~ release\ ([0-9]+\.[0-9]+) ]] &&
  ! printf '%s\n' "$needed" "${BASH_REMATCH[1]}" | sort -CV; then
  fail "$needs CUDA $needed or newer, but $nvcc is ${BASH_REMATCH[1]}: install one from \
developer.nvidia.com, and put its nvcc first on PATH."
fi

# tests/disassembler.py looks in the same places. Without nvdisasm, the tests that need it skip.
provide_nvdisasm() {
  local tools candidate
  tools=$(realpath "$(dirname "$0")/..")/.tools
  for candidate in "${CUDATAP_NVDISASM:-}" nvdisasm "$(dirname "$(realpath "$nvcc")")/nvdisasm" \
    "$tools/bin/nvdisasm"; do
    command -v "$candidate" >/dev/null && return
  done
  if command -v micromamba >/dev/null; then
    echo "Installing nvdisasm into $tools"
    micromamba create --quiet -y -p "$tools" -c conda-forge 'cuda-nvdisasm=13.0' ||
      fail "Could not install nvdisasm: see micromamba's message above."
  else
    echo "No nvdisasm found, so the tests that need it will skip. Install the toolkit's \
cuda-nvdisasm package, or install micromamba and run this again." >&2
  fi
}
[[ " $* " != *' tests '* ]] || provide_nvdisasm

if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
  echo "This is not Debian or Ubuntu. The build needs the equivalents of: ${wanted[*]%:*}" >&2
  exit 0
fi

is_installed() {
  [[ $(dpkg-query -W -f '${Status}' "$1" 2>/dev/null) == *'ok installed'* ]]
}

missing=()
for entry in "${wanted[@]}"; do
  package=${entry%:*}
  [[ $entry == *:* ]] && command -v "${entry#*:}" >/dev/null && continue
  is_installed "$package" || missing+=("$package")
done

install_packages() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  if [[ $EUID -ne 0 ]]; then
    command -v sudo >/dev/null || fail "Run as root: apt-get install $*"
    apt=(sudo "${apt[@]}")
  fi
  echo "Installing $*"
  # One unreachable source fails the update, though the packages may come from another.
  "${apt[@]}" update || true
  "${apt[@]}" install --yes --no-install-recommends "$@" ||
    fail "Could not install $*: see apt-get's message above."
}
[[ ${#missing[@]} -eq 0 ]] || install_packages "${missing[@]}"

# These only save time, or serve tests that skip aloud without them. Not every release has them, and
# apt may know of them only after the update above.
optional=()
[[ " $* " != *' tests '* ]] || optional+=(clang-19 libclang-rt-19-dev lld chromium)
[[ " $* " != *' lint '* ]] || optional+=(clang-tidy-22)
missing=()
for package in "${optional[@]}"; do
  is_installed "$package" || [[ -z $(apt-cache show "$package" 2>/dev/null) ]] ||
    missing+=("$package")
done
[[ ${#missing[@]} -eq 0 ]] || install_packages "${missing[@]}"
