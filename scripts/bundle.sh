#!/usr/bin/env bash
# Packs a finished build, its tests and its benchmark into a folder that runs on a GPU machine
# with no network and no -dev packages. That machine supplies the CUDA libraries, and a Python,
# glibc and libstdc++ no older than this one's.
#
# usage: scripts/bundle.sh [--output FOLDER] [--tarball FILE] [BUILD]
set -euo pipefail
# shellcheck source=scripts/build-folder.sh
source "$(dirname "$0")/build-folder.sh"

fail() {
  echo "$0: $1" >&2
  exit 2
}

bundle=$root/bundle
tarball=
while [[ $# -gt 0 ]]; do
  case $1 in
    --output) bundle=$(realpath -m "${2:?needs a folder}") && shift ;;
    --tarball) tarball=${2:?needs a file} && shift ;;
    -*) fail "usage: $0 [--output FOLDER] [--tarball FILE] [BUILD]" ;;
    *) build=$(realpath -m "$1") ;;
  esac
  shift
done
require_build
if [[ -e $bundle && ! -d $bundle/lib/cudatap/bundled && -n $(ls -A "$bundle") ]]; then
  fail "$bundle is not a bundle, so it is not replaced: choose another --output"
fi
[[ $bundle != "$build" ]] || fail "$bundle cannot be packed into itself"

# copy_from FOLDER PATH...: the files under those paths that exist, less the build system's own.
copy_from() (
  cd "$1"
  for path in "${@:2}"; do
    [[ -e $path ]] || continue
    find "$path" \( -name CMakeFiles -o -name __pycache__ -o -name CMakeLists.txt \
      -o -name Makefile -o -name '*.cmake' \) -prune -o ! -type d -print0 |
      xargs -0 -r cp --dereference --parents --preserve=mode -t "$bundle"
  done
)

# Cubins are ELF files too, and must stay as they are.
is_host_binary() {
  local header
  header=$(readelf -h "$1" 2>/dev/null) && [[ $header =~ Type:\ +(EXEC|DYN) ]] &&
    [[ $header != *NVIDIA* ]]
}

# The test runner is pure Python. What it needs besides depends on its version and on Python's.
system_python=/usr/lib/python3/dist-packages
runner=(pytest _pytest xdist execnet pluggy iniconfig packaging)
runner_extras=(attr attrs py py.py exceptiongroup tomli)
if grep -qsi '^Requires-Dist: pygments[^;]*$' "$system_python"/pytest-*.dist-info/METADATA; then
  runner+=(pygments)
fi
for package in "${runner[@]}"; do
  [[ -d $system_python/$package ]] ||
    fail "$system_python lacks $package, which the bundle needs: run scripts/setup.sh tests"
done

rm -rf "$bundle"
mkdir -p "$bundle/lib/cudatap/bundled"
# Not the stand-in driver: nothing in a bundle may take the real one's place.
copy_from "$build" bin lib/cudatap examples tests/{programs,kernels,gpu,bench}
copy_from "$root" pytest.ini README.md docs examples/recordings \
  interposer/loader/entry_points.def scripts/{build-folder,test-gpu,benchmark,record-examples}.sh \
  scripts/{pack_faults,record_version}.py
# Some tests and benchmarks compile their programs there.
(cd "$root" && copy_from . tests/*.py tests/{e2e,kernels,recordings,gpu,bench,programs,truth} \
  examples/*.cu tests/unit/debug_info/kernels/typed.*)

mkdir "$bundle/python"
for package in "${runner[@]}" "${runner_extras[@]}"; do
  [[ ! -e $system_python/$package ]] || cp -RL "$system_python/$package" "$bundle/python"
done
find "$bundle/python" -name __pycache__ -prune -exec rm -r {} +

glibc='^lib(c|m|dl|rt|pthread|util)\.so'
while read -r name arrow path _; do
  [[ $arrow == '=>' && ! $name =~ $glibc ]] || continue
  [[ -f $path ]] || fail "cudatap needs $name, which this machine lacks"
  cp --dereference "$path" "$bundle/lib/cudatap/bundled/$name"
done < <(ldd "$build/bin/cudatap")

while IFS= read -r -d '' file; do
  is_host_binary "$file" || continue
  # The tests read the symbols and the debug information of their programs.
  [[ $file == "$bundle"/@(examples|tests/kernels|tests/programs)/* ]] ||
    strip --strip-unneeded "$file"
  if [[ $(readelf -d "$file") == *stand_in_driver* ]]; then
    fail "${file#"$bundle/"} has the stand-in driver on its search path: link it without one"
  fi
done < <(find "$bundle" -type f \( -perm -u+x -o -name '*.so' \) ! -path '*/bundled/*' -print0)

[[ -z $tarball ]] || tar -czf "$tarball" -C "$(dirname "$bundle")" "$(basename "$bundle")"
echo "Packed $bundle ($(du -sh "$bundle" | cut -f1))${tarball:+ and $tarball}. On the GPU machine:"
echo "  $(basename "$bundle")/scripts/test-gpu.sh"
echo "  $(basename "$bundle")/scripts/benchmark.sh"
