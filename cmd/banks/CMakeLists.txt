cudatap_library(cmd_banks PUBLIC cmd_operands cmd_types
  PRIVATE common_cubin fmt::fmt)
