# libcuda.so.1, libcudadebugger.so.1, libcupti.so.13 and libcudart.so.13 for machines without a GPU.
# Tests choose them through LD_LIBRARY_PATH.

set(CMAKE_SKIP_BUILD_RPATH ON)
# Their speed matters less than the time that they take to build.
add_compile_options(-O0)

cudatap_folder_sources(sources)
list(FILTER sources EXCLUDE REGEX "/(cupti|debugger|runtime)[.]cpp$")
add_library(stand_in_driver SHARED ${sources})
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  CXX_VISIBILITY_PRESET hidden)
# cuda.h then declares every version and twin of a call under its exported name.
target_compile_definitions(stand_in_driver PRIVATE __CUDA_API_VERSION_INTERNAL)
target_link_libraries(stand_in_driver PUBLIC cuda_headers
  PRIVATE common_cubin common_driver Threads::Threads)
cudatap_share_headers(stand_in_driver PRIVATE)
cudatap_compile_as_unit(stand_in_driver)

add_library(stand_in_debugger SHARED debugger.cpp)
set_target_properties(stand_in_debugger PROPERTIES OUTPUT_NAME cudadebugger SOVERSION 1)
# Its table of imports is then read-only, which is the harder case.
target_link_options(stand_in_debugger PRIVATE LINKER:-z,now LINKER:-z,relro)
add_dependencies(stand_in_driver stand_in_debugger)

add_library(stand_in_cupti SHARED cupti.cpp)
set_target_properties(stand_in_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION 13)
target_link_libraries(stand_in_cupti PRIVATE stand_in_driver Threads::Threads)
cudatap_share_headers(stand_in_cupti PRIVATE)

add_library(stand_in_runtime SHARED runtime.cpp)
set_target_properties(stand_in_runtime PROPERTIES OUTPUT_NAME cudart SOVERSION 13)
target_link_libraries(stand_in_runtime PRIVATE stand_in_driver)
target_link_options(stand_in_runtime PRIVATE LINKER:--default-symver)

# As in the real driver, cuGetProcAddress must give its own functions, whatever is preloaded.
target_link_options(stand_in_driver PRIVATE LINKER:-Bsymbolic LINKER:--exclude-libs,ALL)
target_link_options(stand_in_cupti PRIVATE LINKER:-Bsymbolic)
