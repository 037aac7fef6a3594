cudatap_library(cmd_types
  SOURCES scalar.cpp signature.cpp typed_run.cpp value.cpp
  PUBLIC cmd_run_file cmd_wording
  PRIVATE common_driver fmt::fmt)
