#!/usr/bin/env bash
# Builds cudatap and runs the tests that need no GPU: plain, under ASan with UBSan, and under TSan.
#
# usage: scripts/test.sh [plain] [asan] [tsan]
set -euo pipefail
# shellcheck source=scripts/build-folder.sh
source "$(dirname "$0")/build-folder.sh"

[[ $# -gt 0 ]] || set -- plain asan tsan
for mode in "$@"; do
  if [[ ! $mode =~ ^(plain|asan|tsan)$ ]]; then
    echo "usage: $0 [plain] [asan] [tsan]" >&2
    exit 2
  fi
done

"$root/scripts/setup.sh" tests
cd "$root"
jobs=$(nproc)

# What nvcc and nvdisasm make is the same in every build. See cmake/nvcc-once.sh and
# scripts/nvdisasm-once.sh.
CUDATAP_NVCC_STORE=$(mktemp -d)
export CUDATAP_NVCC_STORE
trap 'rm -rf "$CUDATAP_NVCC_STORE"' EXIT

# Optimising instrumented code takes far longer than the tests gain from it. UBSan's messages would
# double the size of the code, and the time that a process takes to start. So it traps instead, and
# ASan tells where.
sanitizer_flags="-g1 -fsanitize-undefined-trap-on-error"

units=(-DCUDATAP_UNITY=ON -DCUDATAP_JOIN="${CUDATAP_JOIN:-ON}")

# build_and_test FOLDER SANITIZERS UNIT_TESTS [CMAKE_OPTION...]
build_and_test() {
  local folder=$1 sanitizers=$2 unit_tests=$3 options=("${units[@]}" "${@:4}") launcher=()
  if [[ -n $sanitizers ]]; then
    options+=(-DCMAKE_BUILD_TYPE=Debug -DCMAKE_{C,CXX}_FLAGS_DEBUG="$sanitizer_flags")
    # GCC 12's sanitizers cannot lay out their shadow where the kernel randomises by 32 bits.
    ! setarch -R true 2>/dev/null || launcher=(setarch -R)
  fi

  configure "$folder" -DBUILD_TESTING=ON -DCUDATAP_SANITIZE="$sanitizers" \
    -DCUDATAP_UNIT_TESTS="$unit_tests" "${options[@]}"
  # Huge pages save the compilers a few percent.
  GLIBC_TUNABLES=glibc.malloc.hugetlb=1 cmake --build "$folder" --parallel "$jobs"
  if [[ $unit_tests == ON ]]; then
    # Verbose, since a program's own summary is what tells of the tests that it skipped.
    ASAN_OPTIONS=handle_sigill=1 "${launcher[@]}" ctest --test-dir "$folder" --parallel "$jobs" \
      --exclude-regex '^e2e$' --verbose --no-tests=error
  else
    echo "The unit tests are left to the asan build."
  fi

  # Not through ctest, which would hide what pytest skipped.
  local python
  python=$(sed -n 's/^CUDATAP_PYTHON:[A-Z]*=//p' "$folder/CMakeCache.txt")
  CUDATAP_BUILD=$folder CUDATAP_SANITIZE=$sanitizers CUDATAP_TEST_GPU=0 \
    "$python" -B -m pytest -q -p no:cacheprovider -n "$jobs" tests
}

# It compiles instrumented code faster than GCC and than Clang 22. A folder keeps its first compiler.
prefer_clang() {
  [[ -z ${CXX:-} && -f $(clang++-19 -print-file-name=libclang_rt.asan-x86_64.so 2>/dev/null) ]] ||
    return 0
  export CC=clang-19 CXX=clang++-19
  # GNU ld takes eight times as long for each program with cmd/ in it.
  ! command -v ld.lld >/dev/null || linker=(-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld)
  # Its runtime looks only for the symbolizer of its own version.
  ASAN_SYMBOLIZER_PATH=$(command -v llvm-symbolizer-19 || command -v llvm-symbolizer ||
    command -v addr2line)
  export ASAN_SYMBOLIZER_PATH
}

plain_unit_tests=ON
[[ " $* " != *' asan '* || -n ${CUDATAP_ALL_CASES:-} ]] || plain_unit_tests=OFF

for mode in "$@"; do
  echo "== Tests: $mode"
  started=$SECONDS
  case $mode in
    plain) build_and_test "$build" "" "$plain_unit_tests" ;;
    asan)
      (
        linker=()
        prefer_clang
        build_and_test "$build-asan" address,undefined ON "${linker[@]}"
      )
      ;;
    tsan)
      # The threads are in the library. Those of cudatap itself only read two runs at once.
      plain_program=
      if [[ -z ${CUDATAP_ALL_CASES:-} ]]; then
        echo "TSan leaves out cmd/: set CUDATAP_ALL_CASES=1"
        configure "$build" -DBUILD_TESTING=ON "${units[@]}"
        cmake --build "$build" --parallel "$jobs" --target cudatap print_in_flight
        plain_program=$build/bin/cudatap
      fi
      build_and_test "$build-tsan" thread ON -DCUDATAP_PLAIN_PROGRAM="$plain_program"
      ;;
  esac
  echo "== Passed: $mode, in $((SECONDS - started)) s"
done
echo "The tests that need a GPU were skipped. With one, run scripts/test-gpu.sh."
