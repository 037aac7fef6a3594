cudatap_unit_tests(two_runs_tests THREADS SOURCES two_runs_test.cpp LINK cmd_diff cmd_run_reader run_builder)
target_compile_definitions(two_runs_tests PRIVATE
  RECORDINGS="${PROJECT_SOURCE_DIR}/tests/recordings")
