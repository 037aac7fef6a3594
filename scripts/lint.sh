#!/usr/bin/env bash
# Checks the format and style of all code, tests included. Every finding is an error.
#
# usage: scripts/lint.sh [format] [python] [page] [shell] [cuda] [tidy]
set -euo pipefail
# shellcheck source=scripts/build-folder.sh
source "$(dirname "$0")/build-folder.sh"

[[ $# -gt 0 ]] || set -- format python page shell cuda tidy
for check in "$@"; do
  if [[ ! $check =~ ^(format|python|page|shell|cuda|tidy)$ ]]; then
    echo "usage: $0 [format] [python] [page] [shell] [cuda] [tidy]" >&2
    exit 2
  fi
done

"$root/scripts/setup.sh" tests lint
cd "$root"
jobs=$(nproc)
# The tests are built as units, which lists no compile commands for the sources themselves.
build=$build-lint
folders=(cmake cmd common interposer tests examples scripts)

# sources EXTENSION...: the largest first, so that no core is left with a long one at the end.
sources() {
  for extension in "$@"; do
    find "${folders[@]}" -name "*.$extension" -printf '%s %p\0'
  done | sort -znr | cut -zd ' ' -f 2-
}

# Clang counts the warnings that it hid in system headers, a line for every file.
without_counts() {
  "$@" 2>&1 | sed -E '/^[0-9]+ warnings? generated/d'
}

lint_format() {
  sources c cpp h cu cuh js | xargs -0 clang-format --dry-run --Werror
}

lint_python() {
  local typed status=0
  flake8 "${folders[@]}" || status=1
  mapfile -d '' typed < <(sources py | grep -zP '^(?!tests/)|^tests/(bench/|browser)')
  mypy "${typed[@]}" || status=1
  return "$status"
}

# The scripts of the report page, with the types that can be inferred.
lint_page() {
  tsc --project cmd/render/html/page/jsconfig.json
}

lint_shell() {
  sources sh | xargs -0 shellcheck .ci/run
}

lint_cuda() {
  configure "$build" -DBUILD_TESTING=ON >/dev/null || return
  local tidy toolkit cupti
  tidy=$(command -v clang-tidy-22 || echo clang-tidy)
  toolkit=$(sed -n 's/^CUDAToolkit_BIN_DIR:[A-Z]*=//p' "$build/CMakeCache.txt")/..
  cupti=$(sed -n 's/^CUPTI_INCLUDE_DIR:[A-Z]*=//p' "$build/CMakeCache.txt")
  sources cu | without_counts xargs -0 -P "$jobs" -I {} "$tidy" --quiet {} -- \
    -x cuda -std=c++17 --cuda-host-only -nocudainc -nocudalib -Wno-unknown-cuda-version \
    -idirafter "$toolkit/include" -idirafter "$cupti" -include scripts/nvcc_builtins.h
}

lint_tidy() {
  configure "$build" -DBUILD_TESTING=ON >/dev/null || return
  cmake --build "$build" --target cudatap_generated_sources >/dev/null || return
  sources c cpp | xargs -0 python3 -B scripts/tidy.py "$build"
}

failed=()
for check in "$@"; do
  echo "== Lint: $check"
  case $check in
    format) lint_format ;;
    python) lint_python ;;
    page) lint_page ;;
    shell) lint_shell ;;
    cuda) lint_cuda ;;
    tidy) lint_tidy ;;
  esac || failed+=("$check")
done
if [[ ${#failed[@]} -gt 0 ]]; then
  echo "== Failed: ${failed[*]}" >&2
  exit 1
fi
echo "== Passed: lint, in $SECONDS s"
