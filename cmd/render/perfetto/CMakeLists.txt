cudatap_library(cmd_render_perfetto PUBLIC cmd_render
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
