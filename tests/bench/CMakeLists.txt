# The programs that the benchmarks measure. Times taken under a sanitizer would mean nothing.
if(CUDATAP_SANITIZE)
  return()
endif()

set(flags -O2 "-I${CUPTI_INCLUDE_DIR}" -ldl)
cudatap_nvcc(OUTPUT launch-loop SOURCES launch_loop.cu DEPENDS activity_trace.h
  FLAGS ${flags} -arch=${CUDATAP_GPU_ARCHITECTURE})
cudatap_nvcc(OUTPUT launch-loop-jit SOURCES launch_loop.cu DEPENDS activity_trace.h FLAGS ${flags})
cudatap_nvcc(OUTPUT capture SOURCES capture.cu FLAGS -O2 -arch=${CUDATAP_GPU_ARCHITECTURE})
add_custom_target(cudatap_bench_programs DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/capture"
  "${CMAKE_CURRENT_BINARY_DIR}/launch-loop" "${CMAKE_CURRENT_BINARY_DIR}/launch-loop-jit")

# For `probes.py host`.
add_executable(probe_output_bench EXCLUDE_FROM_ALL probe_output_bench.cpp)
target_link_libraries(probe_output_bench PRIVATE cmd_probing cmd_render_probes)
