cudatap_library(cmd_commands
  SOURCES collect.cpp diff.cpp run.cpp show.cpp
  PUBLIC cmd_records
  PRIVATE cmd_collect cmd_diff cmd_launch cmd_log cmd_render cmd_run_file fmt::fmt)
