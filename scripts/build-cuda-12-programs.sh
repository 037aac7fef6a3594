#!/usr/bin/env bash
# Builds the programs of tests/gpu/test_cuda_12.py into the build folder, with CUDA 12 toolkits that
# micromamba installs into .tools/.
#
# usage: scripts/build-cuda-12-programs.sh
set -euo pipefail
# shellcheck source=scripts/build-folder.sh
source "$(dirname "$0")/build-folder.sh"

sources=$root/tests/gpu/programs
for version in 12.1 12.8; do
  toolkit=$root/.tools/cuda-$version
  [[ -x $toolkit/bin/nvcc ]] || micromamba create --quiet -y -p "$toolkit" -c conda-forge \
    "cuda-version=$version" cuda-nvcc-impl cuda-cudart-static
  nvcc=("$toolkit/bin/nvcc" -std=c++17 -allow-unsupported-compiler)
  programs=$build/tests/gpu/cuda-$version
  mkdir -p "$programs"
  "${nvcc[@]}" -o "$programs/constants-jit" "$sources/constants.cu" -arch=compute_75
  "${nvcc[@]}" -o "$programs/constants-cubin" "$sources/constants.cu" -arch=sm_90
  "${nvcc[@]}" -o "$programs/launches" "$sources/launches.cu" -arch=sm_90
done
