cudatap_library(cmd_bank_layout
  SOURCES bank_layout.cpp bank_section.cpp named_bytes.cpp
  PUBLIC cmd_records common_cubin)
