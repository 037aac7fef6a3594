# Finds everything that cudatap builds against. scripts/setup.sh installs it.

find_package(CUDAToolkit QUIET)
if(NOT CUDAToolkit_FOUND)
  message(FATAL_ERROR "No CUDA toolkit found: install it and put its nvcc on PATH.")
endif()
if(CUDAToolkit_VERSION VERSION_LESS 12.4)
  message(FATAL_ERROR " cudatap needs CUDA 12.4 or newer, but ${CUDAToolkit_BIN_DIR}/nvcc is "
    "${CUDAToolkit_VERSION}: set CUDAToolkit_ROOT to a newer toolkit, in a new build folder.")
endif()
find_path(CUPTI_INCLUDE_DIR cupti.h REQUIRED
  HINTS ${CUDAToolkit_INCLUDE_DIRS} "${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include")

# The driver and CUPTI are opened at run time, so only their headers are needed.
add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE
  ${CUDAToolkit_INCLUDE_DIRS} ${CUPTI_INCLUDE_DIR})

find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Iconv REQUIRED)
find_library(DW_LIBRARY dw REQUIRED)
find_library(ELF_LIBRARY elf REQUIRED)
find_path(DW_INCLUDE_DIR elfutils/libdw.h REQUIRED)

# Static, so that the preloaded library adds no symbols to the program's name space.
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)
find_library(LZ4_ARCHIVE liblz4.a REQUIRED)
find_library(IBERTY_ARCHIVE libiberty.a REQUIRED)
find_path(IBERTY_INCLUDE_DIR libiberty/demangle.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
