cudatap_library(cmd_self_test
  PRIVATE cmd_log cmd_own_driver cmd_tools fmt::fmt nlohmann_json::nlohmann_json)
