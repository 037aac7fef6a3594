cudatap_unit_tests(declarations_tests
  SOURCES library_types_test.cpp source_names_test.cpp
  LINK cmd_declarations cuda_headers)
