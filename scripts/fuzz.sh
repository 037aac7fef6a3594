#!/usr/bin/env bash
# Builds the fuzzers with ASan and UBSan, and runs them one after the other. See docs/fuzzing.md.
#
# usage: scripts/fuzz.sh [TARGET...]
# CUDATAP_FUZZ_SECONDS is the CPU time of each (default: 300).
set -euo pipefail
# shellcheck source=scripts/build-folder.sh
source "$(dirname "$0")/build-folder.sh"
cd "$root"

mapfile -t every < <(sed -n 's/^CUDATAP_FUZZ_TARGET(\(.*\))/\1/p' tests/fuzz/targets/targets.def)
[[ $# -gt 0 ]] || set -- "${every[@]}"
for target in "$@"; do
  if [[ " ${every[*]} " != *" $target "* ]]; then
    echo "usage: $0 [TARGET...], of: ${every[*]}" >&2
    exit 2
  fi
done
seconds=${CUDATAP_FUZZ_SECONDS:-300}
folder=$build-fuzz

build_fuzzers() {
  local linker=()
  ! command -v ld.lld >/dev/null || linker=(-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld)
  # As in scripts/test.sh, UBSan traps and ASan tells where.
  CC=${CC:-clang-19} CXX=${CXX:-clang++-19} configure "$folder" "${linker[@]}" -DCUDATAP_FUZZ=ON \
    -DCUDATAP_SANITIZE=address,undefined -DCUDATAP_UNITY=ON -DCUDATAP_UNIT_TESTS=OFF \
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_{C,CXX}_FLAGS_DEBUG="-O1 -g1 -fsanitize-undefined-trap-on-error"
  cmake --build "$folder" --parallel "$(nproc)" --target "${@/#/fuzz_}"
}

# Fails once the process has ended.
cpu_seconds_of() {
  local fields
  { read -ra fields <"/proc/$1/stat"; } 2>/dev/null || return
  echo $(((fields[13] + fields[14]) / $(getconf CLK_TCK)))
}

# The corpus stays, so that a later run goes on from there. libFuzzer's own limit counts the wall.
fuzz() {
  local target=$1 log=$folder/findings/$1.log options=() pid used spent=0
  mkdir -p "$folder/corpus/$target" "$folder/findings"
  [[ ! -f tests/fuzz/seeds/$target.dict ]] || options=("-dict=tests/fuzz/seeds/$target.dict")
  ASAN_OPTIONS=handle_sigill=1:handle_abort=1 env --default-signal=INT "$folder/tests/fuzz/fuzz_$target" \
    "${options[@]}" -timeout=20 -malloc_limit_mb=512 -print_final_stats=1 -print_funcs=0 \
    "-artifact_prefix=$folder/findings/$target-" "$folder/corpus/$target" "$folder/seeds/$target" \
    >"$log" 2>&1 &
  pid=$!
  while used=$(cpu_seconds_of "$pid"); do
    spent=$used
    ((spent < seconds)) || kill -USR1 "$pid" 2>/dev/null || true
    sleep 1
  done
  if ! wait "$pid"; then
    echo "$target: a finding after $spent s, told in $log" >&2
    return 1
  fi
  echo "$target: $spent s, $(sed -n 's/^stat::number_of_executed_units: *//p' "$log") inputs," \
    "$(grep -oP 'cov: \K\d+' "$log" | tail -n 1) edges"
}

if [[ ! -x $build/tests/programs/scenarios ]]; then
  echo "$0: the seeds come from a build with tests: run scripts/test.sh plain" >&2
  exit 2
fi
build_fuzzers "$@"
CUDATAP_BUILD=$build python3 -B tests/fuzz/seeds.py "$folder/seeds" "$@"
ASAN_SYMBOLIZER_PATH=$(command -v llvm-symbolizer-19 || command -v llvm-symbolizer ||
  command -v addr2line)
export ASAN_SYMBOLIZER_PATH

status=0
for target in "$@"; do
  fuzz "$target" || status=1
done
exit "$status"
