cudatap_library(cmd_expressions PUBLIC cmd_computation cmd_records common_base
  PRIVATE cmd_declarations cmd_types cmd_wording fmt::fmt)
