cudatap_library(cmd_run_file PUBLIC cmd_records Threads::Threads
  PRIVATE cmd_declarations cmd_input fmt::fmt)
