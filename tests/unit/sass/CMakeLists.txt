cudatap_unit_tests(sass_tests
  SOURCES operand_test.cpp
  LINK cmd_operands common_base)
