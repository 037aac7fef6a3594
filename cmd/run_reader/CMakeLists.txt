cudatap_library(cmd_run_reader PUBLIC cmd_run_file PRIVATE cmd_input fmt::fmt simdjson::simdjson)
