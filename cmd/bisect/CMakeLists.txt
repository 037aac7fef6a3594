cudatap_library(cmd_bisect PUBLIC cmd_diff cmd_divergence
  PRIVATE cmd_chosen_kernel cmd_launch cmd_log cmd_run_reader common_cubin fmt::fmt simdjson::simdjson)
