# Programs on the CUDA runtime, which only a real driver can serve. The sanitizer builds never meet
# one, so they save the nvcc time.
if(CUDATAP_SANITIZE)
  return()
endif()

set(CUDATAP_GPU_ARCHITECTURE sm_90 CACHE STRING "The GPU that the GPU tests and benchmark run on")
set(cubin -arch=${CUDATAP_GPU_ARCHITECTURE})
# A bundle may run where the toolkit has another version in its folder's name.
set(toolkit_rpath -Xlinker "-rpath=${CUDAToolkit_LIBRARY_DIR}:/usr/local/cuda/lib64")
set(programs)

function(gpu_program name source)
  cudatap_nvcc(OUTPUT ${name} SOURCES programs/${source} FLAGS ${ARGN}
    DEPENDS programs/scenario.h programs/gpu_clock.h)
  set(programs ${programs} "${CMAKE_CURRENT_BINARY_DIR}/${name}" PARENT_SCOPE)
endfunction()

gpu_program(constants-jit constants.cu)
gpu_program(constants-cubin constants.cu ${cubin})
gpu_program(constants-shared-runtime constants.cu ${cubin} -cudart shared ${toolkit_rpath})
gpu_program(constants-per-thread constants.cu ${cubin} --default-stream per-thread)
gpu_program(constants-debug constants.cu ${cubin} -G)
gpu_program(constants-relocatable constants.cu ${cubin} -rdc=true)
gpu_program(launches launches.cu ${cubin})
gpu_program(launches-per-thread launches.cu ${cubin} --default-stream per-thread)
gpu_program(memory memory.cu ${cubin})
gpu_program(driver-fields driver_fields.cu ${cubin})
gpu_program(fragile fragile.cu)
gpu_program(replayed replayed.cu ${cubin} -g -lineinfo)
gpu_program(replayed-debug replayed.cu ${cubin} -g -G -Xptxas -suppress-stack-size-warning)
gpu_program(replayed-jit replayed.cu -arch=compute_90)
gpu_program(device-heap device_heap.cu ${cubin})
gpu_program(runtime-compiled runtime_compiled.cu -lnvrtc ${toolkit_rpath})

add_custom_target(cudatap_gpu_programs DEPENDS ${programs})
