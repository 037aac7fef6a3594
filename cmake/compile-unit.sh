#!/usr/bin/env bash
# Runs a compile command. Where the source is one of CMake's unity files and does not compile, as
# when two of its files share a local name, it compiles them one by one into the same object.
#
# usage: cmake/compile-unit.sh COMPILER OPTION... [-MF DEPFILE] -o OBJECT -c SOURCE
set -euo pipefail

unit=${*: -1}
[[ $unit == */Unity/unity_* ]] || exec "$@"

if messages=$("$@" 2>&1); then
  [[ -z $messages ]] || echo "$messages" >&2
  exit 0
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
compile=() depfile=$scratch/unused
while [[ $# -gt 0 ]]; do
  case $1 in
    -MF) compile+=(-MF "$scratch/depfile") && depfile=$2 && shift ;;
    -o) object=$2 && shift ;;
    -c) shift ;;
    *) compile+=("$1") ;;
  esac
  shift
done

mapfile -t sources < <(sed -n 's/^#include "\(.*\)"$/\1/p' "$unit")
: >"$scratch/depfile"
: >"$depfile"
parts=()
for source in "${sources[@]}"; do
  parts+=("$scratch/${#parts[@]}.o")
  "${compile[@]}" -o "${parts[-1]}" -c "$source"
  cat "$scratch/depfile" >>"$depfile"
done
ld -r -o "$object" "${parts[@]}"

echo "Note: ${sources[0]%/*} was compiled file by file, which is slower. As one unit:"
grep -m 5 'error' <<<"$messages" || echo "$messages"
