cudatap_library(cmd_log PRIVATE common_base spdlog::spdlog)
