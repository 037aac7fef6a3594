cudatap_library(cmd_assignments PUBLIC cmd_replay_plan cmd_types PRIVATE cmd_expressions fmt::fmt)
