cudatap_library(cmd_log PRIVATE spdlog::spdlog)
