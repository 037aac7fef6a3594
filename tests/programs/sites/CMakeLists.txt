cudatap_nvcc(OUTPUT launch_lines SOURCES launch_lines.cu
  FLAGS ${sm_90} -cudart shared -nodlink -O2 -g -Xcompiler -fPIC)
add_custom_target(site_images DEPENDS launch_lines)

# It lies beside the cubins that it loads.
test_program(call_sites ${main} ranges.cpp stacks.cpp)
target_link_libraries(call_sites PRIVATE stand_in_driver)
target_compile_options(call_sites PRIVATE -g)
set_target_properties(call_sites PROPERTIES RUNTIME_OUTPUT_DIRECTORY ..)
add_dependencies(call_sites site_images)

# The same code at the same addresses, from other lines.
foreach(line 100 200)
  add_library(line_${line} MODULE moved_line.cpp)
  target_compile_definitions(line_${line} PRIVATE LINE=${line})
  target_compile_options(line_${line} PRIVATE -g)
  add_dependencies(call_sites line_${line})
endforeach()

add_library(future_python MODULE future_python.cpp)
add_dependencies(call_sites future_python)

add_library(nvtx_tool MODULE nvtx_tool.cpp)
target_link_libraries(nvtx_tool PRIVATE cuda_headers)
add_dependencies(call_sites nvtx_tool)
