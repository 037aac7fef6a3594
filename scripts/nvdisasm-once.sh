#!/usr/bin/env bash
# Runs NVDISASM, which takes half a second to start, or repeats what it printed for the same options
# and cubin. That is kept in the folder STORE.
#
# usage: scripts/nvdisasm-once.sh STORE NVDISASM ARGUMENT...
set -euo pipefail

store=$1 program=$2
shift 2

describe() {
  echo "$program"
  for argument in "$@"; do
    if [[ -f $argument ]]; then sha256sum <"$argument"; else echo "$argument"; fi
  done
}
stored=$store/$(describe "$@" | sha256sum | cut -d ' ' -f 1)
[[ ! -f $stored ]] || exec cat "$stored"

status=0
"$program" "$@" >"$stored.$$.out" 2>"$stored.$$.err" || status=$?
cat "$stored.$$.out"
cat "$stored.$$.err" >&2
# Messages name the file, so a run that has any is not kept.
[[ $status -ne 0 || -s $stored.$$.err ]] || mv "$stored.$$.out" "$stored"
exit "$status"
