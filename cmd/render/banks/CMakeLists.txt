cudatap_library(cmd_render_banks PUBLIC cmd_banks cmd_render nlohmann_json::nlohmann_json
  PRIVATE fmt::fmt)
