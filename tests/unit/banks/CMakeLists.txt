cudatap_unit_tests(bank_layout_tests LINK cmd_bank_layout)
target_compile_definitions(bank_layout_tests
  PRIVATE CUDATAP_KERNELS="${PROJECT_BINARY_DIR}/tests/kernels")
add_dependencies(bank_layout_tests bank_fixtures)
