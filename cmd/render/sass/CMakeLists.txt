cudatap_library(cmd_render_sass
  SOURCES sass_json.cpp sass_text.cpp
  PUBLIC cmd_banks cmd_render cmd_sass
  PRIVATE cmd_render_banks cmd_wording fmt::fmt)
