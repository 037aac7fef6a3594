# The programs that the end-to-end tests record. They have no run path, so
# LD_LIBRARY_PATH decides whether they meet the stand-in or a real driver.

set(CMAKE_SKIP_BUILD_RPATH ON)
add_compile_options(-O0)
add_compile_definitions(CUDA_ENABLE_DEPRECATED)

set(images)
macro(test_image name source)
  cudatap_nvcc(OUTPUT ${name} SOURCES ${source} FLAGS ${ARGN} DEPENDS arguments.h)
  list(APPEND images ${name})
endmacro()

set(sm_90 -gencode arch=compute_90,code=sm_90)
set(ptx_90 -gencode arch=compute_90,code=compute_90)
test_image(kernels.cubin kernels.cu -cubin ${sm_90})
test_image(changed.cubin kernels.cu -cubin ${sm_90} -DCHANGED)
test_image(kernels.ptx kernels.cu -ptx ${ptx_90})
test_image(raw.fatbin kernels.cu -fatbin --no-compress
  -gencode arch=compute_80,code=sm_80 ${sm_90} ${ptx_90})
test_image(lz4.fatbin kernels.cu -fatbin ${sm_90} --compress-mode=speed -Xfatbin -compress-all)
test_image(zstd.fatbin kernels.cu -fatbin ${sm_90} --compress-mode=size -Xfatbin -compress-all)
test_image(ptx.fatbin kernels.cu -fatbin ${ptx_90})
test_image(no_constants.cubin table.cu -cubin ${sm_90})
test_image(odd_table.cubin table.cu -cubin ${sm_90} -DTABLE_BYTES=7)
test_image(large_table.cubin table.cu -cubin ${sm_90} -DTABLE_BYTES=61440)
test_image(nested.cubin nested.cu -cubin ${sm_90} -rdc=true -dlink -lcudadevrt)
test_image(mistaken.release mistaken.cu ${sm_90} -cudart shared -nodlink)
test_image(mistaken.debug mistaken.cu ${sm_90} -cudart shared -nodlink -g -G)
add_custom_target(test_images DEPENDS ${images})

function(test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(${name} test_images)
  add_dependencies(test_programs ${name})
endfunction()

add_custom_target(test_programs)
add_library(test_scenario OBJECT scenario.cpp)
set(main $<TARGET_OBJECTS:test_scenario>)

test_program(scenarios ${main}
  constants.cpp descriptors.cpp launches.cpp lifetimes.cpp manners.cpp memory.cpp stress.cpp)
target_link_libraries(scenarios PRIVATE stand_in_driver)

test_program(scenarios_per_thread ${main} constants.cpp launches.cpp memory.cpp)
target_compile_definitions(scenarios_per_thread PRIVATE CUDA_API_PER_THREAD_DEFAULT_STREAM)
target_link_libraries(scenarios_per_thread PRIVATE stand_in_driver)
# clang-tidy would else check these sources again.
set_target_properties(scenarios_per_thread PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

test_program(lookups ${main} lookups.cpp)
add_library(plug_in MODULE plug_in.cpp)
target_link_libraries(plug_in PRIVATE stand_in_driver)
add_dependencies(lookups plug_in)

add_library(caching_allocator SHARED caching_allocator.cpp)
test_program(tensors ${main} tensors.cpp)
target_link_libraries(tensors PRIVATE caching_allocator stand_in_driver)
set_target_properties(tensors PROPERTIES INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)

test_program(self_profiling ${main} self_profiling.cpp)
target_link_libraries(self_profiling PRIVATE stand_in_cupti stand_in_driver)

# ASan and TSan cannot share a process.
if(NOT CUDATAP_SANITIZE MATCHES thread)
  test_program(scenarios_asan scenario.cpp launches.cpp)
  target_compile_options(scenarios_asan PRIVATE -fsanitize=address)
  target_link_options(scenarios_asan PRIVATE -fsanitize=address)
  target_link_libraries(scenarios_asan PRIVATE stand_in_driver)
  set_target_properties(scenarios_asan PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()

test_program(no_cuda no_cuda.cpp)
test_program(no_cuda_static no_cuda.cpp)
target_link_options(no_cuda_static PRIVATE -static)
add_library(shim MODULE shim.cpp)
target_link_libraries(shim PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(test_programs shim)
foreach(target no_cuda no_cuda_static shim)
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
endforeach()

add_subdirectory(contents)
add_subdirectory(faults)
add_subdirectory(graphs)
add_subdirectory(mistakes)
add_subdirectory(noise)
add_subdirectory(ordering)
add_subdirectory(sites)
