cudatap_library(cmd_types
  SOURCES descriptor.cpp field.cpp members.cpp scalar.cpp typed_run.cpp value.cpp variable.cpp
  PUBLIC cmd_declarations cmd_run_file cmd_wording
  PRIVATE common_driver fmt::fmt)
