cudatap_library(cmd_traces PUBLIC cmd_decoding
  PRIVATE cmd_collect cmd_control_flow cmd_run_reader fmt::fmt simdjson::simdjson)
