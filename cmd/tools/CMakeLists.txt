cudatap_library(cmd_tools PUBLIC common_base PRIVATE fmt::fmt)
