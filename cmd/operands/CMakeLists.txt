cudatap_library(cmd_operands SOURCES opcode.cpp operand.cpp PRIVATE common_base)
