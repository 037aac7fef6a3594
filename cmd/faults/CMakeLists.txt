cudatap_library(cmd_faults PUBLIC cmd_findings
  PRIVATE cmd_declarations cmd_input cmd_ordering cmd_post_mortem cmd_wording common_driver fmt::fmt)
