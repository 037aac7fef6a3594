cudatap_library(cmd_diff PUBLIC cmd_types
  PRIVATE cmd_input fmt::fmt)
