cudatap_library(cmd_render PUBLIC cmd_diff
  PRIVATE cmd_log fmt::fmt nlohmann_json::nlohmann_json)
