cudatap_library(cmd_doctor
  PRIVATE cmd_collect cmd_doctor_steps cmd_launch cmd_run_file cmd_sass cmd_wording fmt::fmt)
