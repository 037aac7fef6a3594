cudatap_library(cmd_jobs PUBLIC cmd_diff PRIVATE cmd_run_reader cmd_wording fmt::fmt)
