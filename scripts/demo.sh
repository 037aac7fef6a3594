#!/usr/bin/env bash
# Builds cudatap, records an example twice with one input changed, and shows the difference.
set -euo pipefail
# shellcheck source=scripts/build-folder.sh
source "$(dirname "$0")/build-folder.sh"

"$root/scripts/setup.sh"
# A folder that has tests keeps them, or they would stay behind and grow stale.
options=()
[[ -f $build/CMakeCache.txt ]] || options=(-DBUILD_TESTING=OFF -DCUDATAP_UNITY=ON)
configure "$build" "${options[@]}"
cmake --build "$build" --parallel "$(nproc)"
PATH=$build/bin:$PATH

show_and_run() {
  printf '\n$ %s\n' "$*"
  "$@"
}

cd "$build/examples"
if problem=$(./blur 6 2>&1); then
  show_and_run cudatap run -o a.json ./blur 6
  show_and_run cudatap run -o b.json ./blur 8
else
  printf '\nNo usable GPU here (%s).\n' "$problem"
  echo "These are recordings of './blur 6' and './blur 8' that were made on a real one."
  cd "$root/examples/recordings"
fi

status=0
show_and_run cudatap diff a.json b.json || status=$?
if [[ $status -ne 1 ]]; then
  echo "$0: diff exited with $status, but should have found the changed weight" >&2
  exit 1
fi
printf '\nNext: %q show %q --launch 1\n' "$build/bin/cudatap" "$PWD/a.json"
