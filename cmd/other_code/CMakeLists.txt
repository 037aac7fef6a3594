cudatap_library(cmd_other_code PUBLIC common_base
  PRIVATE cmd_chosen_kernel cmd_declarations cmd_tools cmd_wording
    common_cubin fmt::fmt)
