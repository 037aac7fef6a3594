cudatap_library(cmd_inspect PUBLIC cmd_debug_info cmd_records common_cubin
  PRIVATE cmd_bank_layout)
