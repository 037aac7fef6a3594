cudatap_library(cmd_doctor
  PRIVATE cmd_collect cmd_doctor_steps cmd_launch cmd_run_reader cmd_tools cmd_wording fmt::fmt)
