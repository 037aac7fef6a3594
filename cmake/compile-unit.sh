#!/usr/bin/env bash
# Runs a compile command. Where the source is one of CMake's unity files and does not compile, as
# when two of its files share a local name, it compiles smaller parts into the same object: folder
# by folder if it has several, else file by file.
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
mapfile -t folders < <(dirname "${sources[@]}" | uniq)
if [[ ${#folders[@]} -eq 1 ]]; then
  parts=("${sources[@]}") how="was compiled file by file"
else
  parts=() how="and the next were compiled folder by folder"
  # They stay, since the object is said to depend on them.
  for folder in "${folders[@]}"; do
    parts+=("${unit%.*}_${#parts[@]}.cxx")
    for source in "${sources[@]}"; do
      [[ ${source%/*} != "$folder" ]] || echo "#include \"$source\""
    done >"${parts[-1]}"
  done
fi

: >"$scratch/depfile"
: >"$depfile"
objects=()
for part in "${parts[@]}"; do
  objects+=("$scratch/${#objects[@]}.o")
  "$0" "${compile[@]}" -o "${objects[-1]}" -c "$part"
  cat "$scratch/depfile" >>"$depfile"
done
ld -r -o "$object" "${objects[@]}"

echo "Note: ${folders[0]} $how, which is slower. As one unit:"
grep -m 5 'error' <<<"$messages" || echo "$messages"
