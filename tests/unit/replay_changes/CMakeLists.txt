cudatap_unit_tests(replay_changes_tests LINK cmd_assignments cmd_other_code common_cubin run_builder)
target_compile_definitions(replay_changes_tests
  PRIVATE CUDATAP_SASS_FIXTURES="${PROJECT_BINARY_DIR}/tests/unit/sass"
  CUDATAP_TOOLKIT_PTXAS="${CUDAToolkit_BIN_DIR}/ptxas")
add_dependencies(replay_changes_tests sass_fixtures)
