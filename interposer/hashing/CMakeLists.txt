cudatap_library(interposer_hashing PUBLIC interposer_state PRIVATE interposer_cupti)

# PTX for the oldest architecture that nvcc 13 has. The driver compiles it for any later one.
cudatap_nvcc(OUTPUT kernel.ptx SOURCES kernel.cu
  FLAGS -ptx -std=c++17 --expt-relaxed-constexpr -arch=compute_75
  DEPENDS "${PROJECT_SOURCE_DIR}/common/format/content_hash.h")
# nvcc states its own version of PTX, which an older driver refuses. The code needs only CUDA 12.0's.
set(for_old_drivers "s/^[.]version .*/.version 8.0/")
add_custom_command(OUTPUT kernel_ptx.inc
  COMMAND sh -c "echo 'R\"ptx(' && sed '${for_old_drivers}' kernel.ptx && echo ')ptx\"'"
    > kernel_ptx.inc
  DEPENDS kernel.ptx
  VERBATIM)
# clang-tidy needs it too.
add_custom_target(cudatap_generated_sources DEPENDS kernel_ptx.inc)
target_sources(interposer_hashing PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/kernel_ptx.inc")
target_include_directories(interposer_hashing PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(interposer_hashing cudatap_generated_sources)
