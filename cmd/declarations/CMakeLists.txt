cudatap_library(cmd_declarations
  SOURCES agreement.cpp library_types.cpp mangled.cpp parameter_list.cpp source_names.cpp
    spelling.cpp tokens.cpp
  PUBLIC cmd_records)
