cudatap_library(cmd_inspect
  SOURCES inspector.cpp
  PUBLIC cmd_debug_info cmd_records common_cubin
  PRIVATE cmd_bank_layout)
