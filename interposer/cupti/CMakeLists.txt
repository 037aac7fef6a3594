cudatap_library(interposer_cupti PUBLIC interposer_driver interposer_sink)

# A build with CUDA 12 looks for the same copies as one with 13.
set(major ${CUDAToolkit_VERSION_MAJOR})
if(major LESS 13)
  set(major 13)
endif()
target_compile_definitions(interposer_cupti PRIVATE CUPTI_SONAME="libcupti.so.${major}")
