cudatap_library(cmd_log PRIVATE cmd_run_file spdlog::spdlog)
