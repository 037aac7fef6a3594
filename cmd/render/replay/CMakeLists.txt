cudatap_library(cmd_render_replay PUBLIC cmd_replay cmd_sweep
  PRIVATE cmd_render cmd_wording fmt::fmt nlohmann_json::nlohmann_json)
