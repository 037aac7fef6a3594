cudatap_library(cmd_replay_gpu PUBLIC cmd_blobs cmd_own_driver cmd_replay_plan
  PRIVATE cmd_log common_driver fmt::fmt)
