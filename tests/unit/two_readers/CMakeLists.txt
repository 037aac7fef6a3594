cudatap_unit_tests(two_readers_tests THREADS LINK cmd_run_file)
target_compile_definitions(two_readers_tests PRIVATE RECORDINGS="${PROJECT_SOURCE_DIR}/tests/recordings")
