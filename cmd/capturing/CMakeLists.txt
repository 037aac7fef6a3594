cudatap_library(cmd_capturing PUBLIC cmd_blobs cmd_collect cmd_log cmd_serving
  PRIVATE cmd_wording common_cubin common_driver fmt::fmt)
