cudatap_library(cmd_crash_watch PUBLIC cmd_collect cmd_launch
  PRIVATE cmd_faults cmd_log cmd_ordering cmd_run_reader cmd_wording)
