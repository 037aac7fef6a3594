#!/usr/bin/env bash
# Makes a .deb and a tarball that run on any x86-64 Linux with glibc 2.28 or newer, and leaves them
# in FOLDER, by default build-portable/packages. It needs micromamba, but no CUDA toolkit.
#
# usage: scripts/package.sh [FOLDER]
set -euo pipefail
# shellcheck source=scripts/build-folder.sh
source "$(dirname "$0")/build-folder.sh"
# shellcheck source=scripts/portable-tools.sh
source "$root/scripts/portable-tools.sh"

if [[ $# -gt 1 || ${1:-} == -* ]]; then
  echo "usage: $0 [FOLDER]" >&2
  exit 2
fi
build=$build-portable
output=${1:-$build/packages}
for program in cmake ninja python3 readelf file dpkg-deb; do
  command -v "$program" >/dev/null && continue
  echo "$0: $program is missing: apt-get install cmake ninja-build python3 file binutils" >&2
  exit 2
done

provide_portable_tools
# nvcc would take the system's GCC, which may be too new for it.
export NVCC_PREPEND_FLAGS="-ccbin $tools/bin/x86_64-conda-linux-gnu-g++"
configure_portable "$build" -DCUDAToolkit_ROOT="$tools" -DBUILD_TESTING=OFF \
  -DCUDATAP_BUNDLE_FROM="$tools"
cmake --build "$build" --parallel "$(nproc)" --target cudatap cudatap_preload

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
contact=()
[[ -z ${CUDATAP_MAINTAINER:-} ]] || contact=(-D CPACK_PACKAGE_CONTACT="$CUDATAP_MAINTAINER")
cpack --config "$build/CPackConfig.cmake" -B "$scratch" "${contact[@]}"

# A package that fails the check does not reach FOLDER.
mkdir "$scratch"/{deb,tar}
dpkg-deb --extract "$scratch"/*.deb "$scratch/deb"
tar -xf "$scratch"/*.tar.gz -C "$scratch/tar"
for unpacked in "$scratch"/{deb,tar}; do
  python3 -B "$root/scripts/check_portable.py" "$unpacked"
done

mkdir -p "$output"
for package in "$scratch"/*.{deb,tar.gz}; do
  mv "$package" "$output"
  echo "Made $output/${package##*/}"
done
