cudatap_unit_tests(recording_tests SOURCES collect_test.cpp LINK cmd_collect)
