#!/usr/bin/env bash
# Runs the end-to-end and GPU tests on a real GPU, from a bundle or from a finished build.
#
# usage: scripts/test-gpu.sh [PYTEST_ARGUMENTS...]
# With arguments, runs what they select, as in: tests/gpu/test_examples.py -k diff
# PYTHON names the interpreter. It needs pytest and pytest-xdist; tests of a framework that it
# lacks are skipped.
set -euo pipefail
# shellcheck source=scripts/build-folder.sh
source "$(dirname "$0")/build-folder.sh"
require_build
cd "$root"

python=${PYTHON:-python3}
if [[ -z ${PYTHON:-} ]] && ! python3 -c 'import xdist' 2>/dev/null; then
  python=/usr/bin/python3 # The one that scripts/setup.sh installs pytest for
fi
export CUDATAP_BUILD=$build CUDATAP_TEST_GPU=1
pytest=("$python" -B -m pytest -q -p no:cacheprovider --tb=short)
# Each worker keeps a recorded program and its collector busy.
workers=$((($(nproc) + 1) / 2))

if [[ $# -gt 0 ]]; then
  exec "${pytest[@]}" -n "$workers" "$@"
fi

# xdist hands out neighbouring tests together, which would queue the few slow ones on one worker.
frameworks=tests/gpu/test_frameworks.py
log=$(mktemp)
trap 'rm -f "$log"' EXIT
"${pytest[@]}" -n "$workers" "$frameworks" >"$log" 2>&1 &
status=0
"${pytest[@]}" -n "$workers" --ignore "$frameworks" tests || status=$?
wait $! || status=$?
cat "$log"
exit "$status"
