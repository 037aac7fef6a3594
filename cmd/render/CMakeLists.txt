cudatap_library(cmd_render PUBLIC cmd_diff cmd_jobs
  PRIVATE cmd_log fmt::fmt nlohmann_json::nlohmann_json)
