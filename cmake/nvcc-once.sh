#!/usr/bin/env bash
# Runs an nvcc command, or copies what the same command made in another build folder. Builds share
# through the folder $CUDATAP_NVCC_STORE. That must not outlive an edit: headers are not compared.
#
# usage: cmake/nvcc-once.sh BUILD OUTPUT NVCC ARGUMENT...
set -euo pipefail

build=$1 output=$2
shift 2
[[ -n ${CUDATAP_NVCC_STORE:-} ]] || exec "$@" -o "$output"

# An input that the build made can differ between builds, so its content counts too.
describe() {
  echo "${PWD#"$build"} ${output#"$build"} $1"
  for argument in "${@:2}"; do
    echo "${argument//"$build"/}"
    [[ ! -f $argument ]] || sha256sum <"$argument"
  done
}
stored=$CUDATAP_NVCC_STORE/$(describe "$@" | sha256sum | cut -d ' ' -f 1)

if [[ -f $stored ]]; then
  cp --remove-destination "$stored" "$output"
else
  "$@" -o "$output"
  cp "$output" "$stored"
fi
