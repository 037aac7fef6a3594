cudatap_library(cmd_divergence PUBLIC cmd_traces PRIVATE cmd_diff cmd_types fmt::fmt)
