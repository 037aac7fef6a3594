cudatap_library(cmd_banks
  SOURCES
    bank_map.cpp brief.cpp debugger.cpp driver_fields.cpp driver_part.cpp indexed.cpp occupant.cpp
    questions.cpp readings.cpp regions.cpp spelling.cpp variables.cpp
  PUBLIC cmd_operands cmd_types
  PRIVATE common_cubin fmt::fmt)
