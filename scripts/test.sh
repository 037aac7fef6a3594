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

# What nvcc makes is the same in every build. See cmake/nvcc-once.sh.
CUDATAP_NVCC_STORE=$(mktemp -d)
export CUDATAP_NVCC_STORE
trap 'rm -rf "$CUDATAP_NVCC_STORE"' EXIT

# build_and_test FOLDER SANITIZERS [CMAKE_OPTION...]
build_and_test() {
  local folder=$1 sanitizers=$2 options=(-DCUDATAP_UNITY=ON "${@:3}") launcher=()
  # Optimising instrumented code takes far longer than the tests gain from it.
  [[ -z $sanitizers ]] || options+=(-DCMAKE_BUILD_TYPE=Debug -DCMAKE_{C,CXX}_FLAGS_DEBUG=-g1)
  # GCC 12's sanitizers cannot lay out their shadow where the kernel randomises by 32 bits.
  if [[ -n $sanitizers ]] && setarch -R true 2>/dev/null; then
    launcher=(setarch -R)
  fi

  configure "$folder" -DBUILD_TESTING=ON -DCUDATAP_SANITIZE="$sanitizers" "${options[@]}"
  cmake --build "$folder" --parallel "$jobs"
  # Verbose, since a program's own summary is what tells of the tests that it skipped.
  "${launcher[@]}" ctest --test-dir "$folder" --parallel "$jobs" --exclude-regex '^e2e$' \
    --verbose --no-tests=error

  # Not through ctest, which would hide what pytest skipped.
  local python
  python=$(sed -n 's/^CUDATAP_PYTHON:[A-Z]*=//p' "$folder/CMakeCache.txt")
  CUDATAP_BUILD=$folder CUDATAP_SANITIZE=$sanitizers CUDATAP_TEST_GPU=0 \
    "$python" -B -m pytest -q -p no:cacheprovider -n "$jobs" tests
}

for mode in "$@"; do
  echo "== Tests: $mode"
  started=$SECONDS
  case $mode in
    plain) build_and_test "$build" "" ;;
    asan) build_and_test "$build-asan" address,undefined ;;
    tsan)
      # The threads are in the library. The program's few have a unit test of their own.
      configure "$build" -DCUDATAP_UNITY=ON
      cmake --build "$build" --parallel "$jobs" --target cudatap
      build_and_test "$build-tsan" thread -DCUDATAP_PLAIN_PROGRAM="$build/bin/cudatap"
      ;;
  esac
  echo "== Passed: $mode, in $((SECONDS - started)) s"
done
echo "The tests that need a GPU were skipped. With one, run scripts/test-gpu.sh."
