cudatap_unit_tests(reading_tests
  SOURCES comparing.cpp diff_alignment_test.cpp diff_threads_test.cpp diff_types_test.cpp
    diff_values_test.cpp fields_test.cpp run_builder.cpp values_test.cpp
  LINK cmd_render)
