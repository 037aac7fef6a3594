cudatap_library(cmd_check PUBLIC cmd_diff cmd_findings
  PRIVATE cmd_faults cmd_nans cmd_ordering common_driver cuda_headers fmt::fmt)
