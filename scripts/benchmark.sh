#!/usr/bin/env bash
# Measures what recording costs on a real GPU, from a bundle or from a finished build.
#
# usage: scripts/benchmark.sh [--help] [--quick] [--json FILE] [PART...]
set -euo pipefail
# shellcheck source=scripts/build-folder.sh
source "$(dirname "$0")/build-folder.sh"
require_build

exec "${PYTHON:-python3}" -B "$root/tests/bench/launch_cost.py" --build "$build" "$@"
