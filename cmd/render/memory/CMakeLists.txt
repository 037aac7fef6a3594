cudatap_library(cmd_render_memory PUBLIC cmd_fault_memory
  PRIVATE cmd_render cmd_wording fmt::fmt nlohmann_json::nlohmann_json)
