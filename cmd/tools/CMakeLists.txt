cudatap_library(cmd_tools PUBLIC common_base PRIVATE cmd_run_file fmt::fmt)
