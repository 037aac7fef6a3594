cudatap_library(cmd_diff PUBLIC cmd_types
  PRIVATE fmt::fmt)
