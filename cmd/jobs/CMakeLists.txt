cudatap_library(cmd_jobs PUBLIC cmd_diff PRIVATE fmt::fmt)
