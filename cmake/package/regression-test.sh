#!/usr/bin/env bash
# The test that cudatap_add_regression_test adds. It writes STEM.json, STEM.xml and STEM.md.
#
# usage: regression-test.sh CUDATAP NAME BASELINE STEM DIFF_OPTION... -- RUN_OPTION... -- COMMAND...
set -uo pipefail

cudatap=$1 name=$2 baseline=$3 stem=$4
shift 4
diff_options=()
while [[ $1 != -- ]]; do
  diff_options+=("$1")
  shift
done
shift

# An earlier run and its reports must not pass for this one's.
rm -f "$stem.json" "$stem.xml" "$stem.md"
if [[ ! -e $baseline ]]; then
  echo "$baseline is missing: record it with cmake --build . --target $name-baseline" >&2
  exit 2
fi
# The program's exit code is in the run, where diff compares it.
"$cudatap" run -o "${stem//%/%%}.json" "$@"
exec "$cudatap" diff --junit "$stem.xml" --markdown "$stem.md" "${diff_options[@]}" \
  "$baseline" "$stem.json"
