cudatap_nvcc(OUTPUT contents.cubin SOURCES kernels.cu FLAGS -cubin ${sm_90})
cudatap_nvcc(OUTPUT changed.cubin SOURCES kernels.cu FLAGS -cubin ${sm_90} -DCHANGED)

test_program(buffers ${main} buffers.cpp contents.cubin changed.cubin)
target_include_directories(buffers PRIVATE ..)
target_link_libraries(buffers PRIVATE caching_allocator stand_in_driver)
set_target_properties(buffers PROPERTIES RUNTIME_OUTPUT_DIRECTORY ..
  INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
