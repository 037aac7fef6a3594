cudatap_unit_tests(probe_tests LINK cmd_cubin_edit cmd_decoding cmd_lowering cmd_machine_code
  cmd_patching cmd_probe_plan cmd_sass cmd_self_test cmd_source_variables cmd_tools
  common_format lowering_trials)
target_compile_definitions(probe_tests
  PRIVATE CUDATAP_LIFE_RANGES="${CMAKE_CURRENT_SOURCE_DIR}/life_ranges.txt")

target_link_libraries(probe_tests PRIVATE cmd_chosen_kernel cmd_debug_info cmd_expressions)
target_compile_definitions(probe_tests
  PRIVATE CUDATAP_KERNELS="${PROJECT_BINARY_DIR}/tests/kernels")
add_dependencies(probe_tests bank_fixtures)
if(TEST probe_tests)
  # Where scripts/setup.sh puts nvdisasm.
  set_tests_properties(probe_tests PROPERTIES
    ENVIRONMENT_MODIFICATION "PATH=path_list_append:${PROJECT_SOURCE_DIR}/.tools/bin")
endif()
# Where else nvdisasm may be.
set_source_files_properties(encoding_test.cpp PROPERTIES COMPILE_DEFINITIONS
  CUDATAP_TOOL_FOLDERS="${CUDAToolkit_BIN_DIR}:${PROJECT_SOURCE_DIR}/.tools/bin")

cudatap_nvcc(OUTPUT pointed_to.cubin SOURCES kernels/pointed_to.cu FLAGS -cubin -arch=sm_90 -G)
cudatap_nvcc(OUTPUT texture_reference.cubin SOURCES kernels/texture_reference.ptx
  FLAGS -cubin -arch=sm_90)
add_custom_target(editor_fixtures DEPENDS pointed_to.cubin texture_reference.cubin)
add_dependencies(probe_tests editor_fixtures)
target_compile_definitions(probe_tests
  PRIVATE CUDATAP_EDITOR_KERNELS="${CMAKE_CURRENT_BINARY_DIR}")

set(flags -fatbin -arch=compute_80 -code=sm_80,sm_90,sm_120)
cudatap_nvcc(OUTPUT lines_debug.fatbin SOURCES kernels/lines.cu FLAGS ${flags} -G)
cudatap_nvcc(OUTPUT lines_release.fatbin SOURCES kernels/lines.cu FLAGS ${flags} -lineinfo)
add_custom_target(line_fixtures DEPENDS lines_debug.fatbin lines_release.fatbin)
add_dependencies(probe_tests line_fixtures)
target_compile_definitions(probe_tests PRIVATE CUDATAP_LINES="${CMAKE_CURRENT_BINARY_DIR}/lines_")
