cudatap_library(cmd_chosen_kernel PUBLIC cmd_types
  PRIVATE cmd_debug_info cmd_declarations cmd_inspect cmd_log cmd_wording common_cubin fmt::fmt ${ELF_LIBRARY})
