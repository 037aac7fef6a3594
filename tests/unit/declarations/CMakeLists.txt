cudatap_unit_tests(declarations_tests
  SOURCES class_layout_test.cpp library_types_test.cpp signatures_test.cpp source_names_test.cpp
  LINK cmd_declarations cuda_headers)
