cudatap_library(cmd_render_check PUBLIC cmd_check cmd_render
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
