cudatap_library(cmd_declarations
  SOURCES library_types.cpp mangled.cpp spelling.cpp
  PUBLIC cmd_records)
