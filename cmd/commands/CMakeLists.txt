cudatap_library(cmd_commands SOURCES diff.cpp show.cpp PRIVATE cmd_log cmd_records)
