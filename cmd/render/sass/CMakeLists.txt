cudatap_library(cmd_render_sass PUBLIC cmd_banks cmd_render cmd_sass
  PRIVATE cmd_render_banks cmd_wording fmt::fmt)
