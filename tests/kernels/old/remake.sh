#!/usr/bin/env bash
# Makes the fixtures for sm_50 to sm_70 anew: a cubin of kernels.ptx, and the lines of disassembly
# that can have a constant operand, of those kernels and of ../driver_fields.cu.
#
# usage: tests/kernels/old/remake.sh FOLDER
# FOLDER has ptxas and nvdisasm of CUDA 12.4, as after
#   micromamba create -p FOLDER/.. -c conda-forge cuda-nvcc-tools=12.4 cuda-nvdisasm=12.4
set -euo pipefail

tools=$(realpath "${1:?usage: $0 FOLDER}")
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

listing() {
  "$tools/nvdisasm" -c "$1" | grep -E '^\.text\.|c\[|TLD' | tr -s ' '
}

for sm in 50 60 70; do
  "$tools/ptxas" -arch="sm_$sm" kernels.ptx -o "sm_$sm.cubin"
  listing "sm_$sm.cubin" >"sm_$sm.sass"

  flags=()
  [[ $sm -ge 70 ]] || flags=(-DBEFORE_VOLTA)
  nvcc -arch=compute_75 "${flags[@]}" -ptx ../driver_fields.cu -o "$scratch/fields.ptx"
  sed -i -e 's/^\.version .*/.version 8.4/' -e "s/^\.target .*/.target sm_$sm/" \
    -e 's/ \.ptr \.align [0-9]*//' "$scratch/fields.ptx"
  "$tools/ptxas" -arch="sm_$sm" "$scratch/fields.ptx" -o "$scratch/fields.cubin"
  listing "$scratch/fields.cubin" >"sm_$sm.driver_fields.sass"
done
