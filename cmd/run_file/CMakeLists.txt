cudatap_library(cmd_run_file PUBLIC cmd_records
  PRIVATE cmd_declarations fmt::fmt simdjson::simdjson Threads::Threads)
