cudatap_library(interposer_cupti PUBLIC interposer_driver interposer_sink)
target_compile_definitions(interposer_cupti PRIVATE
  CUPTI_SONAME="libcupti.so.${CUDAToolkit_VERSION_MAJOR}")
