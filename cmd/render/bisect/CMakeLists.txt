cudatap_library(cmd_render_bisect PUBLIC cmd_bisect cmd_render
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
