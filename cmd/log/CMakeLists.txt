cudatap_library(cmd_log SOURCES log.cpp PRIVATE spdlog::spdlog)
