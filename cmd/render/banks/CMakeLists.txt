cudatap_library(cmd_render_banks
  SOURCES bank_json.cpp bank_text.cpp
  PUBLIC cmd_banks cmd_render nlohmann_json::nlohmann_json
  PRIVATE fmt::fmt)
