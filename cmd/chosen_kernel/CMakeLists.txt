cudatap_library(cmd_chosen_kernel PUBLIC cmd_debug_info cmd_types common_cubin
  PRIVATE cmd_declarations cmd_input cmd_inspect cmd_log cmd_run_reader cmd_wording fmt::fmt
    ${ELF_LIBRARY})
