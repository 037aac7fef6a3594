# shellcheck shell=bash
# Sourced after build-folder.sh. The compiler, libraries and CUDA toolkit that packages are built
# with, from conda-forge. Sets `tools`: $CUDATAP_PORTABLE_TOOLS if set, else a folder in .tools/.

tools=$(realpath -m "${CUDATAP_PORTABLE_TOOLS:-${root:?}/.tools/portable}")

provide_portable_tools() {
  # The oldest toolkit, since a driver compiles only the PTX of toolkits that are no newer than it.
  # Its nvcc takes no GCC past 12. The libraries are near Debian 12's, which the tests run with.
  local packages=(gxx_linux-64=12 sysroot_linux-64=2.28 cuda-version=12.4 cuda-nvcc-impl
    cuda-cudart-dev cuda-driver-dev cuda-cupti-dev cuda-nvtx-dev zstd-static lz4-c-static xxhash
    zlib elfutils=0.191 simdjson=3.10 fmt=9.1 spdlog=1.11 cli11=2.3 nlohmann_json=3.11 bubblewrap)
  [[ $(cat "$tools/packages" 2>/dev/null) != "${packages[*]}" ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "$0: micromamba is needed to fetch a compiler for glibc 2.28: install it" >&2
    exit 2
  fi
  # conda-forge has no headers of libiberty. The demangler in Debian's archive calls only what every
  # glibc has. Its folder stands alone, since /usr/include would bring this system's glibc along.
  if [[ ! -f /usr/include/libiberty/demangle.h ]]; then
    echo "$0: libiberty's headers are missing: apt-get install libiberty-dev" >&2
    exit 2
  fi

  echo "Installing the tools for packages into $tools"
  local verb=create
  [[ ! -d $tools/conda-meta ]] || verb=install
  micromamba "$verb" --quiet -y -p "$tools" -c conda-forge "${packages[@]}"
  mkdir -p "$tools/debian"
  ln -sfn /usr/include/libiberty /usr/lib/x86_64-linux-gnu/libiberty.a "$tools/debian"
  # GCC's own rules for linking. Conda's add a run path to the environment.
  "$tools/bin/x86_64-conda-linux-gnu-gcc" -dumpspecs >"$tools/builtin.specs"
  echo "${packages[*]}" >"$tools/packages"
}

# configure_portable FOLDER CMAKE_OPTION...: a build for glibc 2.28. At -O2, this GCC warns falsely
# of overruns inside std::vector's assignment.
configure_portable() {
  local compiler=$tools/bin/x86_64-conda-linux-gnu
  configure "$1" -DCMAKE_C_COMPILER="$compiler-gcc" -DCMAKE_CXX_COMPILER="$compiler-g++" \
    -DCMAKE_PREFIX_PATH="$tools" -DCMAKE_CXX_FLAGS="-isystem '$tools/include'" \
    -DIconv_IS_BUILT_IN=OFF \
    -DCMAKE_{EXE,SHARED,MODULE}_LINKER_FLAGS="'-specs=$tools/builtin.specs'" \
    -DIBERTY_INCLUDE_DIR="$tools/debian" -DIBERTY_ARCHIVE="$tools/debian/libiberty.a" \
    -DCUDATAP_UNITY=ON -DCUDATAP_JOIN=ON -DCUDATAP_WERROR=OFF "${@:2}"
}
