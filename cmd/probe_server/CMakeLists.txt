cudatap_library(cmd_probe_server PUBLIC cmd_debug_info common_base
  PRIVATE cmd_cubin_edit cmd_serving common_format fmt::fmt)
