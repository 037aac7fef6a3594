cudatap_library(cmd_run_file PUBLIC cmd_records
  PRIVATE fmt::fmt simdjson::simdjson Threads::Threads)
