cudatap_library(cmd_fault_memory PUBLIC cmd_types common_core_dump
  PRIVATE cmd_declarations cmd_input cmd_wording common_format fmt::fmt)
