#!/usr/bin/env bash
# Makes the recordings that the demo and the tests read where there is no GPU. Run it on a GPU
# machine that has nvcc, PyTorch and xxhsum, then copy FOLDER/examples and FOLDER/tests over the
# repository's.
#
# usage: scripts/record-examples.sh FOLDER
set -euo pipefail

if [[ $# -ne 1 ]]; then
  echo "usage: $0 FOLDER" >&2
  exit 2
fi
# shellcheck source=scripts/build-folder.sh
source "$(dirname "$0")/build-folder.sh"
require_build
mkdir -p "$1/examples/recordings" "$1/tests/recordings"
output=$(cd "$1" && pwd)

# A run names its program's path and its host. Neither should tell of the machine that made it.
scratch=$(mktemp -d /tmp/cudatap.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
cp "$build"/tests/programs/{graph_scenarios,*.so,*.cubin,*.fatbin} \
  "$root"/examples/{add,blur}.cu "$root"/tests/gpu/frameworks/torch_{step,leftovers,attention}.py \
  "$root"/tests/gpu/frameworks/digest.py "$scratch"
cd "$scratch"
# Here, so that the sources are where the debug information says.
nvcc -o add add.cu
nvcc -g -o blur blur.cu
cp -R "$root/tests/gpu/programs" .
nvcc -g -arch=native -DTABLE_SIZE=9 -o banks programs/probes/banks.cu
nvcc -g -arch=native --extended-lambda -o pointers programs/verdicts/pointers.cu
nvcc -g -lineinfo -arch=native -o nans programs/verdicts/nans.cu
nvcc -g -lineinfo -arch=native -o faults programs/verdicts/faults.cu
nvcc -g -arch=native -o replayed programs/replayed.cu

failed=0
record() {
  local file=$1
  shift
  if "$build/bin/cudatap" run --quiet -o run.json "$@"; then
    sed -E '0,/"host":"[^"]*"/s//"host":"gpu-host"/' run.json >"$output/$file"
  else
    echo "$0: could not record $file" >&2
    failed=1
  fi
}

record examples/recordings/a.json ./blur 6
record examples/recordings/b.json ./blur 8
record tests/recordings/add-10-15.json ./add 10 15
record tests/recordings/add-10-15-again.json ./add 10 15
record tests/recordings/add-10-15-aslr.json --keep-aslr ./add 10 15
record tests/recordings/add-10-16.json ./add 10 16
record tests/recordings/blur-timing-verify.json --timing --verify ./blur 6
record tests/recordings/measured-banks.json --read-banks --launch-skip 18 ./banks 528
record tests/recordings/graph.json ./graph_scenarios unseen conditional
record tests/recordings/graph-workspace.json --stacks ./pointers workspace
record tests/recordings/lambda-with-copy.json ./pointers this-healthy
record tests/recordings/nan-padding.json --nan --stacks ./nans padding
record tests/recordings/nan-sentinel.json --nan --stacks ./nans sentinel
record tests/recordings/torch-attention.json python3 torch_attention.py
record tests/recordings/torch-step.json python3 torch_step.py
record tests/recordings/torch-leftovers.json --keep-aslr python3 torch_leftovers.py
record tests/recordings/torch-leftovers-again.json --keep-aslr python3 torch_leftovers.py
# cupy-pool*.json and jax-pool*.json are runs of the workloads that got other blocks by chance.

"$build/bin/cudatap" run --quiet -o captured.json --capture . ./replayed variables
sed -Ei '0,/"host":"[^"]*"/s//"host":"gpu-host"/' captured.json
tar --owner=0 --group=0 -cJf "$output/tests/recordings/captured.tar.xz" captured.json{,.d}

mkdir faulted
record_fault() {
  "$build/bin/cudatap" run --quiet -o "faulted/$1.json" "${@:2}" ./faults "$1" || true
  sed -Ei '0,/"host":"[^"]*"/s//"host":"gpu-host"/' "faulted/$1.json"
}
for name in rays slice graph steps; do record_fault "$name" --crash; done
for name in past-end overrun loop callee shared trap; do
  record_fault "$name" --crash --max-dump 1M
done
record_fault poll --timeout 5
"$root/scripts/pack_faults.py" "$output/tests/recordings/faults.tar.xz" \
  programs/verdicts/faults.cu faulted/*.json
exit "$failed"
