#!/usr/bin/env bash
# The tests that take whole builds of their own, which CI has no time for. They need no GPU.
#
# usage: scripts/test-release.sh [packages] [cuda12] [glibc] [clang] [clone]
#   packages  makes them, and has an ordinary user install and use each
#   cuda12    the end-to-end tests, whose programs are built with CUDA 13, on the tarball's cudatap,
#             which is built with 12.4
#   glibc     some of those in a root that has only glibc 2.28
#   clang     builds with Clang, with both toolkits
#   clone     has an ordinary user clone the last commit, build it and install it
set -euo pipefail
# shellcheck source=scripts/build-folder.sh
source "$(dirname "$0")/build-folder.sh"
# shellcheck source=scripts/portable-tools.sh
source "$root/scripts/portable-tools.sh"

[[ $# -gt 0 ]] || set -- packages cuda12 glibc clang clone
for step in "$@"; do
  if [[ ! $step =~ ^(packages|cuda12|glibc|clang|clone)$ ]]; then
    echo "usage: $0 [packages] [cuda12] [glibc] [clang] [clone]" >&2
    exit 2
  fi
done

"$root/scripts/setup.sh" tests
cd "$root"
jobs=$(nproc)
# Open to the ordinary user.
scratch=$(mktemp -d /tmp/cudatap-release.XXXXXX)
chmod 755 "$scratch"
trap 'rm -rf "$scratch"' EXIT
units=(-DCUDATAP_UNITY=ON -DCUDATAP_JOIN=ON)

# run_tests BUILD PYTEST_ARGUMENT...
run_tests() {
  CUDATAP_BUILD=$1 CUDATAP_TEST_GPU=0 /usr/bin/python3 -B -m pytest -q -p no:cacheprovider \
    --tb=short -n "$jobs" "${@:2}"
}

# The ordinary build has the test programs and the stand-in driver.
provide_test_programs() {
  [[ -f $build/CMakeCache.txt ]] || configure "$build" "${units[@]}" -DCUDATAP_UNIT_TESTS=OFF
  cmake --build "$build" --parallel "$jobs"
}

# cached NAME: a setting of the ordinary build.
cached() {
  sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"
}

provide_packages() {
  [[ -d $scratch/packages ]] || scripts/package.sh "$scratch/packages"
}

# unpack_tarball FOLDER
unpack_tarball() {
  provide_packages
  mkdir "$1"
  tar -xf "$scratch"/packages/*.tar.gz --strip-components=1 -C "$1"
}

# copy_test_programs BUILD FOLDER: not as links, since a run names its program's real path.
copy_test_programs() {
  tar -c -C "$1" --exclude=CMakeFiles examples tests | tar -x -C "$2"
}

# test_installation PREFIX
test_installation() {
  provide_test_programs
  CUDATAP_TEST_PREFIX=$1 run_tests "$build" \
    tests/install/test_packages.py::test_an_installation_from_source_works
}

test_packages() {
  provide_test_programs
  unpack_tarball "$scratch/unpacked"
  CUDATAP_TEST_PACKAGES=$scratch/packages run_tests "$build" tests/install/test_packages.py
  run_tests "$scratch/unpacked" tests/install/test_manuals.py
}

test_cuda12() {
  provide_test_programs
  unpack_tarball "$scratch/cuda12"
  copy_test_programs "$build" "$scratch/cuda12"
  run_tests "$scratch/cuda12" tests/e2e
}

test_glibc() {
  local programs=$build-portable-tests front=$scratch/front inside=$scratch/inside scenario
  local sysroot=$tools/x86_64-conda-linux-gnu/sysroot
  unpack_tarball "$scratch/glibc"
  provide_test_programs
  # With CUDA 13, not the toolkit beside the compiler. GoogleTest only has to be found.
  configure_portable "$programs" -DBUILD_TESTING=ON -DCUDATAP_UNIT_TESTS=OFF \
    -DCUDAToolkit_NVCC_EXECUTABLE="$(cached CUDAToolkit_NVCC_EXECUTABLE)" \
    -DGTest_DIR="$(cached GTest_DIR)" -DCMAKE_BUILD_TYPE=None
  cmake --build "$programs" --parallel "$jobs" \
    --target scenarios lookups shim stand_in_cupti scenarios_per_thread

  # The test programs need GCC's two libraries.
  cat >"$inside" <<EOF
#!/usr/bin/env bash
exec ${tools@Q}/bin/bwrap --ro-bind ${sysroot@Q}/lib64 /lib64 \\
  --ro-bind ${sysroot@Q}/usr/bin/getconf /bin/getconf \\
  --ro-bind ${tools@Q}/lib/libgcc_s.so.1 /usr/lib64/libgcc_s.so.1 \\
  --ro-bind ${tools@Q}/lib/libstdc++.so.6 /usr/lib64/libstdc++.so.6 \\
  --bind /proc /proc --dev-bind /dev /dev --bind /tmp /tmp "\$@"
EOF
  # The tests take this for cudatap.
  mkdir -p "$front/bin"
  printf '#!/bin/sh\nexec %s "$@"\n' "$inside $scratch/glibc/bin/cudatap" >"$front/bin/cudatap"
  chmod +x "$inside" "$front/bin/cudatap"
  copy_test_programs "$programs" "$front"
  "$inside" /bin/getconf GNU_LIBC_VERSION | grep -Fx 'glibc 2.28'

  # That root has no shell.
  run_tests "$front" --basetemp "$scratch/pytest" tests/e2e/test_{record_and_diff,launches}.py \
    tests/e2e/test_transparency.py::test_the_users_own_preload_is_kept \
    --deselect 'tests/e2e/test_record_and_diff.py::test_two_runs_of_a_scenario_are_the_same[system]'

  # There dlsym is in libdl. The library's own must answer as that does.
  for scenario in dlsym_answers odd_questions; do
    look_up "$scenario" "$inside" >"$scratch/native"
    look_up "$scenario" "$front/bin/cudatap" run -q -o "$scratch/run.json" >"$scratch/recorded"
    diff "$scratch/native" "$scratch/recorded"
    echo "$scenario: $(grep -c = "$scratch/native") answers are unchanged"
  done
}

# look_up SCENARIO LAUNCHER...: dlerror begins with the file that asked, which may be the library.
look_up() {
  LD_LIBRARY_PATH=$scratch/front/tests/stand_in_driver "${@:2}" \
    "$scratch/front/tests/programs/lookups" "$1" | sed -E 's/(before_it_is_loaded=null, )\S+: /\1/'
}

test_clang() {
  local cxx options
  cxx=$(command -v clang++-19 || command -v clang++) || {
    echo "$0: no Clang found: apt-get install clang" >&2
    exit 2
  }
  options=("${units[@]}" -DBUILD_TESTING=OFF -DCMAKE_C_COMPILER="${cxx/clang++/clang}"
    -DCMAKE_CXX_COMPILER="$cxx")
  provide_portable_tools
  configure "$build-clang12" "${options[@]}" -DCUDAToolkit_ROOT="$tools"
  cmake --build "$build-clang12" --parallel "$jobs"
  cmake --install "$build-clang12" --prefix "$scratch/by clang" >/dev/null
  test_installation "$scratch/by clang"

  # Only the library. scripts/test.sh asan compiles all with Clang and this toolkit.
  configure "$build-clang" "${options[@]}"
  cmake --build "$build-clang" --parallel "$jobs" --target cudatap_preload
  cp "$build-clang/lib/cudatap/libcudatap.so" "$scratch/by clang/lib/cudatap"
  test_installation "$scratch/by clang"
}

# With the commands of docs/install.md.
test_clone() {
  local home="$scratch/a home" as_user=()
  mkdir "$home"
  # Git reads no repository of another user.
  git clone --quiet --bare --no-hardlinks "$root" "$home/cudatap.git"
  if [[ $EUID -eq 0 ]]; then
    chown -R nobody: "$home"
    as_user=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
  fi
  "${as_user[@]}" env --chdir "$home" HOME="$home" bash -eu <<'EOF'
git clone --quiet "file://$HOME/cudatap.git" "my sources"
cd "my sources"
scripts/setup.sh
cmake -B build -G Ninja -DBUILD_TESTING=OFF -DCUDATAP_UNITY=ON -DCUDATAP_JOIN=ON
cmake --build build --parallel "$(nproc)"
cmake --install build --prefix "$HOME/my tools" >/dev/null
EOF
  rm -rf "$home/my sources"
  test_installation "$home/my tools"
}

for step in "$@"; do
  echo "== Release: $step"
  started=$SECONDS
  case $step in
    packages) test_packages ;;
    cuda12) test_cuda12 ;;
    glibc) test_glibc ;;
    clang) test_clang ;;
    clone) test_clone ;;
  esac
  echo "== Passed: $step, in $((SECONDS - started)) s"
done
