cudatap_library(cmd_types PUBLIC cmd_declarations cmd_run_file cmd_wording
  PRIVATE common_driver fmt::fmt)
