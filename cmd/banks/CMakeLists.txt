cudatap_library(cmd_banks PUBLIC cmd_operands cmd_types
  PRIVATE cmd_wording common_cubin fmt::fmt)
