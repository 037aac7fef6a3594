# shellcheck shell=bash
# Sourced by the other scripts. Sets `root`, the repository or bundle that they are in, and `build`:
# $CUDATAP_BUILD if set, else the bundle itself or the repository's build/.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
if [[ -n ${CUDATAP_BUILD:-} ]]; then
  build=$(realpath -m "$CUDATAP_BUILD")
elif [[ -f $root/CMakeLists.txt ]]; then
  build=$root/build
else
  build=$root
fi

require_build() {
  # Only a GPU can run these, so scripts/test.sh leaves them out.
  if grep -qsiE '^BUILD_TESTING:[A-Z]*=(ON|1|Y|YES|TRUE)$' "$build/CMakeCache.txt"; then
    cmake --build "$build" --target cudatap_gpu_programs cudatap_bench_programs >&2
  fi
  # Switching the tests off leaves their programs in the folder, as old as they were then.
  if [[ ! -x $build/bin/cudatap || ! -x $build/tests/gpu/launches ]] ||
    grep -qsiE '^BUILD_TESTING:[A-Z]*=(OFF|0|NO?|FALSE|)$' "$build/CMakeCache.txt"; then
    echo "$0: $build is no build with tests: run scripts/test.sh plain, or set CUDATAP_BUILD" >&2
    exit 2
  fi
}

# configure FOLDER CMAKE_OPTION...
configure() {
  # As a variable, the generator yields to the one that an existing folder was made with.
  CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$@" --log-level=WARNING
}
