#!/usr/bin/env bash
# Runs the end-to-end and GPU tests on a real GPU, from a bundle or from a finished build.
#
# usage: scripts/test-gpu.sh [PYTEST_ARGUMENTS...]
# With arguments, runs what they select, as in: tests/gpu/test_examples.py -k diff
# PYTHON names the interpreter. Tests of a framework that it lacks are skipped. If it lacks pytest
# or pytest-xdist, those of the bundle serve.
set -euo pipefail
# shellcheck source=scripts/build-folder.sh
source "$(dirname "$0")/build-folder.sh"
require_build
cd "$root"

python=${PYTHON:-python3}
runner=(-m pytest)
if ! "$python" -c 'import pytest, xdist' 2>/dev/null; then
  if [[ -d $root/python ]]; then
    # Not through PYTHONPATH, which recorded programs would inherit. The machine's own plug-ins
    # may need another pytest, and this one may use what a newer Python deprecates.
    export PYTEST_DISABLE_PLUGIN_AUTOLOAD=1
    runner=(-c 'import sys; sys.path[0] = sys.argv.pop(1); import pytest; sys.exit(pytest.main())'
      "$root/python" -p xdist.plugin -W ignore::DeprecationWarning:_pytest.assertion.rewrite)
  elif [[ -z ${PYTHON:-} ]]; then
    python=/usr/bin/python3 # The one that scripts/setup.sh installs pytest for
  fi
fi
export CUDATAP_BUILD=$build CUDATAP_TEST_GPU=1
pytest=("$python" -B "${runner[@]}" -q -p no:cacheprovider --tb=short)
# Each worker keeps a recorded program and its collector busy.
workers=$((($(nproc) + 1) / 2))

if [[ $# -gt 0 ]]; then
  exec "${pytest[@]}" -n "$workers" "$@"
fi

# xdist hands out neighbouring tests together, which would queue the few slow ones on one worker.
frameworks=tests/gpu/test_frameworks.py
# It keeps all cores busy by itself.
baselines=tests/gpu/test_baselines.py
log=$(mktemp)
trap 'rm -f "$log"' EXIT
"${pytest[@]}" -n "$workers" "$frameworks" >"$log" 2>&1 &
status=0
"${pytest[@]}" -n "$workers" --ignore "$frameworks" --ignore "$baselines" tests || status=$?
wait $! || status=$?
cat "$log"
"${pytest[@]}" "$baselines" || status=$?
exit "$status"
